"""CSV and TSV from an index: formulas become text, and a query gives every row."""

import csv
import io
import re
import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl

from datasette.utils import sqlite_timelimit
from datasette.utils.asgi import Response

from ..errors import TraceIndexError
from ..queries.query import parameter_names
from ..render.spreadsheets import as_text
from .canned import addressed_query
from .guard import App, Scope
from .served import addressed, known_index

# By a path's ending. Only Datasette 1.0 has TSV.
DELIMITERS = {"csv": ",", "tsv": "\t"}
_SQL_PATHS = (".csv", "/-/query.csv", "/-/query.tsv")


def as_csv(rows: Iterable[Sequence[object]], most_mb: int = 0, delimiter: str = ",") -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter)
    for row in rows:
        writer.writerow(as_text(cell) if isinstance(cell, str) else _plain(cell) for cell in row)
        if most_mb and out.tell() > most_mb << 20:
            raise TraceIndexError(f"it is over {most_mb} MB, the setting max_csv_mb")
    return out.getvalue().encode(errors="replace")


def _plain(cell: object) -> object:
    return cell.hex() if isinstance(cell, bytes) else cell


def with_whole_csv(datasette: Any, app: App) -> App:
    """Datasette cuts a query's CSV at max_returned_rows, and does not say so."""

    async def exported(scope: Scope, receive: Any, send: Any) -> None:
        database, query, _ = addressed_query(datasette, scope)
        delimiter = database and DELIMITERS.get(scope["path"].rpartition(".")[2])
        if not (delimiter and known_index(database)):
            return await app(scope, receive, send)
        given = dict(reversed(parse_qsl(scope["query_string"].decode("latin-1"))))
        typed = given.get("sql") if addressed(datasette, scope)[1] in _SQL_PATHS else None
        sql = query.sql if query else typed
        # Where the owner has turned streaming off, one page of rows is all that a visitor may take.
        if not (sql and datasette.setting("allow_csv_stream")):
            return await _without_formulas(app, scope, receive, send, delimiter)
        # Datasette answers first, so that it is the one to decide who may run this.
        messages: list[dict[str, Any]] = []

        async def hold(message: dict[str, Any]) -> None:
            messages.append(message)

        await _without_formulas(app, scope, receive, hold, delimiter)
        lines = sum(message.get("body", b"").count(b"\r\n") for message in messages)
        if messages[0]["status"] == 200 and lines >= datasette.max_returned_rows:
            try:
                body = await database.execute_fn(lambda db: _every_row(datasette, db, sql, given, delimiter))
            except (TraceIndexError, sqlite3.Error) as error:
                refusal = (
                    f"The whole CSV cannot be sent: {error}. `trace-index query --csv` has no such limit."
                )
                await Response.text(refusal, status=400).asgi_send(send)
                return None
            messages[1:] = [{"type": "http.response.body", "body": body}]
        for message in messages:
            await send(message)
        return None

    return exported


def _every_row(
    datasette: Any, db: sqlite3.Connection, sql: str, given: dict[str, str], delimiter: str
) -> bytes:
    with sqlite_timelimit(db, datasette.sql_time_limit_ms):
        rows = db.execute(sql, {name: given.get(name, "") for name in parameter_names(sql)})
        header = [] if given.get("_header") == "off" else [[column[0] for column in rows.description]]
        return as_csv(chain(header, rows), datasette.setting("max_csv_mb"), delimiter)


async def _without_formulas(app: App, scope: Scope, receive: Any, send: Any, delimiter: str) -> None:
    cell = re.compile(rf'"((?:[^"]++|"")*+)"|[^{delimiter}\r\n]++')
    is_csv = False

    async def send_as_text(message: dict[str, Any]) -> None:
        nonlocal is_csv
        if message["type"] == "http.response.start":
            is_csv = any(
                value.startswith((b"text/csv", b"text/tab-", b"text/plain"))
                for _, value in message["headers"]
            )
        elif is_csv and message.get("body"):
            # Each of Datasette's messages holds whole rows.
            message = {**message, "body": cell.sub(_defused, message["body"].decode()).encode()}
        await send(message)

    await app(scope, receive, send_as_text)


def _defused(cell: re.Match[str]) -> str:
    return as_text(cell[0]) if cell[1] is None else f'"{as_text(cell[1])}"'

"""The tool `query`.

SQL runs on the index as it is, and its cells are redacted afterwards, by what their rows' Sessions give away.
That holds only if a secret arrives whole and its row says where it is from. So SQL that reads trace text must
select an id, and cannot use a function that cuts, joins or encodes.
"""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from threading import Timer
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ..errors import NotFound
from ..index.opening import open_index
from ..index.storage.relations import RELATIONS
from ..queries.catalog import load_queries
from ..queries.errors import BadQuery
from ..queries.query import NAME, parameter_names
from ..queries.running import run, statement
from .answer import TOKENS, Answer
from .parameters import Offset

_SECONDS, _LONGEST_VALUE = 10, 1 << 24
# Fewer where each row may be of another Session that has to be read.
_ROWS, _ROWS_WITH_TEXT = 100, 10
_CELL = 300
# Columns that hold no more than a number or a name, which can be judged by itself.
_PLAIN = re.compile(
    r""".*_(id|ids|at|ms|key|position|from|path|bytes|tokens|usd)|rowid|rank|position|runtime|origin|role|kind|model
    |tool_name|program|path|action|project|working_directory|git_branch|.*locator|hash|end|usage|evidence_strength
    |input|cached|cache_write|output|reasoning|is_lower_bound|exit_code|failed|benign|inherited|abandoned
    |housekeeping|added|removed|fingerprint|content_range""",
    re.VERBOSE | re.IGNORECASE,
)
# What even an empty database has, and would give the words or pages of the real one.
_RAW = re.compile(r"item_search_\w+|sqlite_dbpage", re.IGNORECASE)
_KEEPS_TEXT_WHOLE = re.compile(
    r"""abs|avg|count|max|min|round|sum|total|length|instr|like|glob|match|bm25|typeof|coalesce|ifnull|iif|nullif
    |lower|upper|date|time|datetime|julianday|unixepoch|strftime|json_extract|json_type|json_array_length|->>?
    |row_number|rank|dense_rank""",
    re.VERBOSE,
)


class _Uses(NamedTuple):
    reads_text: bool
    functions: set[str]


def query(
    answer: Answer,
    query: Annotated[
        str,
        Field(
            description="A canned query's name, or a SQLite SELECT. A relation's name describes its columns."
        ),
    ] = "",
    parameters: Annotated[
        dict[str, str | int] | None,
        Field(
            description="Its :parameters. Canned queries also take project, since, until, runtime, origin and tag."
        ),
    ] = None,
    offset: Offset = 0,
) -> None:
    """Count and compare across past Sessions (costs, failures, commands, files, commits) by a canned query or
    read-only SQL. With no arguments it lists the canned queries and the relations. With a column of text, select
    item_id or session_id too, and no substr(): long cells are cut for you. Times are epoch milliseconds."""
    query = query.strip()
    relation = next((each for each in RELATIONS if each.name == query), None)
    canned = {each.name: each for each in load_queries()[0]} if not query or NAME.fullmatch(query) else {}
    if not query:
        answer.notes.append("Canned queries, with their own parameters:")
        answer.notes += (
            f"{name}({', '.join(each.own_parameters)}): {each.title}" for name, each in canned.items()
        )
        answer.notes.append(
            f"Relations: {', '.join(each.name for each in RELATIONS)}. Most questions need timeline."
        )
    elif relation and query not in canned:
        answer.notes += [
            relation.description,
            *(f"{each.name}: {each.description}" for each in relation.columns),
        ]
    else:
        _add_rows(answer, statement(query), dict(parameters or {}), offset, is_canned=query in canned)


def _add_rows(answer: Answer, sql: str, given: dict[str, Any], offset: int, is_canned: bool) -> None:
    uses = _uses(sql) if answer.screen else _Uses(False, set())
    refused = sorted(name for name in uses.functions if not _KEEPS_TEXT_WHOLE.fullmatch(name))
    if uses.reads_text and refused and not is_canned:
        raise BadQuery(
            f"SQL that reads trace text cannot use {'(), '.join(refused)}(), which could hide a secret from"
            " redaction. Select the whole column: long cells are cut for you."
        )
    if answer.asking:
        answer.notes.append(f"Your own Session has the session_id {answer.asking.session_id}.")
        if "exclude_session" in parameter_names(sql):
            given.setdefault("exclude_session", answer.asking.native_id)
    most = _ROWS_WITH_TEXT if uses.reads_text else _ROWS
    with _limited(answer) as db, run(db, sql, given) as (columns, found):
        rows = list(islice(found, offset, offset + most + 1))
    page = [(row, _sessions_of(answer, columns, row) if uses.reads_text else []) for row in rows[:most]]
    for row, session_ids in page if uses.reads_text and not is_canned else ():
        if not session_ids and any(isinstance(value, str | bytes) for value in row):
            raise BadQuery(
                "SQL that reads trace text must also select each row's item_id or session_id, by which it is"
                " redacted. In a group, add max(item_id) AS item_id."
            )
    width = min(_CELL, 2 * TOKENS // len(columns))
    lines = (
        " | ".join(_cell(answer, value, session_ids, width) for value in row) for row, session_ids in page
    )
    answer.add_heading(answer.line(" | ".join(columns), most=TOKENS))
    if not answer.add_page(lines, offset, has_more=len(rows) > most):
        answer.notes.append("No rows.")


def _uses(sql: str) -> _Uses:
    """It is compiled against empty tables that stand for the relations, so nothing else can be named."""
    columns, functions = set[str](), set[str]()
    public = {relation.name: relation for relation in RELATIONS}

    def note(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_FUNCTION:
            functions.add(str(second).lower())
        elif action == sqlite3.SQLITE_READ and second and first in public and first != "project_names":
            columns.add(second)
        is_raw = action == sqlite3.SQLITE_READ and _RAW.fullmatch(str(first))
        return sqlite3.SQLITE_DENY if is_raw else sqlite3.SQLITE_OK

    with closing(sqlite3.connect(":memory:")) as db:
        for name, relation in public.items():
            names = ", ".join(f'"{each.name}"' for each in relation.columns)
            db.execute(
                f"CREATE TABLE {name} ({names})"
                if relation.source
                else f"CREATE VIRTUAL TABLE {name} USING fts5({names})"
            )
        db.set_authorizer(note)
        try:
            db.execute(f"EXPLAIN {sql}", dict.fromkeys(parameter_names(sql), ""))
        except sqlite3.Error as error:
            raise BadQuery(
                f"Cannot run the query: {error}. `query` lists the relations, and given one's name, its columns."
            ) from error
    return _Uses(not all(map(_PLAIN.fullmatch, columns)), functions)


@contextmanager
def _limited(answer: Answer) -> Iterator[sqlite3.Connection]:
    with closing(open_index(answer.traces.path)) as db:
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        timer = Timer(_SECONDS, db.interrupt)
        timer.start()
        try:
            yield db
        except KeyboardInterrupt:  # which is how `run` reports it
            raise BadQuery(f"The query took over {_SECONDS} s. Narrow it down.") from None
        finally:
            timer.cancel()


def _sessions_of(answer: Answer, columns: list[str], row: Sequence[object]) -> list[int]:
    session_ids = []
    for name, value in zip(map(str.lower, columns), row, strict=True):
        with suppress(NotFound):
            if isinstance(value, int) and name.endswith("session_id"):
                session_ids.append(answer.traces.session(value).session_id)
            elif isinstance(value, int) and name.endswith("item_id"):
                session_ids.append(answer.traces.item(value).session_id)
    return session_ids


def _cell(answer: Answer, value: object, session_ids: list[int], width: int) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return answer.line(value, *session_ids, most=width)
    return "NULL" if value is None else str(value)

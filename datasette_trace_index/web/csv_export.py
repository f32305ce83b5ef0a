"""Datasette's own CSV export of an index, with formulas turned into text."""

import re
from typing import Any

from ..render.spreadsheets import as_text
from .guard import App, Scope
from .served import addressed, known_index

_CELL = re.compile(r'"((?:[^"]++|"")*+)"|[^,\r\n]++')


def without_formulas(datasette: Any, app: App) -> App:
    async def exported(scope: Scope, receive: Any, send: Any) -> None:
        database = addressed(datasette, scope)[0] if scope.get("path", "").endswith(".csv") else None
        is_csv = False

        async def send_as_text(message: dict[str, Any]) -> None:
            nonlocal is_csv
            if message["type"] == "http.response.start":
                is_csv = any(
                    value.startswith((b"text/csv", b"text/plain")) for _, value in message["headers"]
                )
            elif is_csv and message.get("body"):
                # Datasette sends each row as a message of its own.
                message = {**message, "body": _CELL.sub(_defused, message["body"].decode()).encode()}
            await send(message)

        await app(scope, receive, send_as_text if database and known_index(database) else send)

    return exported


def _defused(cell: re.Match[str]) -> str:
    return as_text(cell[0]) if cell[1] is None else f'"{as_text(cell[1])}"'

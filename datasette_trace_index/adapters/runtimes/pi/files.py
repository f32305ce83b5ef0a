"""Where Pi's files lie, and the ids that their names and headers give."""

import os
import re
from pathlib import Path

from datasette_trace_index.adapters import (
    Json,
    is_unique_id,
    shared_json,
    string,
)

_FILE_NAME = re.compile(r"(?:^|[/\\])(\d{4}-\d\d-\d\dT[\d-]+Z)_([^/\\]+?)\.jsonl(?:\.zst)?$")


def id_in(path: str) -> str | None:
    found = _FILE_NAME.search(path)
    return _native_id(found[2], found[1]) if found else None


def id_of(header: Json) -> str | None:
    id = string(header.get("id"))
    return id and _native_id(id, re.sub("[:.]", "-", string(header.get("timestamp")) or ""))


def _native_id(id: str, began: str) -> str:
    """An id that was chosen with `--session-id` is unique only in its folder. `began` is as the file's name has it."""
    return id if is_unique_id(id) or not began else f"{id}@{began}"


def configured_folder(settings: Path) -> list[Path]:
    named = string(shared_json(str(settings)).get("sessionDir"))
    # A relative one lies under whichever folder Pi was started in.
    folder = os.path.expanduser(named or "")
    return [Path(folder)] if os.path.isabs(folder) else []

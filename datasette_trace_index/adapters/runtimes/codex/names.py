"""Thread names, which some versions keep only in `session_index.jsonl`, beside the rollouts' folders."""

from functools import lru_cache
from pathlib import Path

from ...framing import open_source
from ...values import embedded, mapping, string
from .thread import id_in_path

EXCERPT = "thread_name.txt"


def name_of(path: str) -> str | None:
    folder = next(
        (each for each in Path(path).parents if each.name in ("sessions", "archived_sessions")), None
    )
    if folder is None:
        return None
    index = folder.with_name("session_index.jsonl")
    try:
        status = index.stat()
        return _names(str(index), status.st_size, status.st_mtime_ns).get(id_in_path(path) or "")
    except OSError:
        return None


@lru_cache(maxsize=2)
def _names(index: str, size: int, modified_at: int) -> dict[str, str | None]:
    """A rename appends a line, so the last one wins."""
    with open_source(index) as stream:
        lines = stream.read(size).decode("utf-8-sig", "replace").split("\n")
    entries = (mapping(embedded(line)) for line in lines)
    return {str(entry.get("id")): string(entry.get("thread_name")) for entry in entries}

"""Thread names, which some versions keep only in `session_index.jsonl`, beside the rollouts' folders."""

import re

from datasette_trace_index.adapters import shared_lookup

from .thread import id_in_path

EXCERPT = "thread_name.txt"
_CODEX_HOME = re.compile(r"(.*[/\\])(?:archived_)?sessions[/\\]", re.DOTALL)


def name_of(path: str) -> str | None:
    home = _CODEX_HOME.match(path)
    # A rename appends a line.
    names = shared_lookup(home[1] + "session_index.jsonl", "id", "thread_name", last=True) if home else {}
    return names.get(id_in_path(path) or "") if names else None

"""SQL that many queries need, written once. `{{name(argument)}}` in a query stands for it.

Each is plain SQLite, and takes a parameter that is '' (from Datasette) or NULL (unbound) as not given.
"""

import re

FILTERS = {
    "since": "The first local day, as 2026-03-01.",
    "until": "The last local day, included.",
    "project": "A project's folder, with all beneath it, or that folder's name.",
    "runtime": "claude, codex, pi, antigravity, gemini or copilot.",
}


def expand(sql: str) -> str:
    return sql

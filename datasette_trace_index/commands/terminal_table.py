"""Fitting rows to a terminal: aligned columns, or a block for each row when they are too many."""

import re
import shutil
from collections.abc import Sequence
from datetime import datetime

from wcwidth import clip
from wcwidth import width as cell_len

from ..index.reading.times import LIKELY_TIMES
from .output import echo, inert, say

_GAP = "  "
_NEVER_CUT_BELOW = 20  # a date and time, or any number
_LONGEST_READ = 2000
_PATH = re.compile(r"(?:[/~]|[A-Za-z]:\\)\S*")


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> int:
    """Returns how many values were cut."""
    screen = shutil.get_terminal_size().columns
    header = [_shown("", name) for name in columns]
    cells = [[_shown(name, value) for name, value in zip(columns, row, strict=True)] for row in rows]
    wanted = [max(map(cell_len, column)) for column in zip(header, *cells, strict=True)]
    numeric = [all(isinstance(row[n], int | float | None) for row in rows) for n in range(len(columns))]
    # Figures are read down their columns, which blocks would break up: the last of them make way instead.
    is_figures = len(rows) > 1 and sum(width > _NEVER_CUT_BELOW for width in wanted) <= 1
    spare = [n for n in range(2, len(columns)) if is_figures and numeric[n] and columns[n] != "item_id"]
    kept = list(range(len(columns)))
    while (widths := _widths([wanted[n] for n in kept], screen)) is None:
        if not spare:
            return _print_blocks(header, cells, screen)
        kept.remove(spare.pop())
    head, *body = ([line[n] for n in kept] for line in (header, *cells))
    for line in (head, ["─" * width for width in widths], *body):
        echo(_GAP.join(map(_fitted, line, widths, (numeric[n] for n in kept))).rstrip())
    if left_out := [name for n, name in enumerate(header) if n not in kept]:
        say(f"No room for {', '.join(left_out)}. A wider terminal, --json and --csv show every column.")
    return sum(cell_len(cell) > width for row in body for cell, width in zip(row, widths, strict=True))


def _shown(column: str, value: object) -> str:
    if column.endswith("_at") and isinstance(value, int) and value in LIKELY_TIMES:
        return f"{datetime.fromtimestamp(value / 1000):%Y-%m-%d %H:%M:%S}"
    return "" if value is None else inert(" ".join(str(value)[:_LONGEST_READ].split()))


def _widths(wanted: list[int], screen: int) -> list[int] | None:
    """The widest columns give way first. None if they cannot give enough."""
    room = screen - len(_GAP) * (len(wanted) - 1)
    for cap in range(max(screen, _NEVER_CUT_BELOW), _NEVER_CUT_BELOW - 1, -1):
        widths = [min(width, cap) for width in wanted]
        if sum(widths) <= room:
            return widths
    return None


def _fitted(text: str, width: int, right: bool = False) -> str:
    spare = width - cell_len(text)
    if spare < 0 and _PATH.fullmatch(text):  # paths differ at their ends
        return "…" + clip(text, 1 - spare, cell_len(text))
    if spare < 0:
        return clip(text, 0, width - 1) + "…"
    return " " * spare + text if right else text + " " * spare


def _print_blocks(header: list[str], cells: list[list[str]], screen: int) -> int:
    label = min(max(map(cell_len, header)), screen // 2)
    width = max(screen - label - len(_GAP), _NEVER_CUT_BELOW)
    for row in cells:
        for name, cell in zip(header, row, strict=True):
            echo((_fitted(name, label, right=True) + _GAP + _fitted(cell, width)).rstrip())
        echo("")
    return sum(cell_len(cell) > width for row in cells for cell in row)

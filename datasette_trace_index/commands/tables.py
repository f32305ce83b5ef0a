"""Rows on stdout: a table on a terminal, tab-separated lines in a pipe, or JSON or CSV when asked."""

import csv
import io
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import click
import msgspec

from ..render.spreadsheets import as_text
from .output import counted, echo, inert, say

Row = Sequence[object]

csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV with a header row.")

_PLAIN_CELL_CHARACTERS = 2000
_ONE_LINE = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def print_rows(
    columns: Sequence[str],
    rows: Iterable[Row],
    *,
    as_json: bool = False,
    as_csv: bool = False,
    limit: int | None = None,
) -> None:
    """Reads one row past `limit`, to say on stderr that there are more. JSON and CSV never cut a value."""
    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    remaining = iter(rows)
    shown = islice(remaining, limit or None)
    if as_json:
        _print_json(_distinct(columns), shown)
    elif as_csv:
        _print_csv(columns, shown)
    elif cut := (_print_table if sys.stdout.isatty() else _print_plain)(columns, shown):
        say(f"{counted(cut, 'value')} cut short at '…'. --json and --csv print them whole.")
    if limit and next(remaining, None) is not None:
        say(f"Cut after {counted(limit, 'row')}; there are more. --limit N sets how many, and 0 gives all.")


def _distinct(columns: Sequence[str]) -> list[str]:
    """Names for JSON, where a repeated one would lose a value: `id`, `id_2`."""
    names: list[str] = []
    for column in columns:
        name, number = column, 1
        while name in names or (number > 1 and name in columns):
            number += 1
            name = f"{column}_{number}"
        names.append(name)
    return names


def _portable(value: object) -> object:
    """What JSON and text have no form for: bytes become hex, and an infinity or NaN its name."""
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", "Infinity").replace("nan", "NaN")
    return value


def _text(value: object) -> str:
    return "" if value is None else str(_portable(value))


def _print_json(names: list[str], rows: Iterator[Row]) -> None:
    lines = (msgspec.json.encode(dict(zip(names, map(_portable, row), strict=True))).decode() for row in rows)
    previous = next(lines, None)
    if previous is None:
        echo("[]")
        return
    echo("[")
    for line in lines:
        echo(f"  {previous},")
        previous = line
    echo(f"  {previous}\n]")


def _print_csv(columns: Sequence[str], rows: Iterator[Row]) -> None:
    for row in chain([columns], rows):
        line = io.StringIO()
        csv.writer(line).writerow(inert(as_text(_text(value))) for value in row)
        echo(line.getvalue().removesuffix("\r\n"))


def _print_plain(columns: Sequence[str], rows: Iterator[Row]) -> int:
    """A line for each row, whatever its values hold. Returns how many values were cut."""
    cut = 0
    for row in chain([columns], rows):
        cells = [_text(value) for value in row]
        for position, cell in enumerate(cells):
            if len(cell) > _PLAIN_CELL_CHARACTERS:
                cells[position] = cell[:_PLAIN_CELL_CHARACTERS] + "…"
                cut += 1
        echo("\t".join(cell.translate(_ONE_LINE) for cell in cells))
    return cut


def _print_table(columns: Sequence[str], rows: Iterator[Row]) -> int:
    from .terminal_table import print_table

    return print_table(columns, [[_portable(value) for value in row] for row in rows])

"""Printing. Data goes to stdout and messages to stderr, and trace text never acts on a terminal."""

import re
import sqlite3
import sys
from pathlib import Path

import click
import msgspec

from ..errors import TraceIndexError
from ..model.text import CONTROLS
from ..model.text import counted as counted

_ACTIVE = re.compile(f"[{CONTROLS}\ud800-\udfff]")


def inert(text: str) -> str:
    """Each character that a terminal would act on, spelled as a JSON escape."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def echo(text: str) -> None:
    """Data, as UTF-8 whatever the console's encoding."""
    sys.stdout.buffer.write(inert(text).encode() + b"\n")


def echo_json(value: object) -> None:
    echo(msgspec.json.format(msgspec.json.encode(value), indent=2).decode())


def say(message: str) -> None:
    """A message, after all the data so far."""
    sys.stdout.flush()
    click.echo(inert(message), err=True)


def write_new(data: bytes, output: Path | None) -> None:
    """Exact bytes, to stdout or to a new file that only its owner can read."""
    if output is None:
        sys.stdout.buffer.write(data)
        return
    try:
        output.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        raise TraceIndexError(f"{output} exists, and is not overwritten. Name another file.") from None
    output.write_bytes(data)


def explain(error: Exception) -> str:
    if isinstance(error, sqlite3.DatabaseError):
        return inert(
            f"Cannot read the index or its archive: {error}. `trace-index build --rebuild` finds which is damaged."
        )
    if isinstance(error, OSError) and error.filename:
        return inert(f"{error.filename}: {error.strerror}")
    return inert(str(error))

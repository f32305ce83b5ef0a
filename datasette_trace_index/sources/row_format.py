"""The bytes of a Source that is made of one Session's rows or files in a store.

A first line names the Runtime and the Session. Each row is then a line that gives its locator and length,
its exact bytes, and LF. The bytes follow from the rows alone, so equal rows give an equal Source.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

import msgspec
from msgspec import Struct

OPENING = b'{"trace_index_rows":'


class Row(Struct, frozen=True):
    """One Record of a store."""

    locator: str  # by which it is found again: a table and key, or a relative path
    data: bytes  # JSON
    is_file: bool = False  # `restore` writes it at its locator

    @classmethod
    def of(cls, locator: str, value: Any) -> Self:
        """`bytes` in the value become Base64."""
        return cls(locator, msgspec.json.encode(value))


class Heading(Struct):
    trace_index_rows: int  # the version of this format
    runtime: str
    session: str


class Label(Struct, omit_defaults=True):
    locator: str
    length: int
    is_file: bool = False


_encode = msgspec.json.Encoder().encode
_decode_label = msgspec.json.Decoder(Label).decode


def encode_rows(runtime: str, native_id: str, rows: Iterable[Row]) -> bytes:
    """Empty if there are none."""
    lines: list[bytes] = []
    for row in rows:
        lines += _encode(Label(row.locator, len(row.data), row.is_file)), row.data
    return b"\n".join([_encode(Heading(1, runtime, native_id)), *lines, b""]) if lines else b""


def heading_of(start: bytes) -> Heading | None:
    if start.startswith(OPENING):
        with suppress(ValueError):
            return msgspec.json.decode(start.partition(b"\n")[0], type=Heading)
    return None


def row_ranges(data: bytes) -> Iterator[tuple[Label, int, int]]:
    """Each row's start and end, as far as the bytes are whole."""
    offset = data.find(b"\n") + 1
    while start := data.find(b"\n", offset) + 1:
        try:
            label = _decode_label(data[offset:start])
        except ValueError:
            return
        end = start + label.length
        if not start <= end <= len(data):
            return
        yield label, start, end
        offset = end + 1

"""Telling a file's Runtime and Session from its content."""

import codecs
import os
from collections.abc import Iterable
from itertools import islice

from blake3 import blake3
from msgspec import Struct

from .decoding import decode
from .framing import MAX_RECORD_BYTES, DocumentFramer, Frame, LineFramer, frames, is_complete, open_source
from .runtime import Runtimes

# A file whose first thousand Records say nothing is taken for no trace.
_RECORDS_TO_ASK = 1000
_HEAD_BYTES = 4 * 1024


class NotATrace(Exception):
    """The message says what the file is instead."""


class Empty(NotATrace):
    pass


class Unreadable(NotATrace):
    """It may well hold a trace, in a form that no Runtime writes."""


class Recognition(Struct):
    runtime: str
    identity: str  # the main Session's native id, or "" if the file does not tell
    head: bytes  # equal for any two files of which one is a prefix of the other
    is_document: bool = False


def recognise(path: str, runtimes: Runtimes) -> Recognition:
    """Raises NotATrace, or OSError."""
    with open_source(path) as stream:
        if found := _ask(frames(stream, LineFramer(), _HEAD_BYTES), path, runtimes):
            return found
    with open_source(path) as stream:
        head = stream.read(_HEAD_BYTES)
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if not start:
        raise Empty("empty file")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE, b"{\0", b"\0{")):
        raise Unreadable("encoded as UTF-16 or UTF-32, but Runtimes write UTF-8; save it again as UTF-8")
    if b"}\r{" in start:
        raise Unreadable("its lines end in CR alone; save it again with LF or CRLF")
    if start.startswith(b"{") and b"\n" in start and not is_complete(start.split(b"\n", 1)[0]):
        return _recognise_document(path, runtimes)
    raise NotATrace("not a trace of any known Runtime")


def _recognise_document(path: str, runtimes: Runtimes) -> Recognition:
    if os.path.getsize(path) > MAX_RECORD_BYTES:
        raise NotATrace(f"a JSON document over the limit of {MAX_RECORD_BYTES >> 20} MiB")
    with open_source(path) as stream:
        document = list(frames(stream, DocumentFramer()))
    if found := _ask(document, path, runtimes):
        found.is_document = True
        return found
    if document:
        raise NotATrace("not a trace of any known Runtime")
    raise NotATrace("unfinished JSON, or several values spread over lines; a trace has one value a line")


def _ask(records: Iterable[Frame], path: str, runtimes: Runtimes) -> Recognition | None:
    found = head = None
    for _, _, fingerprint, raw in islice(records, _RECORDS_TO_ASK):
        # Without its CR, which an unfinished file may not have reached.
        head = head or (blake3(raw[:-1]).digest() if raw and raw[-1] == ord("\r") else fingerprint)[:16]
        try:
            record = decode(raw or b"")
        except (ValueError, RecursionError):
            continue
        for name, runtime in runtimes.items() if type(record) is dict else ():
            try:
                identity = runtime.identify(record, path)
            except Exception:
                continue  # an odd Record of one Runtime must not hide the file from the others
            if identity:
                return Recognition(name, identity, head)
            if identity is not None:
                found = found or Recognition(name, "", head)
    return found

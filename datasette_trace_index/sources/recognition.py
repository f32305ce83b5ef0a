"""Telling a file's Runtime and Session from its content."""

import codecs
import os
from collections.abc import Iterable
from itertools import chain, islice

from blake3 import blake3
from msgspec import Struct

from .decoding import is_complete
from .framing import MAX_RECORD_BYTES, DocumentFramer, Frame, Layout, LineFramer, frames
from .places import opener
from .records import records
from .row_format import heading_of
from .runtime import Runtimes
from .streams import Opener

# A file whose first thousand Records say nothing is taken for no trace.
_RECORDS_TO_ASK = 1000
_HEAD_BYTES = 4 * 1024
# With such a name, a file of one line is a minified document rather than the start of a log.
_DOCUMENT_SUFFIXES = (".json", ".json.zst")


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
    layout: Layout = "lines"


def recognise(path: str, runtimes: Runtimes, opened: Opener | None = None) -> Recognition:
    """Raises NotATrace, or OSError."""
    opened = opened or opener(path, runtimes)
    with opened() as stream:
        head = stream.read(_HEAD_BYTES)
        if heading := heading_of(head):
            if heading.runtime not in runtimes:
                raise NotATrace(f"rows of {heading.runtime}, for which no adapter is installed")
            return Recognition(heading.runtime, heading.session, _head(head.partition(b"\n")[0]), "rows")
        stream.seek(0)
        lines = frames(stream, LineFramer(), _HEAD_BYTES)
        first = list(islice(lines, 2 if path.endswith(_DOCUMENT_SUFFIXES) else 0))
        is_one_value = len(first) == 1 and is_complete(first[0][3] or b"")
        if not is_one_value and (found := _ask(chain(first, lines), path, runtimes)):
            return found
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if not start:
        raise Empty("empty file")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE, b"{\0", b"\0{")):
        raise Unreadable("encoded as UTF-16 or UTF-32, but Runtimes write UTF-8; save it again as UTF-8")
    if is_one_value or (
        start.startswith((b"{", b"[")) and b"\n" in start and not is_complete(start.split(b"\n")[0])
    ):
        return _recognise_document(path, runtimes, opened)
    raise NotATrace("not a trace of any known Runtime")


def _recognise_document(path: str, runtimes: Runtimes, opened: Opener) -> Recognition:
    if os.path.getsize(path) > MAX_RECORD_BYTES:
        raise NotATrace(f"a JSON document over the limit of {MAX_RECORD_BYTES >> 20} MiB")
    with opened() as stream:
        document = list(frames(stream, DocumentFramer()))
    if found := _ask(document, path, runtimes):
        found.layout = "document"
        return found
    if document:
        raise NotATrace("not a trace of any known Runtime")
    raise NotATrace("not valid JSON: it is unfinished or mistyped, or has several values spread over lines")


def _ask(framed: Iterable[Frame], path: str, runtimes: Runtimes) -> Recognition | None:
    found = head = None
    for frame, record in islice(records(framed), _RECORDS_TO_ASK):
        head = head or (_head(frame[3]) if frame[3] else frame[2][:16])
        if isinstance(record, str):
            continue
        for name, runtime in runtimes.items():
            try:
                identity = runtime.identify(record, path)
            except Exception:
                continue  # an odd Record of one Runtime must not hide the file from the others
            if identity:
                return Recognition(
                    name, identity, head, "changes" if runtime.starts_change_log(record) else "lines"
                )
            if identity is not None:
                found = found or Recognition(name, "", head)
    return found


def _head(first_record: bytes | memoryview) -> bytes:
    """Without its CR, which an unfinished file may not have reached."""
    return blake3(first_record[:-1] if first_record[-1] == ord("\r") else first_record).digest(16)

"""Whether the Items of a snapshot say what the Records that it ships do.

No adapter is asked, as most cannot read a few Records without the rest. A text follows from its Records if
it is made of their strings in order: each whole, from the start of one of its lines, or between its tags.
"""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

import msgspec

from ...sources.decoding import decode_document
from ..storage.relations import RECORD_IDS
from ..storage.sql import IDS, column, id_list
from ..storage.stored_calls import decode_call

_TAG = re.compile(r"(</?[A-Za-z][\w:-]*(?:\s[^<>]*)?>)")
_ITEMS = f"""
    SELECT {RECORD_IDS}, role, value, text, is_cut
    FROM _items i LEFT JOIN _blobs USING (blob_id) WHERE session_id IN (
        SELECT session_id FROM _parts JOIN _records USING (source_id) WHERE record_id IN {IDS})"""


def misquoted(db: sqlite3.Connection, record_ids: Iterable[int]) -> set[int]:
    """Those of the shipped Records that are cited by an Item which does not follow from what is shipped."""
    asked, failed = set(record_ids), set[int]()
    read = lru_cache(maxsize=4)(partial(_Witnesses, db))  # one Record can be a whole Session
    for cited, role, value, text, is_cut in db.execute(_ITEMS, (id_list(asked),)) if asked else ():
        if not asked.isdisjoint(witnesses := msgspec.json.decode(cited)):
            texts = _texts_of_call(value) if role.startswith("agent.tool_call") else [text or ""]
            if not all(read(cited).say(each, is_cut) for each in texts):
                failed.update(witnesses)
    return failed & asked


class _Witnesses:
    def __init__(self, db: sqlite3.Connection, record_ids: str) -> None:
        sql = f"SELECT CAST(bytes AS BLOB) FROM _evidence WHERE record_id IN {IDS} ORDER BY record_id"
        self._strings = [string for raw in column(db, sql, record_ids) for string in _strings(_parsed(raw))]

    def say(self, text: str, is_cut: bool) -> bool:
        if text in self._strings:
            return True
        wanted, reached = _plain(text), {0}
        for piece in self._pieces:
            if is_cut and any(piece.startswith(wanted[at:]) for at in reached):
                return True
            reached |= {at + len(piece) for at in reached if wanted.startswith(piece, at)}
        ending = "\n" + text.rstrip()
        return len(wanted) in reached or any(string.rstrip().endswith(ending) for string in self._strings)

    @cached_property
    def _pieces(self) -> list[str]:
        return [plain for string in self._strings for piece in _TAG.split(string) if (plain := _plain(piece))]


def _texts_of_call(value: str) -> list[str]:
    call = decode_call(value)
    scripts = [fragment.text.value for fragment in call.shell_fragments[:1]]
    return [*scripts, *_strings(call.arguments)]


def _plain(text: str) -> str:
    """Without what an adapter adds when it joins strings: spaces, and the stars of a heading."""
    return "".join(text.replace("**", "").split())


def _parsed(raw: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return decode_document(raw)
    return None


def _strings(value: Any) -> Iterator[str]:
    """Also those inside a string that is JSON, as some Runtimes write arguments and outputs."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
            if value[:1] in ("{", "["):
                pending.append(_parsed(value.encode(errors="replace")))
        elif isinstance(value, (dict, list)):
            pending += reversed(value.values() if isinstance(value, dict) else value)

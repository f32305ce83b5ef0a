"""Reading Items' texts one by one, for what the word index cannot tell."""

import re
import sqlite3
import time
import unicodedata
from collections.abc import Callable

from ..storage.search_text import TERMINAL_ESCAPE, call_text, narrowed
from ..storage.stored_calls import decode_call
from .terms import Terms

# Of `_items i`: the two values that `searched_text` takes.
CONTENT = """i.blob_id IS NULL, CAST(CASE WHEN i.blob_id IS NULL THEN i.value
             ELSE (SELECT text FROM _blobs WHERE blob_id = i.blob_id) END AS BLOB)"""
HAS_TEXT = "(i.blob_id IS NOT NULL OR i.role GLOB 'agent.tool_call*')"
# What JSON spells as it stands.
_UNESCAPED = re.compile(r'[^\x00-\x20"\\]+')


class Deadline:
    def __init__(self, seconds: float | None) -> None:
        self._end = None if seconds is None else time.monotonic() + seconds
        self.was_reached = False

    def is_over(self) -> bool:
        self.was_reached = self._end is not None and time.monotonic() >= self._end
        return self.was_reached


def searched_text(is_call: bool, content: bytes) -> str:
    text = call_text(decode_call(content)) if is_call else content.decode()
    return TERMINAL_ESCAPE.sub("", text) if "\x1b" in text else text


def text_of(db: sqlite3.Connection, item_id: int) -> str:
    row = db.execute(f"SELECT {CONTENT} FROM _items i WHERE item_id = ?", (item_id,)).fetchone()
    return searched_text(*row) if row else ""


def matcher(terms: Terms) -> Callable[[bool, bytes], bool]:
    """Most texts are turned away as bytes, for lack of a piece that has no other spelling."""
    plain = (
        "".join(c if _has_one_spelling(c) else " " for c in narrowed(term.text)) for term in terms.wanted
    )
    pieces = [piece.encode().lower() for text in plain for piece in _UNESCAPED.findall(text)]
    needle = max(pieces, key=len, default=b"")

    def matches(is_call: bool, content: bytes) -> bool:
        # A colour can change in the middle of a word, and 0xEF opens the full-width form of any ASCII.
        may_match = (
            needle in content.lower() or (b"\\u001b" if is_call else b"\x1b") in content or 0xEF in content
        )
        return may_match and terms.match(searched_text(is_call, content))

    return matches


def _has_one_spelling(c: str) -> bool:
    return c.isascii() or (c.lower() == c.upper() and unicodedata.is_normalized("NFD", c))

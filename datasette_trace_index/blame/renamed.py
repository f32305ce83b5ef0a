"""Finding the edits of a file that was renamed before git knew it, by the words of a few of its lines."""

import re
import sqlite3

from ..index.reading.edits import MadeEdit, edits_of_files_named, edits_that_say
from ..model.semantic import MAX_INTEGER

_PROBES = 6
_WORDS_IN_A_PROBE = range(4, 16)


def edits_of_files_like(db: sqlite3.Connection, lines: list[str], until: int = MAX_INTEGER) -> list[MadeEdit]:
    telling = [line for line in lines if len(re.findall(r"[^\W_]+", line)) in _WORDS_IN_A_PROBE]
    size = len(telling) // _PROBES + 1
    probes = [max(telling[start : start + size], key=len) for start in range(0, len(telling), size)]
    names = {made.edit.path.rpartition("/")[2] for made in edits_that_say(db, probes)}
    return edits_of_files_named(db, names, until)

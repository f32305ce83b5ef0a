"""Finding a file that was renamed before git knew it, by the words of a few of its lines."""

import re
import sqlite3

from ..index.reading.edits import names_of_files_that_say

_PROBES = 6
_WORDS_IN_A_PROBE = range(4, 16)


def names_of_files_like(db: sqlite3.Connection, lines: list[str]) -> set[str]:
    telling = [line for line in lines if len(re.findall(r"[^\W_]+", line)) in _WORDS_IN_A_PROBE]
    size = len(telling) // _PROBES + 1
    probes = [max(telling[start : start + size], key=len) for start in range(0, len(telling), size)]
    return names_of_files_that_say(db, probes)

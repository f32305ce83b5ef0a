"""A query as a `.sql` file: `-- key: value` lines, then the SQL. The file's name is the query's."""

import re

from .query import Query, make_query

_HEADER_LINE = re.compile(r"--[ \t]*(?:(title|description|topic)|param[ \t]+(\w+)):(.*)\n?", re.IGNORECASE)
_CONTINUATION = re.compile(r"-- {3,}(\S.*)\n?")


def parse_sql_file(name: str, text: str, origin: str = "") -> Query:
    about: dict[str, str] = {}
    notes: dict[str, str] = {}
    text, position = text.lstrip(), 0
    while line := _HEADER_LINE.match(text, position):
        parts, position = [line[3].strip()], line.end()
        while more := _CONTINUATION.match(text, position):
            parts.append(more[1].strip())
            position = more.end()
        if line[1]:
            about[line[1].lower()] = " ".join(parts)
        else:
            notes[line[2]] = " ".join(parts)
    return make_query(name, text[position:], about, notes, origin)

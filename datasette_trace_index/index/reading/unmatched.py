"""Which filter can never match, so that a typing mistake does not read as an answer."""

import sqlite3
from collections.abc import Iterator

from .activity import origins_in, runtimes_in
from .filters import Filters
from .marks import tags_in


def unmatched_filters(db: sqlite3.Connection, filters: Filters) -> Iterator[str]:
    if filters.runtime and not Filters(runtime=filters.runtime).session_ids(db):
        yield f"No Session has the Runtime {filters.runtime!r}. There are: {', '.join(runtimes_in(db)) or 'none'}."
    if filters.origin and filters.origin not in (origins := origins_in(db)):
        yield f"No Session has the origin {filters.origin!r}. There are: {', '.join(origins) or 'none'}."
    if filters.tag and not Filters(tag=filters.tag).session_ids(db):
        yield f"No Session has the tag {filters.tag!r}. There are: {', '.join(tags_in(db)) or 'none'}."
    if filters.project and not Filters(project=filters.project, follow_links=True).session_ids(db):
        yield f"No Session is in the project {filters.project!r}. `trace-index sessions` shows the projects."

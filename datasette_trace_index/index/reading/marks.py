"""The user's marks, as commands and pages show them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from ...model.objects import MarkKind
from ..storage.sql import IDS, column, id_list


class Marks(Struct):
    """All that is on one Session, or on one of its Items."""

    item_id: int | None = None
    star: bool = False
    tags: list[str] = []
    name: str | None = None
    note: str | None = None

    def listed(self) -> list[tuple[MarkKind, str]]:
        marks: list[tuple[MarkKind, str]] = [("star", "")] if self.star else []
        marks += [("tag", tag) for tag in self.tags]
        marks += [("name", self.name)] if self.name is not None else []
        return marks + ([("note", self.note)] if self.note is not None else [])


def marks_of(db: sqlite3.Connection, session_id: int) -> list[Marks]:
    """The Session's own, even if it has none, and then each marked Item's in order."""
    found: dict[int | None, Marks] = {None: Marks()}
    for item_id, kind, value in db.execute(
        """SELECT item_id, kind, m.value FROM _marks m LEFT JOIN _items USING (item_id)
           WHERE m.session_id = ? ORDER BY position, lower(m.value)""",
        (session_id,),
    ):
        _add(found.setdefault(item_id, Marks(item_id)), kind, value)
    return list(found.values())


def marks_on(db: sqlite3.Connection, session_id: int, item_id: int | None) -> Marks:
    return next((each for each in marks_of(db, session_id) if each.item_id == item_id), Marks(item_id))


def stars_and_tags(db: sqlite3.Connection, session_ids: Iterable[int]) -> dict[int, Marks]:
    """For a list of Sessions: those of its Items count as each one's own, as they do for the filters."""
    found: defaultdict[int, Marks] = defaultdict(Marks)
    for session_id, kind, value in db.execute(
        f"""SELECT session_id, kind, value FROM _marks WHERE session_id IN {IDS} AND kind IN ('star', 'tag')
            GROUP BY session_id, kind, lower(value)""",
        (id_list(session_ids),),
    ):
        _add(found[session_id], kind, value)
    return dict(found)


def tags_in(db: sqlite3.Connection) -> list[str]:
    return column(db, "SELECT value FROM _marks WHERE kind = 'tag' GROUP BY lower(value)")


def has_stars(db: sqlite3.Connection) -> bool:
    return bool(column(db, "SELECT 1 FROM _marks WHERE kind = 'star' LIMIT 1"))


def _add(marks: Marks, kind: MarkKind, value: str) -> None:
    match kind:
        case "star":
            marks.star = True
        case "tag":
            marks.tags.append(value)
        case "name":
            marks.name = value
        case "note":
            marks.note = value

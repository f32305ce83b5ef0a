"""The database and the older tree of files, which OpenCode and Kilo lay out alike.

Both give a Session's own row first, then each message followed by its parts. They lie beside logins and the
secrets of shared Sessions, which are never read.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec import json

from datasette_trace_index.adapters import (
    DatabaseStore,
    FolderStore,
    Row,
    home_folder,
    json_object,
    mapping,
)

_DESCRIPTION = "id, project_id, parent_id, slug, directory, title, version, revert, time_created"
_SESSION = f"SELECT {_DESCRIPTION} FROM session WHERE id = ?"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"
_TABLES_2 = ("session_v2", "session_message", "event_sequence")
_DESCRIPTION_2 = f"{_DESCRIPTION}, fork_session_id"
_SESSION_2 = f"SELECT {_DESCRIPTION_2} FROM session_v2 WHERE id = ?"
_MESSAGES_2 = "SELECT id, type, data FROM session_message m WHERE session_id = ? {} ORDER BY seq"
_PARTS_2 = (
    "SELECT message_id || '/' || ordinal AS id, data FROM session_part WHERE message_id = ? ORDER BY ordinal"
)
# Version 2 copies each old Session with its times, and leaves the old rows, which say more.
_IS_NO_COPY = (
    "AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = m.session_id AND time_created = m.time_created)"
)
_CHANGES_2 = """(SELECT seq FROM event_sequence WHERE aggregate_id = s.id),
    (SELECT max(seq) FROM session_message WHERE session_id = s.id)"""
# Later versions count each change to a Session, in the same transaction, which spares reading its rows. The rest is for
# writers that do not count: `import` only adds rows, and an earlier version ends a turn by updating the last message.
_COUNTED_CHANGES = """(
    SELECT printf('%d %d %d %d', seq,
        (SELECT max(rowid) FROM part WHERE session_id = s.id),
        (SELECT count(*) FROM message WHERE session_id = s.id),
        (SELECT time_updated FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC))
    FROM event_sequence WHERE aggregate_id = s.id)"""
_ROW_TIMES = "(SELECT printf('%d %d', count(*), sum(time_updated)) FROM {} WHERE session_id = s.id)"


def roots(program: str) -> list[Path]:
    """The same on every system. The folder itself also holds logins and whole checkouts."""
    folder = home_folder("XDG_DATA_HOME", ".local", "share") / program
    named = os.environ.get(f"{program.upper()}_DB")
    channels = sorted({*folder.glob(f"{program}-*.db"), *folder.glob("opencode*.db")})
    return [folder / f"{program}.db", *channels, *([folder / named] if named else []), folder / "storage"]


class Database(DatabaseStore):
    names = ("opencode.db", "opencode-*.db")
    tables = ("session", "message", "part")

    def is_mine(self) -> bool:
        return self.is_of_family() and not self.is_kilos()

    def is_of_family(self) -> bool:
        return self.has_tables(*self.tables) or self.has_tables(*_TABLES_2)

    def is_kilos(self) -> bool:
        """Only its later versions have a table of their own."""
        is_named = self.path.name.startswith("kilo") or self.path.parent.name == "kilo"
        return is_named or self.has_tables("kilo_board")

    def sessions(self) -> dict[str, object]:
        """A part can change, or go, with no trace in its Session's row."""
        queries = []
        if self.has_tables(*self.tables):
            changes = " || ' ' || ".join(map(_ROW_TIMES.format, ("message", "part")))
            if self.has_tables("event_sequence"):
                changes = f"coalesce({_COUNTED_CHANGES}, {changes})"
            queries.append(f"SELECT {_DESCRIPTION}, {changes} FROM session s")
        if self.has_tables(*_TABLES_2):
            queries.append(f"SELECT {_DESCRIPTION_2}, {_CHANGES_2} FROM session_v2 s")
        stamps: dict[str, object] = {}
        for row in chain.from_iterable(map(self.db.execute, queries)):
            stamps[row[0]] = stamps.get(row[0]), row
        return stamps

    def rows(self, native_id: str) -> Iterator[Row]:
        if has_old_rows := self.has_tables(*self.tables):
            yield from self.select("session", _SESSION, native_id, json=["revert"])
            yield from self._with_parts(
                self.select("message", _MESSAGES, native_id, json=["data"]), "part", _PARTS
            )
        if self.has_tables(*_TABLES_2):
            yield from self.select("session_v2", _SESSION_2, native_id, json=["revert"])
            sql = _MESSAGES_2.format(_IS_NO_COPY if has_old_rows else "")
            messages = self.select("session_message", sql, native_id, json=["data"])
            # Some releases keep a response's parts apart from it.
            yield from (
                self._with_parts(messages, "session_part", _PARTS_2)
                if self.has_tables("session_part")
                else messages
            )

    def _with_parts(self, messages: Iterator[Row], table: str, sql: str) -> Iterator[Row]:
        for message in messages:
            yield message
            yield from self.select(table, sql, message.locator.partition("/")[2], json=["data"])


class Tree(FolderStore):
    names = ("storage",)

    def is_mine(self) -> bool:
        return self.is_of_family() and self.path.parent.name != "kilo"

    def is_of_family(self) -> bool:
        """Versions that have the database still keep `session_diff` here, which holds no trace."""
        folders = {entry.name for entry in self.path.iterdir()}
        return "session_diff" in folders or {"session", "message"} <= folders

    def sessions(self) -> dict[str, list[str]]:
        return {id: self.stamp([*paths, *self._conversation(id)]) for id, paths in self._described().items()}

    def rows(self, native_id: str) -> Iterator[Row]:
        projects = self.path.glob("session/*")
        yield from map(_without_secret, self.files(sorted(each / f"{native_id}.json" for each in projects)))
        yield from self.files(self._conversation(native_id))

    def _described(self) -> dict[str, list[Path]]:
        """A Session that moved to another project is filed under both."""
        found = defaultdict(list)
        for path in sorted(self.path.glob("session/*/*.json")):
            found[path.stem].append(path)
        return found

    def _conversation(self, native_id: str) -> Iterator[Path]:
        for message in sorted((self.path / "message" / native_id).glob("*.json")):
            yield message
            yield from sorted((self.path / "part" / message.stem).glob("*.json"))


def _without_secret(session: Row) -> Row:
    """Early versions kept the secret of a shared Session in its file."""
    info = json_object(session.data)
    if "secret" not in mapping(info.get("share")):
        return session
    info["share"] = {"url": info["share"].get("url")}
    return Row(session.locator, json.encode(info), is_file=True)

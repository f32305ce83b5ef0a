"""The database and the older tree of files, which OpenCode and Kilo lay out alike.

Both give a Session's own row first, then each message followed by its parts. They lie beside logins and the
secrets of shared Sessions, which are never read.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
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
# The program is moving to this table. Its rows are archived, and `status` counts them as not understood.
_NEXT_FORMAT = "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY time_created, id"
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
        return super().is_mine() and not self.is_kilos()

    def is_kilos(self) -> bool:
        """Only its later versions have a table of their own."""
        is_named = self.path.name.startswith("kilo") or self.path.parent.name == "kilo"
        return is_named or self.has_tables("kilo_board")

    def sessions(self) -> dict[str, object]:
        """A part can change, or go, with no trace in its Session's row."""
        tables = filter(self.has_tables, ("message", "part", "session_message"))
        changes = " || ' ' || ".join(map(_ROW_TIMES.format, tables))
        if self.has_tables("event_sequence"):
            changes = f"coalesce({_COUNTED_CHANGES}, {changes})"
        return {row[0]: row for row in self.db.execute(f"SELECT {_DESCRIPTION}, {changes} FROM session s")}

    def rows(self, native_id: str) -> Iterator[Row]:
        yield from self.select("session", _SESSION, native_id, json=["revert"])
        messages = list(self.select("message", _MESSAGES, native_id, json=["data"]))
        for message in messages:
            yield message
            yield from self.select("part", _PARTS, message.locator.partition("/")[2], json=["data"])
        if not messages and self.has_tables("session_message"):
            yield from self.select("session_message", _NEXT_FORMAT, native_id, json=["data"])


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

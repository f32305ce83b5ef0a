"""Which of an instance's databases are trace indexes."""

import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from datasette.database import Database
from datasette.utils import tilde_decode

from ..errors import TraceIndexError
from ..files import sqlite_uri
from ..index.building.background import Following
from ..index.opening import readable_file
from ..index.storage.database import FORMAT, format_of, is_index
from ..index.storage.sql import scalar
from .editions import Editions

PLUGIN = "datasette-trace-index"
_FIRST_SEGMENT = re.compile("/([^/.]+)")


@dataclass(frozen=True)
class ServedIndex:
    name: str
    path: Path | None  # None in memory
    is_live: bool  # whether it can change while it is served
    is_demo: bool
    following: Following | None  # of the index that `serve` builds
    editions: Editions = field(default_factory=Editions)

    @property
    def is_incomplete(self) -> bool:
        return self.following is not None and self.following.percent is not None


@dataclass(frozen=True)
class Serving:
    """Marks an instance that `trace-index serve` made."""

    demo: Path | None
    following: Following | None
    # Permissions already decided, or None if another plugin could change its mind.
    verdicts: dict[tuple[str, str, str | None], bool] | None


SERVING: WeakKeyDictionary[Any, Serving] = WeakKeyDictionary()
_KNOWN: WeakKeyDictionary[Any, ServedIndex | None] = WeakKeyDictionary()
_ORIGINALS: dict[Path, Path] = {}  # by the migrated copy that is served in the place of each


class UriSafe(str):
    """Datasette formats a path into a file: URI as it is, so `#`, `?` or `%` in one would open another file."""

    def __format__(self, specification: str) -> str:
        return sqlite_uri(Path(self).resolve()).removeprefix("file:")


def file_to_serve(index: Path) -> UriSafe:
    file = readable_file(index)
    if file != index:
        _ORIGINALS[file] = index
    return UriSafe(file)


def remaking_copies(datasette: Any, app: Any) -> Any:
    """`forget` deletes every migrated copy, also one that is being served."""

    async def with_copies(scope: Any, receive: Any, send: Any) -> None:
        for copy, original in _ORIGINALS.items():
            if not copy.exists():
                with suppress(TraceIndexError):  # the original has gone too
                    readable_file(original)
        await app(scope, receive, send)

    return with_copies


async def upgrade_indexes(datasette: Any) -> None:
    """Put each index of an earlier release in today's format, under the name that it had."""
    for name, database in list(datasette.databases.items()):
        if database.path and _is_older_index(Path(database.path)):
            path = file_to_serve(Path(database.path))
            datasette.remove_database(name)
            migrated = Database(datasette, path, is_mutable=database.is_mutable)
            datasette.add_database(migrated, name=name, route=database.route)


async def served_index(datasette: Any, database: Any) -> ServedIndex | None:
    """None for any other database."""
    if database not in _KNOWN:
        verdict = await database.execute_fn(_recognise)
        if verdict is None:
            return None
        serving = SERVING.get(datasette)
        path = Path(database.path) if database.path else None
        is_demo = bool(serving and serving.demo == path)
        following = serving.following if serving and not is_demo else None
        index = ServedIndex(database.name, path, database.is_mutable, is_demo, following)
        _KNOWN[database] = index if verdict else None
    return _KNOWN[database]


def known_index(database: Any) -> ServedIndex | None:
    """As `served_index`, which start-up asks of every database, but with no wait."""
    return _KNOWN.get(database)


def addressed(datasette: Any, scope: dict[str, Any]) -> tuple[Any, str]:
    """The database that a request's path is under, or None, and the rest of the path, as Datasette reads it."""
    path = (scope["raw_path"].decode("latin-1") if scope.get("raw_path") else scope["path"]).partition("?")[0]
    if path.startswith(base_url := datasette.setting("base_url")):
        path = "/" + path[len(base_url) :]
    if found := _FIRST_SEGMENT.match(path):
        route = tilde_decode(found[1])
        for database in datasette.databases.values():
            if database.route == route:
                return database, path[found.end() :]
    return None, path


def _is_older_index(path: Path) -> bool:
    """Not on Datasette's connection, which 0.65 would go on using for any database of that name."""
    try:
        return (format_of(path) or FORMAT) < FORMAT
    except TraceIndexError:
        return False


def _recognise(db: sqlite3.Connection) -> bool | None:
    """None for an empty database, which a build may yet make an index."""
    has_tables = scalar(db, "SELECT 1 FROM sqlite_master")
    return is_index(db) or (False if has_tables else None)

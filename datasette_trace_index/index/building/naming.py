"""Giving stored Sources another origin."""

from collections.abc import Iterable

from ...sources.discovery import is_beneath
from ...sources.places import Place
from ..archive.archive import Archive
from ..build_log import BuildLog
from ..storage.catalog import paths_of
from ..storage.origins import Standing, precedence
from ..storage.sql import column
from .transaction import Transaction


def set_origin(
    transaction: Transaction, archive: Archive | None, source_id: int, origins: Iterable[str]
) -> None:
    """To the one of these that has precedence."""
    db, origin = transaction.flushed(), min(origins, key=precedence)
    sql = "SELECT archive_key FROM _sources WHERE source_id = ? AND origin != ?"
    for key in column(db, sql, source_id, origin):
        db.execute("UPDATE _sources SET origin = ? WHERE source_id = ?", (origin, source_id))
        if archive:
            archive.db.execute("UPDATE versions SET origin = ? WHERE archive_key = ?", (origin, key))
        transaction.touched.update(column(db, "SELECT session_id FROM _parts WHERE source_id = ?", source_id))


def name_again(transaction: Transaction, archive: Archive | None, log: BuildLog, roots: list[str]) -> None:
    """These paths were given an origin just now, which holds for what earlier builds read there too."""
    db = transaction.flushed()
    sql = "SELECT source_id, locator FROM _sources WHERE standing = ?"
    for source_id, locator in db.execute(sql, (Standing.OWN,)).fetchall():
        paths = [Place.parse(place).path for place in paths_of(db, source_id)] or [locator]
        if any(is_beneath(path, roots) for path in paths):
            set_origin(transaction, archive, source_id, map(log.origin_at, paths))

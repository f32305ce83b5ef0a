"""The Sources of a received archive. Its tombstones and paths are never read."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import convert, msgpack, structs

from ..archive.archive import Archive
from ..archive.sides import SideVersion
from ..storage.catalog import Content, tombstone
from ..storage.origins import Standing
from .files import REPLACED, KeptOpen, blaming_the_file, open_received
from .offers import Listed, Offer

_TABLES = {
    "versions": "version_id superseded runtime identity first_path=origin head metadata archive_key=lineage"
    " layout=iif(is_document,'document','lines') revision length digest base_id base_length origin='local' standing=0",
    "chunks": "owner start data",
    # In format 1, a stamp starts with the file's size.
    "sides": "side_id archive_key=lineage name stamp length=stamp+0",
    "checkouts": "session root remote",
}


def list_sources(path: str) -> list[Listed]:
    with open_received(path, "archive", _TABLES) as db, blaming_the_file():
        rows = db.execute(
            """SELECT '' || archive_key, hex(digest) || ' ' || revision || ' ' || ifnull(last_side, ''), length, origin
               FROM versions LEFT JOIN (SELECT archive_key, max(side_id) AS last_side FROM sides GROUP BY 1)
               USING (archive_key) WHERE NOT superseded ORDER BY version_id"""
        )
        return [Listed(*row) for row in convert(rows.fetchall(), list[tuple[str, str, int, str]])]


@contextmanager
def offer_source(files: KeptOpen, path: str, name: str) -> Iterator[Offer]:
    with files.reading(path, "archive", _TABLES) as db:
        archive = Archive(db)
        with blaming_the_file():
            if not (version := archive.current(int(name))):
                raise OSError(REPLACED)
            content = convert(structs.asdict(version.content), Content)
            msgpack.decode(content.metadata, type=dict[str, bytes])
            content.standing = Standing(max(content.standing, Standing.ARCHIVED))
            sides = convert(archive.sides.of(content.archive_key), list[SideVersion])
            sql = "SELECT root, remote FROM checkouts WHERE session = ?"
            row = db.execute(sql, (tombstone(content.runtime, content.identity),)).fetchone()
            checkout = row and convert(row, tuple[str | None, str | None])
        yield Offer(
            content,
            archive.opener(version.version_id),
            tuple((side, archive.sides.opener(side)) for side in sides),
            checkout,
        )

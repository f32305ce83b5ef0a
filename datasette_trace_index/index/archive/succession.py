"""Putting a new version of a Source in the old one's place, so that the archive grows by the change alone."""

from contextlib import suppress

from blake3 import blake3

from ...sources.framing import MAX_RECORD_BYTES
from ...sources.streams import starts_with
from ..storage.catalog import Content
from .archive import Archive, Version
from .chunks import Chunks, add_chunk, apply_patch, drop_chunks, make_patch
from .growth import has_only_grown

# A patch is made in memory. A larger log is kept whole; a document or a store's Session is in memory anyway.
_MAX_PATCHED_LINES_BYTES = 64 << 20


class Succession:
    """Add the chunks of `version_id`, and then call `finish`."""

    def __init__(self, archive: Archive, content: Content) -> None:
        self._archive, self._db, self._content = archive, archive.db, content
        self._limit = _MAX_PATCHED_LINES_BYTES if content.layout == "lines" else MAX_RECORD_BYTES
        self._old = archive.current(content.archive_key)
        self._old_bytes = self._old and self._take_out(self._old)
        self.version_id = archive.add(content)

    def _take_out(self, old: Version) -> bytes | None:
        """Before the new chunks come, so that they take the same pages."""
        self._db.execute("UPDATE versions SET superseded = 1 WHERE version_id = ?", (old.version_id,))
        with suppress(OSError):
            if old.content.length <= self._limit:
                data = Chunks(self._db, old.version_id).read(old.content.length)
                if blake3(data).digest() == old.content.digest:
                    drop_chunks(self._db, old.version_id)
                    return data
        return None

    def finish(self, *, is_routine: bool) -> None:
        """`is_routine`: its Runtime wrote it again as a matter of course, and no Record was superseded."""
        old, old_bytes, db = self._old, self._old_bytes, self._db
        if old is None:
            return
        ids = self.version_id, old.version_id
        if starts_with(self._archive.opener(self.version_id), old.content.length, old.content.digest):
            # The archive was behind, or its copy was damaged.
            db.execute(
                "UPDATE versions SET base_id = ? WHERE base_id = ? AND archive_key = ?", (*ids, self._key)
            )
            db.execute("UPDATE paths SET version_id = ? WHERE version_id = ?", ids)
            self._archive.drop_version(old.version_id)
            return
        db.execute("UPDATE versions SET is_routine = ? WHERE version_id = ?", (is_routine, old.version_id))
        if old_bytes is None:
            return
        new_bytes = Chunks(db, self.version_id).read(self._limit)
        if is_routine and has_only_grown(old_bytes, new_bytes, self._content.layout):
            self._repatch_earlier(old, old_bytes, new_bytes)
            self._archive.drop_version(old.version_id)
        else:
            self._keep_as_patch(old.version_id, old_bytes, new_bytes)

    @property
    def _key(self) -> int:
        return self._content.archive_key

    def _repatch_earlier(self, old: Version, old_bytes: bytes, new_bytes: bytes) -> None:
        sql = """SELECT version_id, base_length, data FROM versions JOIN chunks ON owner = version_id
                 WHERE archive_key = ? AND base_id = ?"""
        for version_id, base_length, patch in self._db.execute(sql, (self._key, old.version_id)).fetchall():
            with suppress(OSError):  # it was damaged already
                self._keep_as_patch(version_id, apply_patch(patch, old_bytes[:base_length]), new_bytes)

    def _keep_as_patch(self, version_id: int, data: bytes, base: bytes) -> None:
        drop_chunks(self._db, version_id)
        add_chunk(self._db, version_id, 0, make_patch(data, base))
        self._db.execute(
            "UPDATE versions SET base_id = ?, base_length = ? WHERE version_id = ?",
            (self.version_id, len(base), version_id),
        )

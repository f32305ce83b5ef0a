"""Noting the Git checkout that each Session ran in, once, while its folder is still there."""

import sqlite3
from functools import cache

from ...sources.checkouts import find_checkout
from ..settle.projects import assign_projects
from ..storage.catalog import UNCONFIRMED, tombstone
from .writer import Writer

_NOT_NOTED = "FROM _sessions s WHERE checkout_remote IS NULL AND working_directory IS NOT NULL"


def has_checkouts_to_note(db: sqlite3.Connection) -> bool:
    return db.execute(f"SELECT 1 {_NOT_NOTED}").fetchone() is not None


def note_checkouts(writer: Writer) -> None:
    """The archive keeps them too, for an index that is made again after the folder has gone.

    The disk is read only for a Session whose trace is on it: an index or archive from elsewhere can name any folder.
    """
    db, on_disk = writer.begin().flushed(), cache(find_checkout)
    archive = writer.archive.db if writer.archive else None
    sessions = db.execute(
        f"""SELECT session_id, runtime, native_id, working_directory, EXISTS (
                SELECT 1 FROM _parts JOIN _files USING (source_id) WHERE session_id = s.session_id AND stamp != ?)
            {_NOT_NOTED}""",
        (UNCONFIRMED,),
    )
    is_any_found = False
    for session_id, runtime, native_id, folder, is_here in sessions.fetchall():
        name = tombstone(runtime, native_id)
        found = (
            archive
            and archive.execute("SELECT root, remote FROM checkouts WHERE session = ?", (name,)).fetchone()
        )
        if not found and is_here and (found := on_disk(folder)) and archive and writer.settings.archive:
            archive.execute("INSERT INTO checkouts VALUES (?, ?, ?)", (name, *found))
        root, remote = found or (None, None)
        db.execute(
            "UPDATE _sessions SET checkout_root = ?, checkout_remote = ? WHERE session_id = ?",
            (root, remote or "", session_id),
        )
        is_any_found |= root is not None
    if is_any_found:
        assign_projects(db)
    writer.commit()

"""What depends on more than one Source. It follows from the stored rows alone, never from their order of arrival."""

import sqlite3

from ..storage.derived import DerivedRows
from ..storage.sql import IDS, column, id_list
from .likeness import match_tellings
from .ownership import settle_ownership
from .projects import keeping_projects
from .sessions import describe, link, summarise
from .twins import merge_twins


def settle(db: sqlite3.Connection, touched: set[int], derived: DerivedRows) -> set[int]:
    """Returns the touched Sessions, and the relatives that were settled with them."""
    match_tellings(db, touched, derived)
    with keeping_projects(db, id_list(touched)):
        return _settle_sessions(db, touched, derived)


def _settle_sessions(db: sqlite3.Connection, touched: set[int], derived: DerivedRows) -> set[int]:
    ids = id_list(touched)
    folders = f"SELECT session_id, working_directory FROM _sessions WHERE session_id IN {IDS} AND items"
    folders_before = set(db.execute(folders, (ids,)))
    for session_id in touched:
        describe(db, session_id)
    for session_id, _ in folders_before - set(db.execute(folders, (ids,))):
        # Its relative paths now name other files.
        derived.withdraw(column(db, "SELECT item_id FROM _items WHERE session_id = ?", session_id))
    tangled = f"""
        SELECT session_id FROM _sessions s WHERE session_id IN {IDS}
        AND (merged OR (SELECT count(*) > 1 OR max(reordered) FROM _parts WHERE session_id = s.session_id))"""
    for session_id in column(db, tangled, ids):
        merge_twins(db, session_id, derived)
    relatives = settle_ownership(db, touched, derived)
    for session_id, replayed_from in relatives.items():
        describe(db, session_id, replayed_from)
    changed = touched | relatives.keys()
    link(db, changed)
    summarise(db, changed)
    return changed

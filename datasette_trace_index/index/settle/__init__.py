"""What depends on more than one Source. It follows from the stored rows alone, never from their order of arrival."""

import sqlite3

from ..storage.listings import Listings
from ..storage.sql import IDS, column, id_list
from .ownership import settle_ownership
from .projects import assign_projects
from .sessions import describe, link, summarise
from .twins import merge_twins


def settle(db: sqlite3.Connection, touched: set[int], listings: Listings) -> None:
    for session_id in touched:
        describe(db, session_id)
    ids = id_list(touched)
    tangled = f"""
        SELECT session_id FROM _sessions s WHERE session_id IN {IDS}
        AND (merged OR (SELECT count(*) > 1 OR max(reordered) FROM _parts WHERE session_id = s.session_id))"""
    for session_id in column(db, tangled, ids):
        merge_twins(db, session_id, listings)
    relatives = settle_ownership(db, touched, listings)
    for session_id, replayed_from in relatives.items():
        describe(db, session_id, replayed_from)
    changed = touched | relatives.keys()
    link(db, changed)
    summarise(db, changed)
    assign_projects(db)

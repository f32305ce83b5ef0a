"""The Sessions and Sources that go with a selection of Sessions."""

import sqlite3
from collections.abc import Iterable

from .sql import IDS, column, id_list


def with_subagents(db: sqlite3.Connection, session_ids: Iterable[int]) -> list[int]:
    sql = """WITH RECURSIVE family (session_id) AS (
                 SELECT value FROM json_each(?)
                 UNION SELECT s.session_id FROM _sessions s JOIN family ON s.parent_id = family.session_id)
             SELECT session_id FROM family ORDER BY 1"""
    return column(db, sql, id_list(session_ids))


def holders_of_copies(db: sqlite3.Connection, session_ids: list[int]) -> list[int]:
    """Other Sessions that hold copies of some of these Sessions' history."""
    sql = f"""SELECT session_id FROM _sessions WHERE session_id NOT IN {IDS}
              AND family IN (SELECT family FROM _sessions WHERE session_id IN {IDS}) ORDER BY 1"""
    return column(db, sql, id_list(session_ids), id_list(session_ids))


def sharing_files(db: sqlite3.Connection, session_ids: list[int]) -> list[int]:
    """Other Sessions that these Sessions' Sources hold, and that would go with them."""
    sql = f"""SELECT DISTINCT session_id FROM _parts WHERE session_id NOT IN {IDS}
              AND source_id IN (SELECT source_id FROM _parts WHERE session_id IN {IDS}) ORDER BY 1"""
    return column(db, sql, id_list(session_ids), id_list(session_ids))


def lineages_of(db: sqlite3.Connection, session_ids: list[int]) -> set[int]:
    """The archive's names for these Sessions' Sources."""
    sql = f"SELECT lineage FROM _parts JOIN _sources USING (source_id) WHERE session_id IN {IDS}"
    return set(column(db, sql, id_list(session_ids)))

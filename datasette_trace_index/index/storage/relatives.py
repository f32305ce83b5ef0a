"""The Sessions and Sources that go with a selection of Sessions."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from .sql import IDS, column, id_list


def with_subagents(db: sqlite3.Connection, session_ids: Iterable[int]) -> list[int]:
    sql = """WITH RECURSIVE family (session_id) AS (
                 SELECT value FROM json_each(?)
                 UNION SELECT s.session_id FROM _sessions s JOIN family ON s.parent_id = family.session_id)
             SELECT session_id FROM family ORDER BY 1"""
    return column(db, sql, id_list(session_ids))


def with_parents(db: sqlite3.Connection, session_ids: Iterable[int]) -> list[int]:
    sql = """WITH RECURSIVE line (session_id) AS (
                 SELECT value FROM json_each(?)
                 UNION SELECT parent_id FROM _sessions JOIN line USING (session_id) WHERE parent_id IS NOT NULL)
             SELECT session_id FROM line"""
    return column(db, sql, id_list(session_ids))


def holders_of_copies(db: sqlite3.Connection, session_ids: list[int]) -> list[int]:
    """Other Sessions that hold some of these Sessions' words: relatives by a fork, and a subagent's parent."""
    sql = """WITH chosen AS (SELECT * FROM _sessions WHERE session_id IN (SELECT value FROM json_each(?)))
             SELECT session_id FROM _sessions WHERE session_id NOT IN (SELECT session_id FROM chosen)
             AND (family IN (SELECT family FROM chosen) OR session_id IN (SELECT parent_id FROM chosen)) ORDER BY 1"""
    return column(db, sql, id_list(session_ids))


def sharing_files(db: sqlite3.Connection, session_ids: list[int]) -> list[int]:
    """Other Sessions that these Sessions' Sources hold, and that would go with them."""
    sql = f"""SELECT DISTINCT session_id FROM _parts WHERE session_id NOT IN {IDS}
              AND source_id IN (SELECT source_id FROM _parts WHERE session_id IN {IDS}) ORDER BY 1"""
    return column(db, sql, id_list(session_ids), id_list(session_ids))


class Archived(NamedTuple):
    """How the archive knows some Sessions' Sources. A version that another Source overwrote has only the name."""

    keys: set[int]
    names: set[tuple[str, str]]  # Runtime and native id


def archived_as(db: sqlite3.Connection, session_ids: list[int]) -> Archived:
    ids = id_list(session_ids)
    keys = f"SELECT archive_key FROM _parts JOIN _sources USING (source_id) WHERE session_id IN {IDS}"
    names = f"SELECT runtime, native_id FROM _sessions WHERE session_id IN {IDS}"
    return Archived(set(column(db, keys, ids)), set(db.execute(names, (ids,))))

"""All that a draft holds of one Session, with what the relations do not show."""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...model.edits import Edit
from ...model.objects import Item
from ..reading.items import session_items
from ..storage.sql import dicts
from ..storage.stored_edits import unpack_edits

Row = dict[str, Any]


class WholeItem(NamedTuple):
    item: Item
    peer: str | None  # the native id of the Session that it names
    edits: list[Edit]


class WholeSession(NamedTuple):
    runtime: str
    description: Row
    items: list[WholeItem]
    loops: dict[int, Row]  # by id, in order; of those that it inherited, only one that it went on with
    calls: list[Row]


def whole_sessions(draft: sqlite3.Connection) -> Iterator[WholeSession]:
    for row in dicts(
        draft,
        """SELECT session_id, runtime, native_id, created_at, last_active_at, name, working_directory, project_root,
               git_branch, coalesce(repository, repository_key) AS repository, housekeeping,
               forked_native_id AS forked_from, parent_native_id AS delegated_from FROM _sessions""",
    ):
        runtime, session_id = row.pop("runtime"), row.pop("session_id")
        yield WholeSession(
            runtime, row, _items(draft, session_id), _loops(draft, session_id), _calls(draft, session_id)
        )


def _items(draft: sqlite3.Connection, session_id: int) -> list[WholeItem]:
    stored = draft.execute(
        "SELECT peer, edits, iif(edits ISNULL, '', value) FROM _items WHERE session_id = ? ORDER BY position",
        (session_id,),
    )
    return [
        WholeItem(item, peer, unpack_edits(edits, value))
        for item, (peer, edits, value) in zip(session_items(draft, session_id), stored, strict=True)
    ]


def _loops(draft: sqlite3.Connection, session_id: int) -> dict[int, Row]:
    """An inherited one has the time that its owner gives it, which a fork may not have copied exactly."""
    owners_time = """SELECT min(started_at) FROM _loops WHERE native_id = l.native_id AND NOT inherited AND session_id IN (
        SELECT o.session_id FROM _sessions s JOIN _sessions o USING (family) WHERE s.session_id = l.session_id)"""
    sql = f"""SELECT loop_id, native_id, ifnull(iif(inherited, ({owners_time}), NULL), started_at) AS started_at,
                 inherited, end_record_id NOTNULL AS has_ended, outcome, model, effort, context_window, git_branch
             FROM _loops l WHERE session_id = ? AND (NOT inherited
                 OR EXISTS (SELECT 1 FROM _items WHERE loop_id = l.loop_id AND NOT inherited)
                 OR EXISTS (SELECT 1 FROM _calls WHERE loop_id = l.loop_id)) ORDER BY position"""
    return {row.pop("loop_id"): row for row in dicts(draft, sql, session_id)}


def _calls(draft: sqlite3.Connection, session_id: int) -> list[Row]:
    sql = """SELECT loop_id, (SELECT item_id FROM _items WHERE source_id = c.source_id AND ref = c.item_ref) AS item_id,
                 occurred_at, is_lower_bound, is_rollup, model, provider, tier, git_branch, cost_usd,
                 input, cached, cache_write, cache_write_1h, output, reasoning
             FROM _calls c WHERE session_id = ? ORDER BY occurred_at, key"""
    return dicts(draft, sql, session_id)

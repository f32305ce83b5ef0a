"""A Session's row: its description, its links to other Sessions, and its own figures."""

import re
import sqlite3
from collections.abc import Iterator
from typing import Any

from ...model.model_names import model_key
from ...shell.programs import exit_1_is_an_answer
from ..storage.origins import BY_PRECEDENCE, IS_OURS, Standing
from ..storage.relations import IS_REQUEST_OR_STEERING
from ..storage.search_text import TERMINAL_ESCAPE
from ..storage.sql import IDS, column, dicts, id_list, question_marks
from ..storage.stored_calls import decode_call
from ..storage.usage import add_up_usage

# A Session's Sources, the one that tells it best first.
PARTS_IN_ORDER = """
    FROM _parts p JOIN _sources USING (source_id) WHERE session_id = ?
    ORDER BY standing, coalesce(second_hand, 0),
        (SELECT occurred_at FROM _records WHERE record_id = identity_record_id AND continues_at IS NOT NULL),
        created_at IS NULL, created_at, items DESC, length DESC, digest
"""
_DESCRIBED = ("identity_record_id", "name", "working_directory", "project_root", "git_branch", "repository")
_LINKS = ("forked_native_id", "forked_record_id", "parent_native_id", "parent_record_id")
_SHOWN = "session_id = s.session_id AND twin_of IS NULL"
_NAME_LENGTH = 100
_NOISE = re.compile(r"^[#>*\s]+|[\x00-\x1f\x7f]", re.MULTILINE)

_Part = dict[str, Any]


def describe(db: sqlite3.Connection, session_id: int, replayed_from: tuple[str, int] | None = None) -> None:
    """Take each member from the first Source that has it. Only those of the best standing describe the Session,
    and no received one links a Session of ours to another."""
    parts = dicts(db, f"SELECT p.*, standing {PARTS_IN_ORDER}", session_id)
    if not parts:
        return
    best = _of_best_standing(parts)
    linking = best if best[0]["standing"] == Standing.OWN else parts
    row = {
        "created_at": min(_stated(best, "created_at"), default=None),
        "last_active_at": max(_stated(parts, "last_active_at"), default=None),
        "housekeeping": any(_stated(best, "housekeeping")),
        **{name: next(_stated(best, name), None) for name in _DESCRIBED},
        **{name: next(_stated(linking, name), None) for name in _LINKS},
    }
    if row["forked_native_id"] is None and replayed_from:
        row["forked_native_id"], row["forked_record_id"] = replayed_from
    db.execute(
        f"UPDATE _sessions SET ({', '.join(row)}) = ({question_marks(len(row))}) WHERE session_id = ?",
        (*row.values(), session_id),
    )
    db.execute(
        f"""UPDATE _sessions SET origin = (SELECT origin FROM _parts JOIN _sources USING (source_id)
                WHERE session_id = ?1 ORDER BY {BY_PRECEDENCE}) WHERE session_id = ?1""",
        (session_id,),
    )


def _of_best_standing(parts: list[_Part]) -> list[_Part]:
    return [part for part in parts if part["standing"] == parts[0]["standing"]]


def _stated(parts: list[_Part], name: str) -> Iterator[Any]:
    return (part[name] for part in parts if part[name] is not None)


def link(db: sqlite3.Connection, changed: set[int]) -> None:
    """Resolve parents and forks in both directions, and drop Sessions that no Source supports."""
    ids = id_list(changed)
    _adopt(db, ids)
    affected = changed.union(
        *(
            column(
                db,
                f"SELECT r.session_id FROM _sessions s JOIN _sessions r ON r.{name} = s.native_id"
                f" WHERE s.session_id IN {IDS}",
                ids,
            )
            for name in ("parent_native_id", "forked_native_id")
        )
    )
    db.execute(
        f"DELETE FROM _sessions WHERE session_id IN {IDS}"
        " AND NOT EXISTS (SELECT 1 FROM _parts WHERE session_id = _sessions.session_id)",
        (ids,),
    )
    resolved = "(SELECT session_id FROM _sessions o WHERE o.runtime = s.runtime AND o.native_id = s.{})"
    db.execute(
        f"UPDATE _sessions AS s SET parent_id = {resolved.format('parent_native_id')},"
        f" forked_id = {resolved.format('forked_native_id')} WHERE session_id IN {IDS}",
        (id_list(affected),),
    )


def _adopt(db: sqlite3.Connection, ids: str) -> None:
    """Where only the parent says that a Session is its subagent, the first request was the parent's task.

    A received parent's word does not hold for a Session of ours, which would be forgotten or published with it.
    """
    for session_id, native_id in db.execute(
        f"SELECT session_id, native_id FROM _sessions WHERE adopted AND session_id IN {IDS}", (ids,)
    ).fetchall():
        db.execute("UPDATE _sessions SET adopted = 0 WHERE session_id = ?", (session_id,))
        db.execute(
            "UPDATE _items SET role = 'human.request', peer = NULL"
            " WHERE session_id = ? AND role = 'agent.delegation' AND peer = ?",
            (session_id, native_id),
        )
    adoptions = db.execute(
        f"""SELECT s.session_id, s.native_id, min(parent.native_id), spawn.record_id
            FROM _sessions s
            JOIN _spawns spawn ON spawn.child_native_id = s.native_id
            JOIN _sessions parent ON parent.session_id = spawn.session_id
            WHERE s.session_id IN {IDS} AND s.parent_native_id IS NULL
              AND parent.runtime = s.runtime AND parent.session_id != s.session_id
              AND NOT ((SELECT standing FROM _sources WHERE source_id = spawn.source_id) AND {IS_OURS})
            GROUP BY s.session_id""",
        (ids,),
    )
    for session_id, native_id, parent, record_id in adoptions.fetchall():
        db.execute(
            "UPDATE _sessions SET adopted = 1, parent_native_id = ?, parent_record_id = ? WHERE session_id = ?",
            (parent, record_id, session_id),
        )
        db.execute(
            "UPDATE _items SET role = 'agent.delegation', peer = ? WHERE item_id = (SELECT item_id FROM _items"
            " WHERE session_id = ? AND role = 'human.request' AND twin_of IS NULL ORDER BY position LIMIT 1)",
            (native_id, session_id),
        )


def summarise(db: sqlite3.Connection, changed: set[int], *, keep_benign: bool = False) -> None:
    """`keep_benign` is for a snapshot, whose commands may be redacted or left out."""
    ids = id_list(changed)
    if not keep_benign:
        _mark_benign_exits(db, ids)
    _key_models(db, ids)
    add_up_usage(db, ids)
    db.execute(
        f"""UPDATE _sessions AS s SET
            (items, requests, failures) = (
                SELECT count(*), total(role = 'human.request' AND NOT inherited),
                       total(failed AND NOT benign AND NOT inherited)
                FROM _items WHERE {_SHOWN}),
            -- A fork whose ancestor is absent owns what it replays, and so began when that did.
            created_at = coalesce((
                SELECT min(started_at) FROM _loops
                WHERE {_SHOWN} AND NOT inherited AND started_at < s.created_at), created_at),
            loops = (SELECT count(*) FROM _loops WHERE {_SHOWN}),
            outcome = (SELECT outcome FROM _loops WHERE {_SHOWN} ORDER BY position DESC LIMIT 1),
            model = (SELECT model FROM _loops WHERE {_SHOWN} AND model IS NOT NULL ORDER BY position DESC LIMIT 1),
            (input, cached, output, cost_usd, unpriced_calls) = (
                SELECT iif(count(input), total(input), NULL), iif(count(cached), total(cached), NULL),
                       iif(count(*), total(output), NULL), sum(cost_usd), total(unpriced_calls)
                FROM _usage WHERE session_id = s.session_id)
            WHERE session_id IN {IDS}""",
        (ids,),
    )
    _name_by_requests(db, ids)


def title_of(db: sqlite3.Connection, session_id: int) -> str | None:
    """The name that its Runtime gave it."""
    parts = dicts(db, f"SELECT name, standing {PARTS_IN_ORDER}", session_id)
    return next(_stated(_of_best_standing(parts), "name"), None)


def name_by_traces(db: sqlite3.Connection, session_id: int) -> None:
    """Give it back the name that it has when the user gave it none."""
    db.execute("UPDATE _sessions SET name = ? WHERE session_id = ?", (title_of(db, session_id), session_id))
    _name_by_requests(db, id_list([session_id]))


def _name_by_requests(db: sqlite3.Connection, ids: str) -> None:
    opening = f"""(
        SELECT substr(CAST(text AS BLOB), 1, 2000) FROM _items i JOIN _blobs USING (blob_id)
        WHERE {_SHOWN} AND {IS_REQUEST_OR_STEERING} AND {{}} AND full_bytes > 0 ORDER BY position LIMIT 1)"""
    unnamed = db.execute(
        f"""SELECT session_id, coalesce({opening.format("NOT inherited")}, {opening.format("inherited")}), requests
            FROM _sessions s WHERE name IS NULL AND session_id IN {IDS} AND EXISTS (
                SELECT 1 FROM _parts JOIN _sources USING (source_id)
                WHERE session_id = s.session_id AND standing != {Standing.NUMBERS:d})""",
        (ids,),
    )
    db.executemany(
        "UPDATE _sessions SET name = ? WHERE session_id = ?",
        [
            (name_from((text or b"").decode(errors="ignore")) or "(a request with no text)", session_id)
            for session_id, text, requests in unnamed.fetchall()
            if text or requests
        ],
    )


def _mark_benign_exits(db: sqlite3.Connection, ids: str) -> None:
    outputs = db.execute(
        f"""SELECT o.item_id, o.benign, iif(o.exit_code = 1, c.value, NULL)
            FROM _items o LEFT JOIN _items c ON c.item_id = o.call_item_id AND c.role = 'agent.tool_call.shell'
            WHERE o.session_id IN {IDS} AND (o.exit_code = 1 OR o.benign)
              AND (SELECT standing FROM _sources WHERE source_id = o.source_id) != {Standing.NUMBERS:d}""",
        (ids,),
    )
    wrong = [
        item_id
        for item_id, benign, call in outputs
        if benign != bool(call and exit_1_is_an_answer(decode_call(call).shell_fragments))
    ]
    db.execute(f"UPDATE _items SET benign = NOT benign WHERE item_id IN {IDS}", (id_list(wrong),))


def _key_models(db: sqlite3.Connection, ids: str) -> None:
    calls = db.execute(
        f"SELECT model, call_id FROM _calls WHERE session_id IN {IDS} AND model_key IS NULL AND model IS NOT NULL",
        (ids,),
    )
    db.executemany(
        "UPDATE _calls SET model_key = ? WHERE call_id = ?",
        [(model_key(model), call_id) for model, call_id in calls],
    )


def name_from(request: str) -> str:
    """The opening words of a request, on one line and cut between words."""
    words = " ".join(_NOISE.sub(" ", TERMINAL_ESCAPE.sub("", request)).split())
    if len(words) <= _NAME_LENGTH:
        return words
    cut = words[:_NAME_LENGTH]
    space = cut.rfind(" ", _NAME_LENGTH // 2)
    return (cut[:space] if space > 0 else cut) + "…"

"""Copying a selection's rows into a draft, without their texts, tool calls or fingerprints."""

import sqlite3
from itertools import chain

import msgspec

from ..reading.published import note_left_out
from ..settle.sessions import title_of
from ..storage.sql import IDS, Table, column, id_list, scalar
from .columns import COPIED_TABLES
from .selection import Selection, unowned

_ROWS_AT_ONCE = 4096


def copy_rows(index: sqlite3.Connection, draft: sqlite3.Connection, selection: Selection) -> int:
    """Returns how many inherited Items were left out."""
    copier = _Copier(index, draft, selection)
    ids = id_list(selection.session_ids)
    copier.copy("_sessions", f"session_id IN {IDS}", ids)
    copier.copy("_parts", f"session_id IN {IDS}", ids)
    for source_id in column(draft, "SELECT DISTINCT source_id FROM _parts ORDER BY 1"):
        copier.copy_source(source_id)
    if selection.with_marks:
        copier.copy("_marks", f"session_id IN {IDS}", ids)
    copier.close_gaps()
    copier.note_gaps()
    return len(copier.unowned_items)


class _Copier:
    def __init__(self, index: sqlite3.Connection, draft: sqlite3.Connection, selection: Selection) -> None:
        self.index, self.draft, self.selection = index, draft, selection
        self.sessions = set(selection.session_ids)
        self.unowned_items = unowned(index, "_items", "item_id", selection.session_ids)
        self.unowned_loops = unowned(index, "_loops", "loop_id", selection.session_ids)
        self.with_gaps: set[int] = set()  # Sessions
        sql = f"SELECT item_id FROM _items WHERE loop_id IN {IDS} OR loop_id IS NULL AND session_id = ?"
        others = selection.other_loop_ids
        self.other_items = set(
            column(index, sql, id_list(others), selection.session_ids[0]) if others else ()
        )

    def copy(self, table: str, where: str, *parameters: object) -> None:
        columns = COPIED_TABLES[table]
        values = columns.stand_ins | {name: name for name in columns.copied}
        target = Table(f"INSERT OR FAIL INTO {table}", *values)
        cursor = self.index.execute(
            f"SELECT {', '.join(values.values())} FROM {table} WHERE {where}", parameters
        )
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            target.insert(self.draft, list(chain.from_iterable(rows)))

    def copy_source(self, source_id: int) -> None:
        self.copy("_sources", "source_id = ?", source_id)
        shown, private, summaries = self._copy_items(source_id)
        sessions = column(self.draft, "SELECT session_id FROM _parts WHERE source_id = ?", source_id)
        own = f"session_id IN {IDS} AND +source_id = ? AND twin_of IS NULL"
        own += f" AND NOT inherited AND coalesce(loop_id, 0) NOT IN {IDS}"
        self.copy("_calls", own, id_list(sessions), source_id, id_list(self.selection.other_loop_ids))
        self._copy_loops(source_id)
        is_whole = not private and len(sessions) == scalar(
            self.index, "SELECT count(*) FROM _parts WHERE source_id = ?", source_id
        )
        if is_whole:
            self.copy("_records", "source_id = ?", source_id)
        else:
            cited = shown | self._boundaries(source_id, sessions)
            self.copy("_records", f"record_id IN {IDS} AND +source_id = ?", id_list(cited), source_id)
        # Where a Source is not whole, a Record with no Item, or a compaction, may repeat what was left out.
        self.draft.execute(
            f"""INSERT OR FAIL INTO candidates SELECT record_id, ? OR record_id IN {IDS}, record_id IN {IDS}
                FROM _records WHERE source_id = ? AND record_id NOT IN {IDS}""",
            (is_whole, id_list(shown - summaries), id_list(shown), source_id, id_list(private)),
        )

    def _copy_items(self, source_id: int) -> tuple[set[int], set[int], set[int]]:
        """The witnesses of the Items that go out, of those that do not, and of compaction summaries."""
        kept, omitted = [], self.selection.omitted_roles
        shown, private, summaries = set[int](), set[int](), set[int]()
        for item_id, session_id, role, twin_of, record_id, record_ids in self.index.execute(
            "SELECT item_id, session_id, role, twin_of, record_id, record_ids FROM _items WHERE source_id = ?",
            (source_id,),
        ):
            witnesses = msgspec.json.decode(record_ids) if record_ids else (record_id,)
            shown_id = twin_of or item_id
            is_selected = (
                session_id in self.sessions
                and shown_id not in self.unowned_items
                and shown_id not in self.other_items
            )
            # An output stays without its text, for the outcome of its call.
            is_kept = is_selected and (
                role not in omitted or (role == "tool.output" and "agent.tool_call" not in omitted)
            )
            if is_kept:
                shown.update(witnesses)
            else:
                self.with_gaps.add(session_id)
            if not is_selected or role in omitted:
                private.update(witnesses)
            if role == "runtime.compaction_summary":
                summaries.update(witnesses)
            if is_kept and twin_of is None:
                kept.append(item_id)
        self.copy("_items", f"item_id IN {IDS}", id_list(kept))
        return shown, private, summaries

    def _copy_loops(self, source_id: int) -> None:
        """A fork can go on inside an inherited Loop, which then stays."""
        in_use = """SELECT 1 FROM _items WHERE loop_id = ?1 AND twin_of IS NULL AND NOT inherited
                    UNION ALL SELECT 1 FROM _calls WHERE loop_id = ?1 AND twin_of IS NULL AND NOT inherited"""
        holds = "SELECT item_id FROM _items WHERE loop_id = ? AND twin_of IS NULL"
        kept = [
            loop_id
            for loop_id, session_id in self.index.execute(
                "SELECT loop_id, session_id FROM _loops WHERE source_id = ? AND twin_of IS NULL", (source_id,)
            ).fetchall()
            if session_id in self.sessions
            and loop_id not in self.selection.other_loop_ids
            and (
                loop_id not in self.unowned_loops
                or scalar(self.index, in_use, loop_id)
                or not self.unowned_items.issuperset(column(self.index, holds, loop_id))
            )
        ]
        self.copy("_loops", f"loop_id IN {IDS}", id_list(kept))

    def _boundaries(self, source_id: int, sessions: list[int]) -> set[int]:
        """The Records that Sessions, Loops and model calls cite."""
        of_sessions = f"session_id IN {IDS}", id_list(sessions)
        rows = (
            self.draft.execute(f"SELECT {columns} WHERE {where}", (parameter,))
            for columns, (where, parameter) in (
                ("identity_record_id, forked_record_id, parent_record_id FROM _sessions", of_sessions),
                ("identity_record_id FROM _parts", of_sessions),
                ("record_id FROM _calls", of_sessions),
                ("start_record_id, end_record_id FROM _loops", ("source_id = ?", source_id)),
            )
        )
        return {record_id for cursor in rows for row in cursor for record_id in row if record_id}

    def close_gaps(self) -> None:
        """No link may lead to a row that was left out, and no position is skipped."""
        draft = self.draft
        for link in ("parent_id", "forked_id"):
            draft.execute(
                f"UPDATE _sessions SET {link} = NULL WHERE {link} NOT IN (SELECT session_id FROM _sessions)"
            )
        draft.execute(
            "DELETE FROM _marks WHERE item_id NOTNULL AND item_id NOT IN (SELECT item_id FROM _items)"
        )
        self._forget_names()
        self._settle_adoptions()
        gaps = id_list(self.with_gaps & self.sessions)
        draft.execute(
            f"""UPDATE _items SET call_item_id = NULL WHERE session_id IN {IDS} AND call_item_id IS NOT NULL
                AND call_item_id NOT IN (SELECT item_id FROM _items)""",
            (gaps,),
        )
        for table, key, position, within in (
            ("_items", "item_id", "position", "session_id"),
            ("_items", "item_id", "loop_position", "loop_id"),
            ("_loops", "loop_id", "position", "session_id"),
        ):
            draft.execute(
                f"""UPDATE {table} SET {position} = ranked.place FROM (
                        SELECT {key} AS id, row_number() OVER (PARTITION BY {within} ORDER BY {position}) - 1 AS place
                        FROM {table} WHERE session_id IN {IDS} AND {within} IS NOT NULL) ranked
                    WHERE {key} = ranked.id""",
                (gaps,),
            )

    def note_gaps(self) -> None:
        sql = "SELECT item_id FROM _items WHERE session_id = ? AND twin_of IS NULL"
        for session_id in self.with_gaps & self.sessions:
            every = set(column(self.index, sql, session_id))
            missing = every.difference(column(self.draft, sql, session_id))
            inherited = len(missing & self.unowned_items)
            reasons = {
                "inherited from a Session that is not included": inherited,
                "not chosen": len(missing) - inherited,
            }
            if why := " and ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count):
                note = f"This copy has {len(every) - len(missing):,} of the Session's {len(every):,} Items. Left out: {why}."
                note_left_out(self.draft, session_id, note)

    def _forget_names(self) -> None:
        """Only a title stays. A name cut from a request is cut again once that is redacted, and a fork's
        title and branch may be those of the history that it inherited. A user's name is a mark."""
        heirs = column(
            self.index,
            f"SELECT DISTINCT session_id FROM _items WHERE item_id IN {IDS}",
            id_list(self.unowned_items),
        )
        untitled = set(heirs)
        if self.selection.other_loop_ids:  # of which the title may tell
            untitled.add(self.selection.session_ids[0])
        for session_id in self.sessions:
            title = None if session_id in untitled else title_of(self.index, session_id)
            self.draft.execute("UPDATE _sessions SET name = ? WHERE session_id = ?", (title, session_id))
        for table in ("_sessions", "_loops", "_calls"):
            self.draft.execute(
                f"UPDATE {table} SET git_branch = NULL WHERE session_id IN {IDS}", (id_list(heirs),)
            )

    def _settle_adoptions(self) -> None:
        """Where only a parent says whose subagent a Session is, the Record that says so is the parent's."""
        absent = "parent_record_id NOT IN (SELECT record_id FROM _records)"
        self.draft.execute(
            f"UPDATE _sessions SET parent_native_id = NULL, parent_record_id = NULL WHERE parent_id IS NULL AND {absent}"
        )
        cited = column(self.draft, f"SELECT parent_record_id FROM _sessions WHERE {absent}")
        self.copy("_records", f"record_id IN {IDS}", id_list(cited))

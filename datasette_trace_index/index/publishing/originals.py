"""The unredacted texts, tool calls and Records behind a draft's rows, a few at a time.

What a selection leaves out of its Sources is given too, as a secret that is plain to see there may be
repeated, with nothing to show what it is, in what goes out.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

import msgspec
from msgspec import Struct

from ...adapters.facts import ItemFact
from ..proof.evidence import Evidence
from ..storage.sql import IDS, column, id_list
from .selection import Selection

_TABLES = """
    CREATE TEMP TABLE original_texts (
        blob_id INTEGER, item_id INTEGER, role TEXT, call_id INTEGER, question_id INTEGER, goes_out INTEGER,
        session_id INTEGER, PRIMARY KEY (blob_id, item_id)) WITHOUT ROWID;
    CREATE TEMP TABLE original_calls (
        item_id INTEGER PRIMARY KEY, role TEXT, goes_out INTEGER, session_id INTEGER, scripts BLOB);
    CREATE TEMP TABLE whole_texts (blob_id INTEGER PRIMARY KEY, text BLOB)"""
_HAS_CUT_SCRIPT = """EXISTS (
    SELECT 1 FROM json_each(i.value, '$.shell_fragments') f
    WHERE length(CAST(json_extract(f.value, '$.text.value') AS BLOB)) < json_extract(f.value, '$.text.full_bytes'))"""
_VALUES = "SELECT item_id, CAST(value AS BLOB) FROM _items WHERE item_id"
_ROWS_AT_ONCE = 200


class Text(Struct, gc=False, array_like=True):
    """A whole text, with what tells a reader how to take it."""

    content: bytes
    blob_id: int
    role: str
    call: bytes | None  # the value of the tool call that printed it
    question: bytes | None  # the agent's message that it answers
    item_ids: list[int]  # those that go out with it
    session_ids: list[int]
    detect: bool = True  # False once a search has shown that known values are all that it holds


class Call(Struct, gc=False, array_like=True):
    content: bytes  # its value
    item_id: int
    role: str
    goes_out: bool
    session_id: int
    scripts: bytes | None  # as JSON, where the value holds only their start
    edits: str | None  # packed with the value
    detect: bool = True


class Record(Struct, gc=False, array_like=True):
    content: bytes
    record_id: int
    session_ids: list[int]  # of its Source
    may_ship: bool = False  # all that it holds is selected
    has_item: bool = False


class Originals:
    """Without `evidence`, no whole text and no Record is to be had."""

    def __init__(
        self,
        index: sqlite3.Connection,
        draft: sqlite3.Connection,
        evidence: Evidence | None,
        selection: Selection,
    ) -> None:
        self._index, self._draft, self._evidence = index, draft, evidence
        self._source_ids = [] if selection.numbers_only else column(draft, "SELECT source_id FROM _sources")
        self._omitted_roles = selection.omitted_roles

    def gather(self) -> list[int]:
        """Note each text and call. Returns the Items that lose theirs, as it is cut and its whole is gone."""
        for statement in _TABLES.split(";"):
            self._draft.execute(statement)
        sessions = f"SELECT DISTINCT session_id FROM _parts WHERE source_id IN {IDS}"
        for session_id in column(self._index, sessions, id_list(self._source_ids)):
            self._gather_session(session_id)
        return self._recover_texts() + self._recover_scripts()

    def _gather_session(self, session_id: int) -> None:
        copied = set(column(self._draft, "SELECT item_id FROM _items WHERE session_id = ?", session_id))
        texts, calls = [], []
        last_words: int | None = None
        for item_id, role, blob_id, call_id in self._index.execute(
            "SELECT item_id, role, blob_id, call_item_id FROM _items"
            " WHERE session_id = ? AND twin_of IS NULL ORDER BY position",
            (session_id,),
        ):
            goes_out = item_id in copied and role not in self._omitted_roles
            if role.startswith("agent.tool_call"):
                calls.append((item_id, role, goes_out, session_id))
            elif blob_id is not None:
                question_id = last_words if role.startswith("human.") else None
                texts.append((blob_id, item_id, role, call_id, question_id, goes_out, session_id))
                if role in ("agent.commentary", "agent.final_answer"):
                    last_words = blob_id
        self._draft.executemany("INSERT INTO original_texts VALUES (?, ?, ?, ?, ?, ?, ?)", texts)
        self._draft.executemany("INSERT INTO original_calls VALUES (?, ?, ?, ?, NULL)", calls)

    def _recover_texts(self) -> list[int]:
        missing: set[int] = set()
        for rows in self._chunks("SELECT DISTINCT blob_id FROM original_texts WHERE goes_out"):
            missing.update(
                self._lookup("SELECT blob_id, 1 FROM _blobs WHERE is_cut AND blob_id", chain(*rows))
            )
        holders = self._draft.execute(
            "SELECT source_id, item_id, t.blob_id FROM original_texts t JOIN _items USING (item_id)"
            f" WHERE t.blob_id IN {IDS} AND goes_out ORDER BY 1",
            (id_list(missing),),
        ).fetchall()
        for source_id, of_source in groupby(holders, key=lambda row: row[0]):
            blob_ids = {item_id: blob_id for _, item_id, blob_id in of_source if blob_id in missing}
            for item_id, whole in self._whole_items(source_id, list(blob_ids)).items():
                if whole.text is not None and blob_ids[item_id] in missing:
                    missing.remove(blob_ids[item_id])
                    self._draft.execute(
                        "INSERT INTO whole_texts VALUES (?, ?)", (blob_ids[item_id], whole.text.encode())
                    )
        # The cut may be inside a secret, whose start could then not be told.
        sql = f"UPDATE original_texts SET goes_out = 0 WHERE blob_id IN {IDS}"
        self._draft.execute(sql, (id_list(missing),))
        return [item_id for _, item_id, blob_id in holders if blob_id in missing]

    def _recover_scripts(self) -> list[int]:
        cut: dict[int, int] = {}
        for rows in self._chunks("SELECT item_id FROM original_calls WHERE goes_out AND role GLOB '*.shell'"):
            sql = f"SELECT item_id, source_id FROM _items i WHERE {_HAS_CUT_SCRIPT} AND item_id"
            cut |= self._lookup(sql, chain(*rows))
        lost = []
        for source_id, of_source in groupby(sorted(cut, key=cut.__getitem__), key=cut.__getitem__):
            item_ids = list(of_source)
            wholes = self._whole_items(source_id, item_ids)
            lost += [item_id for item_id in item_ids if item_id not in wholes]
            for item_id in item_ids:
                scripts = wholes[item_id].scripts if item_id in wholes else None
                self._draft.execute(
                    "UPDATE original_calls SET scripts = ? WHERE item_id = ?",
                    (msgspec.json.encode(scripts or []), item_id),
                )
        return lost

    def _whole_items(self, source_id: int, item_ids: list[int]) -> dict[int, ItemFact]:
        return self._evidence.whole_items(source_id, item_ids) if self._evidence and item_ids else {}

    def texts(self) -> Iterator[Text]:
        """A text that several Items share comes once for each different setting."""
        blobs = "SELECT blob_id, CAST(text AS BLOB) FROM _blobs WHERE blob_id"
        for rows in self._chunks(
            "SELECT t.*, text FROM original_texts t LEFT JOIN whole_texts USING (blob_id)"
        ):
            blob_ids, _, _, call_ids, question_ids, *_ = zip(*rows, strict=True)
            contents, questions = self._lookup(blobs, blob_ids), self._lookup(blobs, question_ids)
            calls = self._lookup(_VALUES, call_ids)
            texts: dict[object, Text] = {}
            for blob_id, item_id, role, call_id, question_id, goes_out, session_id, whole in rows:
                alike = blob_id, role, calls.get(call_id), questions.get(question_id)
                text = texts.setdefault(alike, Text(whole or contents[blob_id], *alike, [], []))
                text.session_ids.append(session_id)
                if goes_out:
                    text.item_ids.append(item_id)
            yield from texts.values()

    def calls(self) -> Iterator[Call]:
        for rows in self._chunks("SELECT * FROM original_calls"):
            item_ids = [item_id for item_id, *_ in rows]
            values = self._lookup(_VALUES, item_ids)
            edits = self._lookup("SELECT item_id, edits FROM _items WHERE item_id", item_ids)
            for item_id, role, goes_out, session_id, scripts in rows:
                yield Call(values[item_id], item_id, role, goes_out, session_id, scripts, edits[item_id])

    def records(self) -> Iterator[Record]:
        for source_id in self._source_ids:
            yield from self._read(source_id)

    def candidates(self) -> Iterator[Record]:
        """Each Record whose fingerprint goes out if it proves to hold no secret."""
        sql = "SELECT c.* FROM _records JOIN candidates c USING (record_id) WHERE source_id = ?"
        for source_id in self._source_ids:
            rows = {row[0]: row[1:] for row in self._draft.execute(sql, (source_id,))}
            for record in self._read(source_id, rows) if rows else ():
                record.may_ship, record.has_item = rows[record.record_id]
                yield record

    def _read(self, source_id: int, record_ids: Iterable[int] | None = None) -> Iterator[Record]:
        session_ids = column(self._index, "SELECT session_id FROM _parts WHERE source_id = ?", source_id)
        for record_id, raw in self._evidence.read_source(source_id, record_ids) if self._evidence else ():
            yield Record(raw, record_id, session_ids)

    def _chunks(self, sql: str) -> Iterator[list[Any]]:
        cursor = self._draft.execute(sql)
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            yield rows

    def _lookup(self, select: str, ids: Iterable[int]) -> dict[int, Any]:
        """From the index. `select` gives an id and a value, and ends in the column that holds the ids."""
        return dict(self._index.execute(f"{select} IN {IDS}", (id_list(ids),)))

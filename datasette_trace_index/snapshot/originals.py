"""The unredacted texts, tool calls and Records that a draft's rows stand for, a few at a time."""

import sqlite3
from collections.abc import Iterator
from itertools import groupby

import msgspec

from ..index.proof.evidence import Evidence
from ..index.storage.sql import IDS, column, id_list

# An id, and the bytes that it names.
Piece = tuple[int, bytes]

_BLOBS = "SELECT DISTINCT blob_id FROM _items WHERE blob_id IS NOT NULL ORDER BY 1"
_IS_CALL = "role IN ('agent.tool_call', 'agent.tool_call.shell')"
_HAS_CUT_SCRIPT = """EXISTS (
    SELECT 1 FROM json_each(i.value, '$.shell_fragments') f
    WHERE length(CAST(json_extract(f.value, '$.text.value') AS BLOB)) < json_extract(f.value, '$.text.full_bytes'))"""


class Originals:
    """Without `evidence`, no whole text and no Record is to be had."""

    def __init__(
        self, index: sqlite3.Connection, draft: sqlite3.Connection, evidence: Evidence | None
    ) -> None:
        self.index, self.draft, self.evidence = index, draft, evidence

    def recover_wholes(self) -> int:
        """Fetch the whole of each cut text and script. Returns how many Items lose theirs for want of it."""
        draft = self.draft
        draft.execute("CREATE TEMP TABLE whole_texts (blob_id INTEGER PRIMARY KEY, text BLOB)")
        draft.execute("CREATE TEMP TABLE whole_scripts (item_id INTEGER PRIMARY KEY, scripts BLOB)")
        cut = []
        for ids in self._ids(_BLOBS):
            cut += column(self.index, f"SELECT blob_id FROM _blobs WHERE blob_id IN {IDS} AND is_cut", ids)
        wanted = draft.execute(
            f"SELECT source_id, item_id, blob_id FROM _items WHERE blob_id IN {IDS}", (id_list(cut),)
        ).fetchall()
        for ids in self._ids("SELECT item_id FROM _items WHERE role = 'agent.tool_call.shell'"):
            sql = (
                f"SELECT source_id, item_id, NULL FROM _items i WHERE item_id IN {IDS} AND {_HAS_CUT_SCRIPT}"
            )
            wanted += map(tuple, self.index.execute(sql, (ids,)))
        missing = set(cut)
        for source_id, rows in groupby(sorted(wanted), key=lambda row: row[0]):
            needed = {
                item_id: blob_id for _, item_id, blob_id in rows if blob_id is None or blob_id in missing
            }
            missing -= self._recover(source_id, needed)
        lost = [item_id for _, item_id, blob_id in wanted if blob_id in missing]
        draft.execute(f"UPDATE _items SET blob_id = NULL WHERE item_id IN {IDS}", (id_list(lost),))
        lost += column(draft, "SELECT item_id FROM whole_scripts WHERE scripts = CAST('[]' AS BLOB)")
        draft.execute("INSERT OR IGNORE INTO _redacted SELECT value FROM json_each(?)", (id_list(lost),))
        # Listed apart, as `_items` changes while they are read.
        draft.execute(f"CREATE TEMP TABLE needed_blobs AS {_BLOBS}")
        draft.execute(f"CREATE TEMP TABLE needed_calls AS SELECT item_id FROM _items WHERE {_IS_CALL}")
        return len(lost)

    def _recover(self, source_id: int, blob_ids: dict[int, int | None]) -> set[int]:
        """Returns the Blobs that were found."""
        wholes = self.evidence.whole_items(source_id, blob_ids) if self.evidence and blob_ids else {}
        found = set()
        for item_id, blob_id in blob_ids.items():
            whole = wholes.get(item_id)
            if blob_id is None:
                scripts = msgspec.json.encode((whole and whole.scripts) or [])
                self.draft.execute("INSERT INTO whole_scripts VALUES (?, ?)", (item_id, scripts))
            elif whole and whole.text is not None:
                self.draft.execute(
                    "INSERT OR IGNORE INTO whole_texts VALUES (?, ?)", (blob_id, whole.text.encode())
                )
                found.add(blob_id)
        return found

    def texts(self) -> Iterator[Piece]:
        """Each Blob's whole text, once."""
        sql = f"SELECT blob_id, CAST(text AS BLOB) FROM _blobs WHERE blob_id IN {IDS} AND NOT is_cut"
        for ids in self._ids("SELECT blob_id FROM temp.needed_blobs"):
            yield from map(tuple, self.index.execute(sql, (ids,)))
        yield from self.draft.execute("SELECT blob_id, text FROM whole_texts")

    def calls(self) -> Iterator[tuple[int, bytes, bytes | None]]:
        """Each tool call's value, and its whole scripts where the value holds only their start."""
        sql = f"SELECT item_id, CAST(value AS BLOB) FROM _items WHERE item_id IN {IDS}"
        for ids in self._ids("SELECT item_id FROM temp.needed_calls"):
            wholes = dict(self.draft.execute(f"SELECT * FROM whole_scripts WHERE item_id IN {IDS}", (ids,)))
            for item_id, value in self.index.execute(sql, (ids,)):
                yield item_id, value, wholes.get(item_id)

    def records(self) -> Iterator[Piece]:
        """All of each Source, as a secret in what is left out may be repeated bare in what is not."""
        for source_id in column(self.draft, "SELECT source_id FROM _sources"):
            yield from self.evidence.read_source(source_id) if self.evidence else ()

    def candidates(self) -> Iterator[tuple[int, bytes, bool]]:
        """Each Record whose fingerprint may go out, and whether it is wholly selected."""
        sql = "SELECT record_id, may_ship FROM _records JOIN candidates USING (record_id) WHERE source_id = ?"
        for source_id in column(self.draft, "SELECT source_id FROM _sources"):
            may_ship = dict(self.draft.execute(sql, (source_id,)))
            for record_id, raw in self.evidence.read_source(source_id, may_ship) if self.evidence else ():
                yield record_id, raw, may_ship[record_id]

    def _ids(self, sql: str) -> Iterator[str]:
        cursor = self.draft.execute(sql)
        while rows := cursor.fetchmany(2000):
            yield id_list(row[0] for row in rows)

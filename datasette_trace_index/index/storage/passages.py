"""Passages, by which a Session is found from a vague memory: what each Loop said, what was done, and labels.

`_passage_search` holds their words' stems. It keeps no text, so a row is deleted by repeating what was
inserted, while its Items still say what they did.
"""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from .search_text import indexed
from .sql import IDS, chunked, column, id_list

TOKENIZER = "porter unicode61 remove_diacritics 2"
# An Item's share of a passage. What follows is seldom remembered, and is most often pasted; or, in a task
# for a subagent, the same instructions as in many others.
OPENING = "substr(CAST(text AS BLOB), 1, iif(role = 'agent.delegation', 1500, 8000))"
# A long Loop is several passages, so that one more Item never has much written again.
_MOST_ITEMS = 40
# Reasoning and subagents' reports name so many things in passing that they lead to the wrong Sessions.
_SAID = """('human.request', 'human.steering', 'agent.delegation', 'agent.commentary', 'agent.final_answer',
            'runtime.compaction_summary')"""
_MEMBERS = f"""
    SELECT session_id, loop_id, item_id FROM _items i
    WHERE session_id IN (SELECT session_id FROM _sessions WHERE session_id IN {IDS} AND NOT housekeeping)
      AND (role IN {_SAID}
           OR role = 'runtime.notice' AND (SELECT outcome FROM _loops WHERE loop_id = i.loop_id) = 'failed')
      AND blob_id IS NOT NULL AND twin_of IS NULL AND NOT inherited
    ORDER BY session_id, position"""
_DEEDS = f"""
    SELECT session_id, item_id, resolved_path, subject FROM _items
    LEFT JOIN _edits USING (item_id) LEFT JOIN _commits USING (item_id)
    WHERE session_id IN (SELECT session_id FROM _sessions WHERE session_id IN {IDS} AND NOT housekeeping)
      AND coalesce(resolved_path, subject) IS NOT NULL
    ORDER BY session_id, position"""
_HUMP = re.compile("(?<=[a-z])(?=[A-Z][a-z])")
_COLUMNS = "session_id, kind, item_ids, label"
_TEXTS = f"""SELECT {OPENING} FROM json_each(?) j CROSS JOIN _items ON item_id = j.value
             CROSS JOIN _blobs USING (blob_id) ORDER BY j.key"""

# As `_COLUMNS`.
Passage = tuple[int, str, str, str]


def create_passages(db: sqlite3.Connection) -> None:
    """Empty, and with no trace of words that were there before."""
    for statement in (
        "DROP TABLE IF EXISTS _passages",
        "DROP TABLE IF EXISTS _passage_search",
        """CREATE TABLE _passages (
            passage_id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL,
            kind TEXT NOT NULL,      -- 'said', 'did', or the kind of label
            item_ids TEXT NOT NULL,  -- JSON: the Items that said or did it, or the one that a label is on
            label TEXT NOT NULL      -- of 'did', a line for each Item
        )""",
        "CREATE INDEX _passages_by_session ON _passages (session_id)",
        f"CREATE VIRTUAL TABLE _passage_search USING fts5(said, label, content='', tokenize='{TOKENIZER}')",
    ):
        db.execute(statement)


def derive_passages(db: sqlite3.Connection, session_ids: Iterable[int]) -> None:
    """Call once Sessions are settled, or their labels changed. Only passages that differ are written."""
    for ids in map(id_list, chunked(sorted(session_ids), 200)):
        rows = db.execute(f"SELECT passage_id, {_COLUMNS} FROM _passages WHERE session_id IN {IDS}", (ids,))
        stored = {row[1:]: row[0] for row in rows}
        wanted = dict.fromkeys([*_said(db, ids), *_did(db, ids), *_labels(db, ids)])
        _remove(db, [passage_id for passage, passage_id in stored.items() if passage not in wanted])
        _add(db, [passage for passage in wanted if passage not in stored])


def withdraw_passages(db: sqlite3.Connection, item_ids: list[int]) -> list[int]:
    """Call before Items change or go. Returns the Sessions whose passages must then be derived again."""
    rows = db.execute(
        f"""SELECT passage_id, session_id FROM _passages
            WHERE session_id IN (SELECT session_id FROM _items WHERE item_id IN {IDS}
                                 AND (role IN {_SAID} OR role = 'runtime.notice'))
              AND EXISTS (SELECT 1 FROM json_each(item_ids) WHERE value IN {IDS})""",
        [id_list(item_ids)] * 2,
    ).fetchall()
    _remove(db, [passage_id for passage_id, _ in rows])
    return [session_id for _, session_id in rows]


def opening_text(opening: bytes) -> str:
    """Of `OPENING`, which can end inside a character."""
    return opening.decode(errors="ignore")


def _said(db: sqlite3.Connection, session_ids: str) -> Iterator[Passage]:
    for (session_id, _), rows in groupby(db.execute(_MEMBERS, (session_ids,)), itemgetter(0, 1)):
        for item_ids in chunked([item_id for *_, item_id in rows], _MOST_ITEMS):
            yield session_id, "said", id_list(item_ids), ""


def _did(db: sqlite3.Connection, session_ids: str) -> Iterator[Passage]:
    """The names of the files that a Session changed and the subjects of its commits, each by its first call."""
    for session_id, rows in groupby(db.execute(_DEEDS, (session_ids,)), itemgetter(0)):
        calls: dict[str, int] = {}
        for _, item_id, path, subject in rows:
            for deed in filter(None, (path and _file_name(path), subject)):
                calls.setdefault(deed.replace("\n", " "), item_id)
        for deeds in chunked(list(calls), _MOST_ITEMS):
            yield session_id, "did", id_list(map(calls.__getitem__, deeds)), "\n".join(deeds)


def _file_name(path: str) -> str:
    """With its words apart, if only capitals part them."""
    name = path.rpartition("/")[2]
    spaced = _HUMP.sub(" ", name.partition(".")[0])
    return name if name.startswith(spaced) else f"{name} ({spaced})"


def _labels(db: sqlite3.Connection, session_ids: str) -> Iterable[Passage]:
    """Text that is about a Session or an Item, and is no Item itself. Each kind is a kind of hit."""
    return db.execute(
        f"""SELECT session_id, 'title', '[]', name FROM _sessions
            WHERE session_id IN {IDS} AND name IS NOT NULL AND NOT housekeeping
            UNION ALL
            SELECT session_id, kind, '[' || ifnull(item_id, '') || ']', value FROM _marks
            WHERE session_id IN {IDS} AND (kind = 'note' OR kind = 'name' AND item_id IS NOT NULL)""",
        (session_ids, session_ids),
    )


def _add(db: sqlite3.Connection, passages: list[Passage]) -> None:
    sql = f"INSERT OR FAIL INTO _passages ({_COLUMNS}) VALUES (?, ?, ?, ?)"
    passage_ids = [db.execute(sql, passage).lastrowid for passage in passages]
    db.executemany(
        "INSERT INTO _passage_search (rowid, said, label) VALUES (?, ?, ?)",
        (
            (passage_id, *_words(db, passage))
            for passage_id, passage in zip(passage_ids, passages, strict=True)
        ),
    )


def _remove(db: sqlite3.Connection, passage_ids: list[int]) -> None:
    if not passage_ids:
        return
    chosen, ids = f"FROM _passages WHERE passage_id IN {IDS}", (id_list(passage_ids),)
    db.executemany(
        "INSERT INTO _passage_search (_passage_search, rowid, said, label) VALUES ('delete', ?, ?, ?)",
        (
            (row[0], *_words(db, row[1:]))
            for row in db.execute(f"SELECT passage_id, {_COLUMNS} {chosen}", ids)
        ),
    )
    db.execute(f"DELETE {chosen}", ids)


def _words(db: sqlite3.Connection, passage: Passage) -> tuple[bytes, bytes]:
    _, kind, item_ids, label = passage
    if kind != "said":
        return b"", indexed(label.encode())
    openings = (opening_text(text or b"").encode() for text in column(db, _TEXTS, item_ids))
    return b"\n".join(map(indexed, openings)), b""

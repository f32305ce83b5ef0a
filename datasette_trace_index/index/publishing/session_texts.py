"""Unredacted texts and tool calls as the index has them, for a reader that cannot wait for a draft."""

import sqlite3
from collections.abc import Iterable, Iterator

from ..reading.scan import CONTENT, HAS_TEXT, searched_text
from ..reading.terms import Term
from ..storage.sql import IDS, column, id_list
from .originals import Call, Text

_LAST_WORDS = """SELECT CAST(text AS BLOB) FROM _items CROSS JOIN _blobs USING (blob_id)
    WHERE session_id = i.session_id AND position < i.position AND twin_of IS NULL
      AND role IN ('agent.commentary', 'agent.final_answer') ORDER BY position DESC LIMIT 1"""


def version_of(db: sqlite3.Connection, session_id: int) -> tuple[object, ...]:
    """Equal only while the Session's text, its marks and the ids of its Items are."""
    sources = """SELECT runtime, identity, digest, rules, metadata, session_id FROM _parts JOIN _sources USING (source_id)
                 WHERE session_id = ?"""
    rest = """SELECT native_id, items, last_active_at, (SELECT sum(marked_at) FROM _marks WHERE session_id = ?1),
                  (SELECT sum(item_id) FROM _items WHERE session_id = ?1)
              FROM _sessions WHERE session_id = ?1"""
    return *db.execute(sources, (session_id,)), *db.execute(rest, (session_id,))


def texts_of_session(db: sqlite3.Connection, session_id: int) -> Iterator[tuple[int, bytes]]:
    """By Item. A call is given by its values alone and as JSON, as both are quoted, and with the lines that it overwrote."""
    sql = f"""SELECT item_id, edits, {CONTENT} FROM _items i
              WHERE session_id = ? AND twin_of IS NULL AND {HAS_TEXT} ORDER BY position"""
    for item_id, edits, is_call, content in db.execute(sql, (session_id,)):
        more = f"{searched_text(True, content)}\n{edits or ''}\n" if is_call else ""
        yield item_id, more.encode() + content


def labels_of_session(db: sqlite3.Connection, session_id: int) -> list[str]:
    names = "SELECT name, git_branch, working_directory, repository FROM _sessions WHERE session_id = ?"
    marks = column(db, "SELECT value FROM _marks WHERE session_id = ?", session_id)
    return list(filter(None, [*(db.execute(names, (session_id,)).fetchone() or ()), *marks]))


def items_that_say(db: sqlite3.Connection, word: str, most: int) -> list[int]:
    """Of any Session, the first indexed first."""
    sql = "SELECT rowid FROM item_search WHERE item_search MATCH ? LIMIT ?"
    return column(db, sql, phrase, most) if (phrase := Term(word, inside_words=False).phrase) else []


def originals_of_items(db: sqlite3.Connection, item_ids: Iterable[int]) -> tuple[list[Text], list[Call]]:
    texts, calls = [], []
    for item_id, session_id, role, blob_id, edits, is_call, content, call, question in db.execute(
        f"""SELECT item_id, session_id, role, blob_id, edits, {CONTENT},
                (SELECT CAST(value AS BLOB) FROM _items WHERE item_id = i.call_item_id),
                iif(role GLOB 'human.*', ({_LAST_WORDS}), NULL)
            FROM _items i WHERE item_id IN {IDS}""",
        (id_list(item_ids),),
    ):
        if is_call:
            calls.append(Call(content, item_id, role, True, session_id, None, edits))
        else:
            texts.append(Text(content, blob_id, role, call, question, [item_id], [session_id]))
    return texts, calls

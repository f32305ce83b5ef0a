"""The rows of `_commits`. A call's rows depend on its outputs too, which can come in a later build."""

import sqlite3

from ...shell.commits import COMMITTING_WORDS, PULL_REQUEST, commits_made
from .sql import IDS, column, id_list
from .stored_calls import MAX_COMMAND_LENGTH, decode_call

_CALLS = f"""
    SELECT item_id, value FROM _items WHERE item_id IN (
        SELECT item_id FROM _commands WHERE item_id IN {IDS}
        AND ({" OR ".join(f"instr(command, '{word}')" for word in COMMITTING_WORDS)}
             OR program IS NULL AND length(command) >= {MAX_COMMAND_LENGTH}))"""
_OUTPUTS = """
    SELECT coalesce(text, ''), failed FROM _items LEFT JOIN _blobs USING (blob_id)
    WHERE call_item_id = ? AND twin_of IS NULL ORDER BY position"""
_NOTICES = f"""
    SELECT item_id, text FROM _items CROSS JOIN _blobs USING (blob_id)
    WHERE item_id IN {IDS} AND role = 'runtime.notice' AND twin_of IS NULL AND NOT inherited AND text GLOB 'http*'"""
_INSERT = "INSERT INTO _commits (item_id, number, hash, subject, pull_request) VALUES (?, ?, ?, ?, ?)"


def calls_answered_by(db: sqlite3.Connection, item_ids: list[int]) -> list[int]:
    sql = f"SELECT call_item_id FROM _items WHERE item_id IN {IDS} AND call_item_id IS NOT NULL"
    return column(db, sql, id_list(item_ids))


def derive_commits(db: sqlite3.Connection, item_ids: set[int]) -> None:
    """Make these Items' rows afresh. Their `_commands` must be there already."""
    ids = id_list(item_ids)
    db.execute(f"DELETE FROM _commits WHERE item_id IN {IDS}", (ids,))
    for item_id, value in db.execute(_CALLS, (ids,)):
        # A call with no output was never allowed to run, or is running still.
        if outputs := db.execute(_OUTPUTS, (item_id,)).fetchall():
            text = "\n".join(text for text, _ in outputs)
            made = commits_made(decode_call(value).shell_fragments, text, bool(outputs[-1][1]))
            db.executemany(_INSERT, [(item_id, number, *commit) for number, commit in enumerate(made)])
    for item_id, text in db.execute(_NOTICES, (ids,)):
        if PULL_REQUEST.fullmatch(text):
            db.execute(_INSERT, (item_id, 0, None, None, text))

"""The rows of `_commits`. A call's rows depend on its outputs too, which can come in a later build."""

import sqlite3

from ...shell.commits import PULL_REQUEST, commits_made, may_commit
from .sql import IDS, column, id_list
from .stored_calls import decode_call

_COMMANDS = f"""
    SELECT item_id, iif(program IS NULL, NULL, command) FROM _commands
    WHERE item_id IN {IDS} AND (program IS NULL OR instr(command, 'git') OR instr(command, 'r create'))"""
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
    calls = {
        item_id for item_id, command in db.execute(_COMMANDS, (ids,)) if not command or may_commit(command)
    }
    for item_id, value in db.execute(
        f"SELECT item_id, value FROM _items WHERE item_id IN {IDS}", (id_list(calls),)
    ):
        # A call with no output was never allowed to run, or is running still.
        if outputs := db.execute(_OUTPUTS, (item_id,)).fetchall():
            text = "\n".join(text for text, _ in outputs)
            made = commits_made(decode_call(value).shell_fragments, text, bool(outputs[-1][1]))
            db.executemany(_INSERT, [(item_id, number, *commit) for number, commit in enumerate(made)])
    for item_id, text in db.execute(_NOTICES, (ids,)):
        if PULL_REQUEST.fullmatch(text):
            db.execute(_INSERT, (item_id, 0, None, None, text))

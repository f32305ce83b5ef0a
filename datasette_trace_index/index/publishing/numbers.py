"""Reducing a draft to numbers. The only words that stay are projects, models, tools and programs."""

import re
import sqlite3
from pathlib import Path

from ...model.native_ids import opaque_id
from ..storage.sql import IDS, column, id_list
from .columns import COPIED_TABLES
from .labels import home_folders

_OF_THE_PROJECT = {"project_root", "repository_key"}
_HOME = re.compile(r".*[/\\](?:home|users)[/\\][^/\\]+", re.IGNORECASE)
_PROGRAM = re.compile(r"\w[\w.+-]{0,39}", re.ASCII)
# The shell's exit code for a word that is no program.
_NOT_FOUND = 127
_WORDS = {
    "projects": " UNION ".join(
        f"SELECT {name} FROM _sessions"
        for name in ("project", "project_key", "checkout_remote", *_OF_THE_PROJECT)
    ),
    "models and their settings": " UNION ".join(
        f"SELECT {name} FROM {table}"
        for table in ("_calls", "_loops")
        for name in COPIED_TABLES[table].names.split()
    ),
    "tools": "SELECT DISTINCT tool_name FROM _items",
    "programs": "SELECT DISTINCT program FROM _commands",
}


def remove_words(index: sqlite3.Connection, draft: sqlite3.Connection) -> None:
    """Also copies what is otherwise worked out from the texts."""
    homes = home_folders(draft) | {str(Path.home())}
    draft.create_function("opaque_id", 1, lambda name: name and opaque_id(name))
    for table, columns in COPIED_TABLES.items():
        emptied = set(columns.labels.split()) - _OF_THE_PROJECT
        changes = [f"{name} = {columns.stand_ins.get(name, 'NULL')}" for name in emptied]
        changes += [f"{name} = opaque_id({name})" for name in columns.native_ids.split()]
        if changes:
            draft.execute(f"UPDATE {table} SET {', '.join(changes)}")
    sessions = id_list(column(draft, "SELECT session_id FROM _sessions"))
    projects = index.execute(
        f"SELECT repository_key, project, session_id FROM _sessions WHERE session_id IN {IDS}", (sessions,)
    )
    # A repository stands for its folder, since two can be in folders of one name.
    draft.executemany(
        "UPDATE _sessions SET project_root = ? WHERE session_id = ?",
        ((key or (folder and _project_name(folder, homes)), id) for key, folder, id in projects),
    )
    # A word in backticks is mostly a name from the code, in a commit message, which the shell runs by mistake.
    commands = index.execute(
        f"""SELECT item_id, number, program, instr(value, '`' || program) OR
                EXISTS (SELECT 1 FROM _items WHERE call_item_id = i.item_id AND exit_code = {_NOT_FOUND})
            FROM _items i JOIN _commands USING (item_id) WHERE session_id IN {IDS}""",
        (sessions,),
    )
    draft.executemany(
        "INSERT INTO _commands (item_id, number, program, command) VALUES (?, ?, ?, '')",
        (
            (item_id, number, program if _PROGRAM.fullmatch(program or "") and not is_unknown else None)
            for item_id, number, program, is_unknown in commands
        ),
    )


def finish_numbers(draft: sqlite3.Connection) -> None:
    """Call once the labels are redacted."""
    draft.execute("UPDATE _sessions SET name = NULL")
    draft.execute(
        """UPDATE _items SET value = iif(role = 'agent.tool_call', json_object('tool_name', tool_name),
               json_object('tool_name', tool_name, 'shell_fragments', json_array()))
           WHERE role GLOB 'agent.tool_call*'"""
    )


def words_in(draft: sqlite3.Connection) -> dict[str, list[str]]:
    return {kind: sorted(filter(None, column(draft, sql))) for kind, sql in _WORDS.items()}


def _project_name(folder: str, homes: set[str]) -> str | None:
    """A home folder is named after a person."""
    return "home" if folder in homes or _HOME.fullmatch(folder) else re.split(r"[/\\]", folder)[-1] or None

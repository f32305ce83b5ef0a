"""The short strings of a draft: names, ids, folders and locators."""

import re
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from ..adapters.registry import adapters
from ..index.settle.projects import assign_projects
from ..index.settle.sessions import summarise
from ..index.storage.sql import column
from .redaction.findings import Finding, Findings, find
from .redaction.redactor import Redactor

_LABELS = {
    "_sources": ("locator", "identity"),
    "_sessions": (
        "name",
        "native_id",
        "working_directory",
        "project_root",
        "git_branch",
        "repository",
        "forked_native_id",
        "parent_native_id",
    ),
    "_loops": ("native_id", "model", "effort"),
    "_calls": ("model",),
    "_items": ("tool_name", "peer"),
}
_DOT_FOLDERS = "|".join(re.escape(each.dot_folder) for each in adapters().values() if each.dot_folder)
_IN_A_HOME = re.compile(rf"(.*)[/\\]((?:{_DOT_FOLDERS})[/\\].*)", re.DOTALL)


def search_labels(draft: sqlite3.Connection, findings: Findings) -> None:
    homes = not findings.policy.keep_paths
    for label in _labels(draft):
        findings.add(find(label.encode(), homes=homes))
    if homes:
        _search_homes(draft, findings)


def _labels(draft: sqlite3.Connection) -> Iterator[str]:
    for table, names in _LABELS.items():
        for name in names:
            yield from column(draft, f"SELECT DISTINCT {name} FROM {table} WHERE {name} != ''")


def _search_homes(draft: sqlite3.Connection, findings: Findings) -> None:
    """A home folder can be anywhere: this user's is known, and so is the one that a Runtime's folder is in."""
    locators = column(draft, "SELECT locator FROM _sources")
    homes = {found[1] for locator in locators if (found := _IN_A_HOME.fullmatch(locator))}
    own = Path.home()
    if str(own) in homes and len(own.parts) > 2:
        findings.add([Finding("user", "home path", own.name.encode(errors="replace"))])
    for home in sorted(each.encode(errors="replace") for each in homes | {str(own)}):
        if home.startswith(b"/") and home.count(b"/") > 1 and not find(home + b"/", homes=True):
            findings.homes.append(home)


def redact_labels(draft: sqlite3.Connection, redactor: Redactor, keep_paths: bool) -> None:
    """Call once the texts are in. What follows from other rows is then worked out from redacted ones."""
    if not keep_paths:
        draft.create_function("portable", 1, _portable)
        draft.execute("UPDATE _sources SET locator = portable(locator)")
    draft.create_function(
        "is_cut_short", 1, lambda name: redactor.known_secrets.ends_in_a_secret(name.encode())
    )
    draft.execute("UPDATE _sessions SET name = NULL WHERE name IS NOT NULL AND is_cut_short(name)")
    draft.create_function("redacted", 1, lru_cache(maxsize=4096)(redactor.label))
    for table, names in _LABELS.items():
        for name in names:
            draft.execute(
                f"UPDATE {table} SET {name} = redacted({name}) WHERE {name} IS NOT NULL AND {name} != redacted({name})"
            )
    summarise(draft, set(column(draft, "SELECT session_id FROM _sessions")))
    # Putting a request on one line can join a name to its value.
    draft.execute("UPDATE _sessions SET name = redacted(name) WHERE name IS NOT NULL")
    assign_projects(draft)


def _portable(locator: str) -> str:
    """Where the traces are kept on this machine is no part of them."""
    found = _IN_A_HOME.fullmatch(locator)
    return "~/" + found[2].replace("\\", "/") if found else re.split(r"[/\\]", locator)[-1]

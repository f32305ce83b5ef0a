"""The short strings of a draft: names, ids, folders and locators."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from ...adapters.registry import adapters
from ..storage.origins import LOCAL
from ..storage.sql import column
from .columns import COPIED_TABLES

LABELS = [(table, name) for table, columns in COPIED_TABLES.items() for name in columns.redacted]
# Only a draft of numbers has these before it is finished.
LABELS.append(("_commands", "program"))


def labels(draft: sqlite3.Connection) -> Iterator[str]:
    for table, name in LABELS:
        # After a folder such as `token-counting` a Session's id would pass for a secret, and go everywhere.
        text = "replace(locator, ifnull(identity, ''), '')" if name == "locator" else name
        yield from column(draft, f"SELECT DISTINCT {text} FROM {table} WHERE {name} != ''")


def session_uuids(draft: sqlite3.Connection) -> list[str]:
    """The native ids that a Runtime made up, and that nobody chose."""
    return column(
        draft, "SELECT native_id FROM _sessions WHERE native_id LIKE '________-____-____-____-____________'"
    )


def home_folders(draft: sqlite3.Connection) -> set[str]:
    """The folders that hold a Runtime's usual one. They are somebody's home, wherever they are."""
    locators = column(draft, "SELECT locator FROM _sources")
    return {found[1] for locator in locators if (found := _in_a_home().fullmatch(locator))}


def shorten_locators(draft: sqlite3.Connection) -> None:
    """Where the traces are kept on this machine is no part of them."""

    def shortened(locator: str, identity: str | None) -> str:
        if found := _in_a_home().fullmatch(locator):
            return "~/" + found[2].replace("\\", "/")
        # A store's bare name, `#` and a random id would be taken for a password.
        return re.split(r"[/\\]", locator.removesuffix(f"#{identity}"))[-1]

    draft.create_function("shortened", 2, shortened)
    draft.execute("UPDATE _sources SET locator = shortened(locator, identity)")


def drop_titles(draft: sqlite3.Connection, is_unsafe: Callable[[str], bool]) -> None:
    draft.create_function("is_unsafe", 1, is_unsafe)
    draft.execute("UPDATE _sessions SET name = NULL WHERE name IS NOT NULL AND is_unsafe(name)")


def redact_origins(draft: sqlite3.Connection, redact: Callable[[str], str], stated: str | None) -> None:
    draft.create_function("redacted_origin", 1, cache(redact))
    for table in ("_sources", "_sessions"):
        sql = f"UPDATE {table} SET origin = redacted_origin(origin) WHERE origin NOT IN (?, ?)"
        draft.execute(sql, (LOCAL, stated or LOCAL))


def redact_labels(draft: sqlite3.Connection, redact: Callable[[str], str]) -> None:
    draft.create_function("redacted", 1, lru_cache(maxsize=4096)(redact))
    for table, name in LABELS:
        draft.execute(
            f"UPDATE {table} SET {name} = redacted({name}) WHERE {name} IS NOT NULL AND {name} != redacted({name})"
        )


@cache
def _in_a_home() -> re.Pattern[str]:
    """Splits a path before a Runtime's usual folder."""
    folders = "|".join(re.escape(each.dot_folder) for each in adapters().values() if each.dot_folder)
    return re.compile(rf"(.*)[/\\]((?:{folders})[/\\].*)", re.DOTALL)

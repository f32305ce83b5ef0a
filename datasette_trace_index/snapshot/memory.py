"""What is remembered for the owner: the decisions of reviews, and how each snapshot was made.

It is one file among the user's own, for every index. It holds no secret in clear, and never goes out.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from ..errors import TraceIndexError
from ..index.storage.database import create_private
from ..index.storage.locations import USER
from .options import SnapshotOptions
from .redaction.findings import REMOVED_IN_REVIEW
from .redaction.rules import Kind
from .sealed import Sealed, digest_of

T = TypeVar("T")
Verdict = Literal["keep", "remove", "undo"]


class Decision(Struct):
    kept: str | None = None  # in clear, as it is to be published
    removed: Sealed | None = None


class Recipe(Struct):
    """What it takes to make a snapshot again, with the same placeholders."""

    index: str
    options: SnapshotOptions
    selects_origin: bool = False  # whether the origin chose the Sessions, or only named them
    numbers: dict[str, int] = {}  # each placeholder's, by the digest of its value in lower case
    highest: dict[Kind, int] = {}
    secrets: list[Sealed] = []  # still replaced once the text that gave them away is no longer selected


def decisions() -> dict[str, Decision]:
    """By the digest of the value."""
    return _read("decision", Decision)


def decide(value: bytes, verdict: Verdict) -> None:
    if verdict == "remove" and len(value.strip()) < 2:
        raise TraceIndexError("Nearly every text holds a single character, so that cannot be removed.")
    made = {
        "keep": Decision(kept=value.decode(errors="replace")),
        "remove": Decision(removed=Sealed.of(value, REMOVED_IN_REVIEW)),
        "undo": None,
    }
    if verdict not in made:
        raise TraceIndexError(f"A decision is keep, remove or undo, not {verdict!r}.")
    _write("decision", digest_of(value), made[verdict])


def recipe_of(snapshot_id: str) -> Recipe | None:
    return _read("recipe", Recipe, snapshot_id).get(snapshot_id)


def remember_recipe(snapshot_id: str, recipe: Recipe) -> None:
    _write("recipe", snapshot_id, recipe)


def _path() -> Path:
    return USER.user_data_path / "publishing.db"


def _read(kind: str, shape: type[T], name: str | None = None) -> dict[str, T]:
    if not _path().exists():
        return {}
    sql = "SELECT name, value FROM memory WHERE kind = ? AND name = coalesce(?, name)"
    try:
        with closing(_connect()) as db:
            return {
                key: msgspec.json.decode(value, type=shape) for key, value in db.execute(sql, (kind, name))
            }
    except (sqlite3.Error, msgspec.DecodeError) as error:
        # To go on without it would publish what the owner has removed.
        raise TraceIndexError(
            f"Cannot read your review decisions in {_path()}: {error}. Restore that file, or delete it and"
            " review again."
        ) from error


def _write(kind: str, name: str, value: object | None) -> None:
    create_private(_path())
    with closing(_connect()) as db, db:
        db.execute("DELETE FROM memory WHERE kind = ? AND name = ?", (kind, name))
        if value is not None:
            db.execute("INSERT INTO memory VALUES (?, ?, ?)", (kind, name, msgspec.json.encode(value)))


def _connect() -> sqlite3.Connection:
    db = sqlite3.connect(_path())
    db.execute("PRAGMA secure_delete = ON")  # a value that was kept may later be removed
    db.execute(
        "CREATE TABLE IF NOT EXISTS memory (kind TEXT, name TEXT, value BLOB, PRIMARY KEY (kind, name))"
    )
    return db

"""A large OpenCode database, made of copies of exported Sessions, built beside agentsview."""

import json
import re
import resource
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import click

from .building import cold_build, cold_sync
from .measure import Corpus, heading, isolated_scratch, medians, race, seconds, share

Json = dict[str, Any]

_PLACE = Path(".local/share/opencode/opencode.db")
# OpenCode's own tables and indexes, less the columns that neither tool reads and the log of events.
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE project (id TEXT PRIMARY KEY, worktree TEXT, time_created INTEGER, time_updated INTEGER);
CREATE TABLE session (id TEXT PRIMARY KEY, project_id TEXT, parent_id TEXT, slug TEXT, directory TEXT, title TEXT,
                      version TEXT, revert TEXT, time_created INTEGER, time_updated INTEGER);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created INTEGER,
                   time_updated INTEGER, data TEXT);
CREATE TABLE event_sequence (aggregate_id TEXT PRIMARY KEY, seq INTEGER);
CREATE INDEX message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE INDEX part_message_id_id_idx ON part (message_id, id);
CREATE INDEX part_session_idx ON part (session_id);
"""
_ID = re.compile(r"\b((?:ses|msg|prt)_[0-9a-f]{12})\w{4}")
_TIME = re.compile(r'("(?:created|updated|completed|start|end)": )(\d{13})')
_TEXT = re.compile(r'("(?:text|output|content|command|diff|patch)": ")(?!")')
_HOUR_MS = 3_600_000


def _copies(exports: Path) -> Iterator[Json]:
    """Each with its own ids, times and texts, or it would be taken for a fork and its text stored once."""
    texts = [json.dumps(json.loads(path.read_bytes())) for path in sorted(exports.glob("*.json"))]
    if not texts:
        raise click.UsageError(f"{exports} holds no exports.")
    for number in count():
        for text in texts:
            yield _copy(text, number)


def _copy(text: str, number: int) -> Any:
    text = _TIME.sub(lambda time: f"{time[1]}{int(time[2]) - number * _HOUR_MS}", text)
    return json.loads(_TEXT.sub(rf"\g<1>copy{number} ", _ID.sub(rf"\g<1>{number:04}", text)))


def _insert(db: sqlite3.Connection, table: str, *values: object) -> None:
    db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(values))})", values)


def _data(value: Json) -> str:
    rest = {name: member for name, member in value.items() if name not in ("id", "sessionID", "messageID")}
    return json.dumps(rest, separators=(",", ":"))


def _add_message(db: sqlite3.Connection, session_id: str, info: Json, parts: list[Json]) -> None:
    at = info["time"]["created"]
    _insert(db, "message", info["id"], session_id, at, at, _data(info))
    for part in parts:
        _insert(db, "part", part["id"], info["id"], session_id, at, at, _data(part))
    sql = "INSERT INTO event_sequence VALUES (?1, ?2) ON CONFLICT DO UPDATE SET seq = seq + ?2"
    db.execute(sql, (session_id, 1 + len(parts)))


def _write(path: Path, exports: Iterator[Json], size: int) -> None:
    """Adds Sessions until the database has that size; always one."""
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(_SCHEMA)
        for export in exports:
            info = export["info"]
            times = info["time"]["created"], info["time"]["updated"]
            described = map(
                info.get, ("id", "projectID", "parentID", "slug", "directory", "title", "version")
            )
            with db:
                _insert(db, "project", info["projectID"], info["directory"], *times)
                _insert(db, "session", *described, None, *times)
                for message in export["messages"]:
                    _add_message(db, info["id"], message["info"], message["parts"])
            if path.stat().st_size >= size:
                return


def _new_message(corpus: Corpus, session_id: str) -> float:
    with closing(sqlite3.connect(corpus.home / _PLACE)) as db, db:
        sql = "UPDATE session SET time_updated = time_updated + 60000 WHERE id = ? RETURNING time_updated"
        ((at,),) = db.execute(sql, (session_id,))
        info = {"id": f"msg_{at}", "role": "user", "time": {"created": at}}
        _add_message(db, session_id, info, [{"id": f"prt_{at}", "type": "text", "text": f"Go on, {at}"}])
    return seconds(corpus.ours("build", corpus.home))


def _with_processor_time(run: Callable[[Corpus], float], corpus: Corpus, spent: list[float]) -> float:
    """Notes it in `spent`. Unlike the time on the clock, it holds on a busy machine."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    elapsed = run(corpus)
    spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return elapsed


@click.command()
@click.argument("exports", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--megabytes", default=1000, show_default=True, help="The size of the database.")
@click.option("--runs", default=3, show_default=True, help="How many cold builds to take the median of.")
def main(exports: Path, megabytes: int, runs: int) -> None:
    """Time trace-index beside agentsview on a database made of EXPORTS, a folder of `opencode export` files."""
    with isolated_scratch("benchmarks.database") as scratch:
        _write(scratch / "all" / "home" / _PLACE, _copies(exports), megabytes * 10**6)
        _write(scratch / "one" / "home" / _PLACE, _copies(exports), 0)
        whole, one = (Corpus(name, scratch / name / "home", scratch / name) for name in ("all", "one"))
        heading(f"An OpenCode database of {whole.bytes / 1e6:,.0f} MB")
        spent, peer_spent = list[float](), list[float]()
        cold, peer_cold = medians(
            runs,
            lambda: _with_processor_time(cold_build, whole, spent),
            lambda: _with_processor_time(cold_sync, whole, peer_spent),
        )
        race("Cold build", cold, peer_cold)
        race("Cold build, processor time", median(spent), median(peer_spent))
        first = next(_copies(exports))["info"]["id"]
        idle, grown, alone, grown_alone = medians(
            9,
            lambda: seconds(whole.ours("build", whole.home)),
            lambda: _new_message(whole, first),
            lambda: cold_build(one),
            lambda: _new_message(one, first),
        )
        share("Nothing new", idle, cold, "cold build")
        share("One new message", grown, alone, "its Session alone")
        share("One new message", grown, grown_alone, "the same, in a database of that Session")


if __name__ == "__main__":
    main()

"""Random histories of traces, with builds at random points, against a model of all that was ever seen."""

import json
import os
import random
import shutil
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import pytest

from datasette_trace_index import TraceIndex
from datasette_trace_index.index.reading.superseded import record_of_former_item
from tests.support import Index

SESSIONS = ("s1", "s2", "s3")
CHANGES = ("grow", "grow", "grow", "cut", "edit", "insert", "rotate", "continue", "copy", "move", "side")


def line(session, number):
    """Each is one request, whose text is its own."""
    record = {
        "type": "user",
        "uuid": f"u{number}",
        "parentUuid": None,
        "sessionId": session,
        "timestamp": f"2026-03-02T09:{number // 60:02}:{number % 60:02}.000Z",
        "message": {"role": "user", "content": f"request {number}"},
    }
    return json.dumps(record).encode() + b"\n"


def text_of(raw):
    return json.loads(raw)["message"]["content"]


def session_of(lines):
    return json.loads(lines[0])["sessionId"]


@dataclass
class Model:
    """What builds have seen. It knows nothing of Sources, only of lines that have stood in one file."""

    seen: set = field(default_factory=set)
    side_files: set = field(default_factory=set)
    forgotten: set = field(default_factory=set)
    # A line may leave the timeline only for a changed file that keeps some other line of its company.
    may_be_superseded: set = field(default_factory=set)
    # It must, if that file is the only one that any of its company ever stood in.
    must_be_superseded: set = field(default_factory=set)
    companies: list = field(default_factory=list)  # each is some lines, and the paths that they were at
    longest: dict = field(default_factory=dict)  # by path, as it was before any cut

    def look(self, files, side_files):
        files = {
            path: lines for path, lines in files.items() if lines and session_of(lines) not in self.forgotten
        }
        for path, lines in files.items():
            self.seen.update(lines)
            self._join(set(lines), {path})
            if (side := side_files.get((path.parent, path.stem))) is not None:
                self.side_files.add((session_of(lines), side))
        for path, lines in files.items():
            was = self.longest.get(path, [])
            if lines == was[: len(lines)]:
                continue
            company, paths = next(each for each in self.companies if lines[0] in each[0])
            if was and not company.isdisjoint(was):
                self.may_be_superseded |= company - set(lines)
            if paths == {path} and not set(was).isdisjoint(lines):
                self.must_be_superseded |= set(was) - set(lines)
            self.longest[path] = list(lines)

    def _join(self, lines, paths):
        for company in [each for each in self.companies if each[0] & lines]:
            self.companies.remove(company)
            lines, paths = lines | company[0], paths | company[1]
        self.companies.append((lines, paths))

    def forget(self, session):
        self.forgotten.add(session)
        self.seen = {raw for raw in self.seen if session_of([raw]) != session}
        self.side_files = {side for side in self.side_files if side[0] != session}


class Disk:
    """The traces, as Runtimes and people change them."""

    def __init__(self, folder, rng):
        self.folder, self.rng, self.numbers = folder, rng, count()
        self.files = {folder / f"{session}.jsonl": self.new_lines(session, 3) for session in SESSIONS}
        self.side_files = {}

    def new_lines(self, session, most=2):
        return [line(session, next(self.numbers)) for _ in range(self.rng.randint(1, most))]

    def change(self):
        path = self.rng.choice(list(self.files))
        lines, session = self.files[path], path.stem.partition(".")[0]
        at = self.rng.randint(0, len(lines))
        elsewhere = self.folder / str(next(self.numbers)) / path.name
        match self.rng.choice(CHANGES):
            case "grow":
                lines += self.new_lines(session)
            case "cut":
                del lines[at:]
            case "edit":
                lines[at : at + 1] = self.new_lines(session)[1:]
            case "insert":
                lines[at:at] = self.new_lines(session)
            case "rotate":
                self.files[path.with_name(f"{session}.{next(self.numbers)}.jsonl")] = lines
                self.files[path] = self.new_lines(session)
            case "continue":
                self.files[path] = self.new_lines(session)
            case "copy":
                self.files[elsewhere] = list(lines)
            case "move":
                self.files[elsewhere] = self.files.pop(path)
            case "side":
                old = self.side_files.get((path.parent, path.stem), b"")
                self.side_files[path.parent, path.stem] = self.rng.choice(
                    [b"", old, old[:3]]
                ) + self.rng.choice([b"", b"spill %d;" % next(self.numbers)])

    def save(self):
        wanted = {path: b"".join(lines) for path, lines in self.files.items()}
        for (folder, stem), data in self.side_files.items():
            wanted[folder / stem / "tool-results" / "out.txt"] = data
        for path in self.folder.rglob("*.jsonl"):
            if path not in wanted:
                path.unlink()
        for path, data in wanted.items():
            if not path.exists() or path.read_bytes() != data:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)


def superseded(index):
    """The bytes of each, by id."""
    with TraceIndex(index.path) as traces:
        return {
            id: traces.record(id).data + b"\n" for id in index.column("SELECT record_id FROM _superseded")
        }


def check(index, model, ids):
    """`ids` has each text's Item at the last build. Returns those of this one."""
    timeline = index.rows("SELECT text, item_id FROM timeline")
    shown = {row["text"]: row["item_id"] for row in timeline}
    gone = superseded(index)
    assert set(Counter(row["text"] for row in timeline).values()) <= {1}
    assert set(shown) | set(map(text_of, gone.values())) == set(map(text_of, model.seen))
    assert model.must_be_superseded & model.seen <= set(gone.values()) <= model.may_be_superseded
    with TraceIndex(index.path) as traces, traces.reading() as db:
        for text in ids.keys() & set(map(text_of, model.seen)):
            former = record_of_former_item(db, ids[text])
            assert shown.get(text) == ids[text] or text_of(gone[former]) == text
    return shown


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRACE_INDEX_TEST_HISTORIES", "6"))))
def test_nothing_that_was_seen_is_lost(index, folder, tmp_path, seed):
    rng, model, ids = random.Random(seed), Model(), {}
    disk = Disk(folder, rng)
    for _ in range(12):
        for _ in range(rng.randint(1, 4)):
            disk.change()
        disk.save()
        if index.path.exists() and rng.random() < 0.15:
            index.path.unlink()
            ids = {}
        index.build(folder, rebuild=rng.random() < 0.1)
        model.look(disk.files, disk.side_files)
        ids = check(index, model, ids)
        assert {text_of(raw) for lines in disk.files.values() for raw in lines if raw in model.seen} <= set(
            ids
        )
        if rng.random() < 0.05 and "s3" in index.sessions():
            TraceIndex(index.path).forget("s3")
            model.forget("s3")
    assert TraceIndex(index.path).verify().ok

    shutil.rmtree(folder)
    alone = Index(tmp_path / "alone" / "traces.db")
    alone.path.parent.mkdir()
    shutil.copy(f"{index.path}.archive", alone.path.parent)
    assert alone.build().facts() == index.facts()
    assert sorted(superseded(alone).values()) == sorted(superseded(index).values())

    assert TraceIndex(alone.path).restore(tmp_path / "back", superseded=True).failed == []
    restored = [path.read_bytes() for path in (tmp_path / "back").rglob("*.jsonl")]
    assert {raw for data in restored for raw in data.splitlines(keepends=True)} == model.seen
    sides = [path.read_bytes() for path in (tmp_path / "back").rglob("out.txt")]
    assert [side for _, side in model.side_files if not any(data.startswith(side) for data in sides)] == []

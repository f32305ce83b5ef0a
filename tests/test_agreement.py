"""A command, a page, the library and plain SQL give the same answers, and those of a model that shares no code."""

import csv
import io
import random
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pytest

from datasette_trace_index import TraceIndex
from datasette_trace_index.queries.running import find_query
from tests.support import Index, write_jsonl
from tests.traces import Trace
from tests.web.client import Site

# The clocks change in Los Angeles on the 8th.
FIRST_DAY, DAYS = date(2026, 3, 6), 5
ZONES = ("America/Los_Angeles", "Asia/Kathmandu", "UTC")
SHOP, BLOG = "git.example/acme/shop", "c:/work/blog"
FOLDERS = {
    "/w/shop": SHOP,
    "/w/shop/web": SHOP,
    "/w/shop/.worktrees/fix": SHOP,
    "/elsewhere/store": SHOP,
    "C:\\Work\\Blog": BLOG,
    "c:\\work\\blog": BLOG,
    "/w/caf\u00e9": "/w/caf\u00e9",
    "/w/cafe\u0301": "/w/caf\u00e9",
}
# Each way to type a project, and the folders that it takes.
TYPED = {
    "": set(FOLDERS),
    **{
        typed: {folder for folder, key in FOLDERS.items() if key == project}
        for project, spellings in {
            SHOP: ("shop", "Acme/Shop", "/elsewhere/store/", "git@git.example:acme/shop.git", SHOP),
            BLOG: ("blog", "C:\\WORK"),
            "/w/caf\u00e9": ("cafe\u0301", "/w/caf\u00e9"),
        }.items()
        for typed in spellings
    },
    "/w/shop/web": {"/w/shop/web"},
    "nowhere": set(),
}
# Each spelling, with its key and its price for a million output tokens.
MODELS = {
    "claude-opus-4-8": ("claude-opus-4-8", 25),
    "anthropic/claude-opus-4.8": ("claude-opus-4-8", 25),
    "claude-haiku-4-5-20251001": ("claude-haiku-4-5", 5),
}


class Call(NamedTuple):
    session: str  # a subagent's calls are its parent's
    folder: str
    at: datetime
    model: str
    usd: float


def write_history(folder, seed):
    """Sessions that span days, with subagents and forks. Returns every model call, once."""
    generator, calls = random.Random(seed), []

    def work(trace, owner):
        for _ in range(generator.randint(1, 4)):
            model, output = generator.choice(list(MODELS)), generator.randint(1, 9999) * 100
            trace.ask("go").answer("done", model=model, input=0, output=output)
            key, price = MODELS[model]
            calls.append(Call(owner, trace.cwd, trace.time, key, output * price / 1e6))
            trace.time += timedelta(minutes=generator.randint(1, 900))
        trace.write(folder)

    for number, cwd in enumerate([*FOLDERS] * 2):
        start = datetime.combine(FIRST_DAY, datetime.min.time()) + timedelta(
            minutes=generator.randint(0, 4000)
        )
        trace = Trace(f"s{number}", cwd, start.isoformat())
        if generator.random() < 0.4:
            # The parent is at work throughout, as it is while a real subagent runs.
            child = trace.ask("delegate").subagent("a1")
            child.ask("task").answer("report", model="claude-opus-4-8", input=0, output=40_000).write(folder)
            calls.append(Call(trace.session, cwd, child.time, "claude-opus-4-8", 1))
        work(trace, trace.session)
        if generator.random() < 0.4:
            work(trace.fork(f"fork{number}"), f"fork{number}")
    for name, cwd, address in (
        ("ssh", "/w/shop", "git@git.example:acme/shop.git"),
        ("https", "/elsewhere/store", "https://git.example/Acme/shop"),
    ):
        meta = {"id": name, "cwd": cwd, "git": {"repository_url": address}}
        line = {"timestamp": "2026-01-01T12:00:00Z", "type": "session_meta", "payload": meta}
        write_jsonl(folder / f"rollout-{name}.jsonl", [line])
    return calls


def sums(pairs):
    totals = {}
    for name, usd in pairs:
        totals[name] = totals.get(name, 0) + float(usd or 0)
    return {name: round(usd, 4) for name, usd in totals.items() if usd}


def costs(rows, name):
    return sums((row[name], row["cost_usd"]) for row in rows)


def random_filters(generator):
    since, until = sorted(FIRST_DAY + timedelta(generator.randrange(DAYS)) for _ in range(2))
    optional = {"since": str(since), "until": str(until), "runtime": "Claude"}
    chosen = {name: value for name, value in optional.items() if generator.random() < 0.7}
    return chosen | {"project": generator.choice(list(TYPED)), "tz": generator.choice(ZONES)}


@pytest.mark.parametrize("seed", range(2))
def test_every_door_gives_the_same_figures(tmp_path, seed):
    calls = write_history(tmp_path / "traces", seed)
    index, generator = Index(tmp_path / "traces.db").build(tmp_path / "traces"), random.Random(seed)
    site, library, with_rows = Site(index.path), TraceIndex(index.path), 0
    for filters in (random_filters(generator) for _ in range(12)):
        address = urlencode(filters)

        def day(call, filters=filters):
            return str(call.at.astimezone(ZoneInfo(filters["tz"])).date())

        selected = [
            call
            for call in calls
            if call.folder in TYPED[filters["project"]]
            and filters.get("since", "0") <= day(call) <= filters.get("until", "9")
        ]
        with_rows += bool(selected)
        usage = site.json(f"/-/traces/usage.json?{address}")
        for query, column, part, name_of in (
            ("cost_by_period", "period", "day", day),
            ("cost_by_model", "model", "model", lambda call: call.model),
            ("cost_by_project", "project_key", "project", lambda call: FOLDERS[call.folder]),
        ):
            exported = site.get(f"/-/traces/usage.csv?by={part}&{address}").text
            answers = {
                "command": costs(index.json("query", query, *options("-p ", filters)), column),
                "library": costs(library.query(query, **filters), column),
                "query page": costs(site.json(f"/{query}.json?_shape=array&{address}"), column),
                "usage page": costs(usage[f"{part}s"], "name"),
                "usage CSV": costs(csv.DictReader(io.StringIO(exported)), part),
            }
            expected = sums((name_of(call), call.usd) for call in selected)
            assert answers == dict.fromkeys(answers, expected), filters

        page = site.json(f"/-/traces.json?sort=cost&{address}")
        lists = {
            "command": index.json("sessions", "--sort", "cost", *options("--", filters)),
            "page": page["sessions"],
            "library": [
                {name: getattr(each, name) for name in ("native_id", "total_cost_usd", "depth")}
                for each in library.sessions(sort="cost", **filters)
            ],
        }
        answers = {
            name: sums((row["native_id"], row["total_cost_usd"]) for row in rows if not row["depth"])
            for name, rows in lists.items()
        } | {"query": costs(library.query("costliest_sessions", **filters), "native_id")}
        expected = sums((call.session, call.usd) for call in selected)
        assert answers == dict.fromkeys(answers, expected), filters
        assert all(list(each.values()) == sorted(each.values(), reverse=True) for each in answers.values())
        assert (page["cost_usd"] or 0) == pytest.approx(sum(expected.values()))
        forks = {row["native_id"] for row in lists["page"] if row["forked_id"]}
        assert {row["native_id"] for row in library.query("forks", **filters)} == forks
    library.close()
    assert with_rows > 6


def test_plain_sqlite_gives_the_same_figures(tmp_path):
    calls = write_history(tmp_path / "traces", 7)
    query = find_query("cost_by_project")
    index = Index(tmp_path / "traces.db").build(tmp_path / "traces")
    with closing(sqlite3.connect(index.path)) as db:
        db.row_factory = sqlite3.Row
        # Only the plugin can tell what an address, or a decomposed accent, stands for.
        for typed in TYPED.keys() - {"git@git.example:acme/shop.git", "cafe\u0301"}:
            given = dict.fromkeys(query.parameters, "") | {"project": typed, "since": "2026-03-08"}
            since = datetime(2026, 3, 8).astimezone(UTC)
            expected = sums(
                (FOLDERS[c.folder], c.usd) for c in calls if c.folder in TYPED[typed] and c.at >= since
            )
            assert costs(db.execute(query.sql, given), "project_key") == expected, typed


def options(prefix, filters):
    return [word for name, value in filters.items() for word in (*f"{prefix}{name}".split(), value)]

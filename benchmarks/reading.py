"""Pages, their JSON, commands and canned queries, over indexes that are already built."""

import http.client
import json
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

from .measure import Command, Corpus, duration, empty, heading, medians, race, row, seconds
from .shapes import prose, session

_PAGES = "/traces/-/traces"
_WORDS = ("deadlock", "error")  # a rare word and a common one
_MEMORIES = (
    "the preview kept flickering while I typed so we slowed the updates down",
    "wanted to know why none of our tests had caught the bug with an empty remote",
    "relase signing faild expired agreement",
    "リリースの途中で署名に失敗したとき",
)
_PEER_PORT = 18080


class Client:
    def __init__(self, port: int, headers: dict[str, str]) -> None:
        self.port, self.headers, self.body = port, headers, b""

    def seconds(self, path: str) -> float:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            started = time.perf_counter()
            connection.request("GET", path, headers=self.headers)
            response = connection.getresponse()
            self.body = response.read()
            if response.status != 200:
                raise RuntimeError(f"{path} gave {response.status}: {self.body[:300]!r}")
            return time.perf_counter() - started

    def median(self, path: str, runs: int = 9) -> float:
        return medians(runs, lambda: self.seconds(path))[0]

    def after_a_change(self, path: str, index: Path) -> float:
        """Lists and totals are kept until the index is written to, so this writes to it before each request."""

        def fresh() -> float:
            with closing(sqlite3.connect(index)) as db, db:
                db.execute("INSERT OR REPLACE INTO _meta VALUES ('benchmark', ?)", (time.time(),))
            return self.seconds(path)

        return medians(9, fresh)[0]


@contextmanager
def _running(command: Command) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def _our_server(corpus: Corpus) -> Iterator[Client]:
    with _running(corpus.ours("serve", "--no-build", "--no-open", "--port", "0")) as process:
        url = urlsplit(process.stdout.readline().strip())
        yield Client(url.port, {"Authorization": f"Bearer {parse_qs(url.query)['token'][0]}"})


@contextmanager
def _peer_server(corpus: Corpus) -> Iterator[Client]:
    with _running(
        corpus.peer("serve", "--no-browser", "--no-sync", "--no-update-check", "--port", str(_PEER_PORT))
    ):
        client = Client(_PEER_PORT, {})
        for _ in range(600):
            try:
                client.seconds("/api/v1/sessions/sidebar-index")
                break
            except ConnectionError:
                time.sleep(0.1)
        yield client


def _examples(corpus: Corpus) -> tuple[str, int, int]:
    """The longest Claude Code Session, and an Item of it with its Record."""
    with closing(sqlite3.connect(corpus.index)) as db:
        return db.execute(
            """SELECT native_id, item_id, record_id FROM _items JOIN _sessions USING (session_id)
               WHERE session_id = (SELECT session_id FROM _sessions WHERE runtime = 'claude' ORDER BY items DESC LIMIT 1)
               AND role = 'tool.output' ORDER BY position LIMIT 1"""
        ).fetchone()


def measure_json(corpus: Corpus) -> None:
    heading(f"JSON: {corpus.name}")
    native_id = _examples(corpus)[0]
    routes = {
        "Session list": (".json", "sessions/sidebar-index"),
        "A transcript's first page": (f"/session/claude/{native_id}.json", f"sessions/{native_id}/messages"),
        **{
            f"Search for `{word}`": (f"/search.json?q={word}", f"search/content?pattern={word}")
            for word in _WORDS
        },
        "Usage": ("/usage.json", "usage/summary?from=2025-01-01&to=2027-12-31"),
    }
    with _our_server(corpus) as ours, _peer_server(corpus) as peer:
        for figure, (path, peer_path) in routes.items():
            own, theirs = medians(
                25, partial(ours.seconds, _PAGES + path), partial(peer.seconds, f"/api/v1/{peer_path}")
            )
            race(figure, own, theirs)
            if figure in ("Session list", "Usage"):
                race(f"{figure}, after a change", ours.after_a_change(_PAGES + path, corpus.index), theirs)
        for word in _WORDS if shutil.which("rg") else ():
            scan = ["rg", "--hidden", "--no-ignore", "--count", "--ignore-case", word, corpus.home]
            (raw,) = medians(3, lambda scan=scan: seconds(scan))
            race(f"Search for `{word}`", ours.median(f"{_PAGES}/search.json?q={word}"), raw, "ripgrep")


def _page_times(corpus: Corpus) -> dict[str, float]:
    native_id, item_id, record_id = _examples(corpus)
    pages = {
        "Sessions": "",
        "Session": f"/session/claude/{native_id}",
        "Item": f"/item/{item_id}",
        "Record": f"/record/{record_id}",
        "Search": f"/search?q={_WORDS[0]}",
        **{f"Search from memory {n}": f"/search?q={quote(text)}" for n, text in enumerate(_MEMORIES, 1)},
        "Files": "/files?path=README.md",
        "Usage": "/usage",
        "Queries": "/queries",
    }
    commands = {
        "search": [_WORDS[0]],
        "sessions": [],
        "show": [native_id],
        "query": ["SELECT count(*) FROM sessions"],
        "record": ["verify", str(record_id)],
        "status": [],
        "schema": [],
    }
    with _our_server(corpus) as client:
        times = {f"{name} page": client.median(_PAGES + path) for name, path in pages.items()}
        times["Sessions page, after a change"] = client.after_a_change(_PAGES, corpus.index)
        times |= {
            f"Datasette's `{name}` page": client.median(f"/traces/{name}", 3)
            for name in ("items", "timeline")
        }
        listed = json.loads(
            subprocess.run(corpus.ours("query", "--list", "--json"), capture_output=True).stdout
        )
        queries = [client.median(f"/traces/{quote(query['name'])}.json", 3) for query in listed]
    times |= {"Median canned query": sorted(queries)[len(queries) // 2], "Slowest canned query": max(queries)}
    for name, arguments in commands.items():
        command = corpus.ours(name, *arguments)
        (times[f"`{name}` command"],) = medians(5, lambda command=command: seconds(command))
    from_memory, bare = corpus.ours("search", _MEMORIES[0]), [sys.executable, "-c", "import click"]
    times["`search` from memory"], times["Python with click, alone"] = medians(
        9, partial(seconds, from_memory), partial(seconds, bare)
    )
    return times


def measure_pages(small: Corpus, large: Corpus) -> None:
    heading(f"Pages and commands: {large.name}, beside {small.name}")
    base = _page_times(small)
    for figure, taken in _page_times(large).items():
        row(figure, duration(taken), duration(base[figure]), f"{taken / base[figure]:.1f}× the time")


def measure_long_session(scratch: Path) -> None:
    heading("A Session of 50,000 Items, beside one of 500")
    shapes = {"In Loops of 10": ((5000, 4), (50, 4)), "In one Loop": ((1, 25_000), (1, 250))}
    traces = {
        name: [session(scratch / "home", *size, lambda: prose(400)) for size in sizes]
        for name, sizes in shapes.items()
    }
    corpus = Corpus("", scratch / "home", scratch, 1)
    seconds(corpus.ours("build", corpus.home))
    with _our_server(corpus) as client:
        for name, (long, short) in traces.items():
            base, taken = (
                client.median(f"{_PAGES}/session/claude/{trace.session}") for trace in (short, long)
            )
            row(
                name,
                f"{duration(taken)}, {len(client.body) / 1000:.0f} kB",
                duration(base),
                f"{taken / base:.1f}× the time",
            )
    empty(scratch)

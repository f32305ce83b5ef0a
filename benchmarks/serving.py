"""Both tools' servers, and their JSON side by side."""

import http.client
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from .measure import Corpus, heading, medians, race, running, seconds

PAGES = "/traces/-/traces"
WORDS = ("deadlock", "error")  # a rare word and a common one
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
        """Lists and totals are kept until the index is written to, so this writes to it first."""
        with closing(sqlite3.connect(index)) as db, db:
            db.execute("INSERT OR REPLACE INTO _meta VALUES ('benchmark', ?)", (time.time(),))
        return self.seconds(path)


@contextmanager
def our_server(corpus: Corpus) -> Iterator[Client]:
    with running(corpus.ours("serve", "--no-build", "--no-open", "--port", "0")) as process:
        url = urlsplit(process.stdout.readline().strip())
        yield Client(url.port, {"Authorization": f"Bearer {parse_qs(url.query)['token'][0]}"})


@contextmanager
def _peer_server(corpus: Corpus) -> Iterator[Client]:
    with running(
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


def examples(corpus: Corpus) -> tuple[str, int, int]:
    """The longest Claude Code Session, and an Item of it with its Record."""
    with closing(sqlite3.connect(corpus.index)) as db:
        return db.execute(
            """SELECT native_id, item_id, record_id FROM _items JOIN _sessions USING (session_id)
               WHERE session_id = (SELECT session_id FROM _sessions WHERE runtime = 'claude' ORDER BY items DESC LIMIT 1)
               AND role = 'tool.output' ORDER BY position LIMIT 1"""
        ).fetchone()


def measure_json(corpus: Corpus) -> None:
    heading(f"JSON: {corpus}")
    seconds(corpus.ours("build", corpus.home))
    seconds(corpus.peer("sync"))
    native_id = examples(corpus)[0]
    routes = {
        "Session list": (".json", "sessions/sidebar-index"),
        "A transcript's first page": (f"/session/claude/{native_id}.json", f"sessions/{native_id}/messages"),
        **{
            f"Search for `{word}`": (f"/search.json?q={word}", f"search/content?pattern={word}")
            for word in WORDS
        },
        "Usage": ("/usage.json", "usage/summary?from=2025-01-01&to=2027-12-31"),
    }
    with our_server(corpus) as ours, _peer_server(corpus) as peer:
        for figure, (path, peer_path) in routes.items():
            own, theirs = medians(
                25, partial(ours.seconds, PAGES + path), partial(peer.seconds, f"/api/v1/{peer_path}")
            )
            race(figure, own, theirs)
            if figure in ("Session list", "Usage"):
                fresh = partial(ours.after_a_change, PAGES + path, corpus.index)
                race(f"{figure}, after a change", *medians(9, fresh), theirs)
        for word in WORDS if shutil.which("rg") else ():
            scan = ["rg", "--hidden", "--no-ignore", "--count", "--ignore-case", word, corpus.home]
            with suppress(subprocess.CalledProcessError):  # the word is not in these traces
                (raw,) = medians(3, partial(seconds, scan))
                race(f"Search for `{word}`", ours.median(f"{PAGES}/search.json?q={word}"), raw, "ripgrep")

"""Each page, command, MCP tool and canned query, on a large index against a small one."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote

from .agent import connected_agent
from .blaming import repository_to_blame
from .building import cold_build
from .measure import Corpus, duration, empty, heading, medians, row, seconds
from .serving import PAGES, WORDS, examples, our_server
from .shapes import prose, session

Measures = dict[str, Callable[[], float]]

_MEMORIES = (
    "the preview kept flickering while I typed so we slowed the updates down",
    "wanted to know why none of our tests had caught the bug with an empty remote",
    "relase signing faild expired agreement",
    "リリースの途中で署名に失敗したとき",
)
_RELATIONS = ("sessions", "items", "timeline", "blobs", "model_calls", "shell_commands")


def measure_asking(small: Corpus, large: Corpus) -> None:
    """The two take turns, so that a slow spell of the machine falls on both."""
    heading(f"Building: {large}, beside {small}")
    if not large.index.exists():
        (base,) = medians(3, lambda: cold_build(small) / small.bytes * 1e6)
        _compare("Cold, for each MB", cold_build(large) / large.bytes * 1e6, base)
    for corpus in small, large:
        seconds(corpus.ours("build", corpus.home))
    for title, runs, part in (
        ("Pages", 7, _pages),
        ("Commands", 7, _commands),
        ("MCP tools", 5, _tools),
        ("Canned queries, by the command", 1, _queries),
    ):
        heading(f"{title}: {large}, beside {small}")
        with part(large) as measures, part(small) as bases:
            for figure, measure in measures.items():
                _compare(figure, *medians(runs, measure, bases[figure]))


def _compare(figure: str, taken: float, base: float) -> None:
    row(figure, duration(taken), duration(base), f"{taken / base:.2f}× the time")


@contextmanager
def _pages(corpus: Corpus) -> Iterator[Measures]:
    native_id, item_id, record_id = examples(corpus)
    pages = {
        "Sessions": "",
        "Session": f"/session/claude/{native_id}",
        "Its changes": f"/changes/claude/{native_id}",
        "Item": f"/item/{item_id}",
        "Record": f"/record/{record_id}",
        **{f"Search for `{word}`": f"/search?q={word}" for word in WORDS},
        **{f"Search from memory {n}": f"/search?q={quote(text)}" for n, text in enumerate(_MEMORIES, 1)},
        "Search for a word that is nowhere": "/search?q=zqxjw",
        "Files": "/files",
        "One file": "/files?path=README.md",
        "Usage": "/usage",
        "Queries": "/queries",
    }
    with our_server(corpus) as client:
        tables = {f"Datasette's `{name}`": f"/traces/{name}" for name in _RELATIONS}
        tables["Datasette's page of the database"] = "/traces"
        kept = {f"{name}, after a change": PAGES + pages[name] for name in ("Sessions", "Usage")}
        yield {
            **_each(client.seconds, {name: PAGES + path for name, path in pages.items()} | tables),
            **_each(partial(client.after_a_change, index=corpus.index), kept),
        }


@contextmanager
def _commands(corpus: Corpus) -> Iterator[Measures]:
    native_id, _, record_id = examples(corpus)
    repository, file = repository_to_blame(corpus)
    commands = {
        **{f"`search {word}`": ["search", word] for word in WORDS},
        "`search` from memory": ["search", _MEMORIES[0]],
        "`sessions`": ["sessions"],
        "`show`": ["show", native_id],
        "`resume`": ["resume", native_id],
        "`query`": ["query", "SELECT count(*) FROM sessions"],
        "`record verify`": ["record", "verify", str(record_id)],
        "`build`, with nothing to do": ["build", corpus.home],
        "`status`": ["status"],
        "`schema`": ["schema"],
        "`blame FILE`": ["blame", file, "--json"],
        "`blame --commit`": ["blame", "--commit", "HEAD", "--repo", repository, "--json"],
    }
    bare = {"Python with click, alone": [sys.executable, "-c", "import click"]}
    yield _each(seconds, bare | {name: corpus.ours(*words) for name, words in commands.items()})


@contextmanager
def _tools(corpus: Corpus) -> Iterator[Measures]:
    native_id, _, record_id = examples(corpus)
    repository, _ = repository_to_blame(corpus)
    calls = {
        "`search`": ("search", {"query": WORDS[0]}),
        "`search` from memory": ("search", {"query": _MEMORIES[0]}),
        "`sessions`": ("sessions", {}),
        "`show`": ("show", {"session": native_id}),
        "`query`": ("query", {"query": "SELECT count(*) FROM sessions"}),
        "`blame`": ("blame", {"commit": "HEAD", "repo": str(repository)}),
        "`record`": ("record", {"record_id": record_id}),
    }
    with connected_agent(corpus) as agent:
        yield _each(lambda call: agent.seconds(*call), calls)


@contextmanager
def _queries(corpus: Corpus) -> Iterator[Measures]:
    """A page would stop the slowest at its time limit."""
    listed = subprocess.run(corpus.ours("query", "--list", "--json"), capture_output=True, check=True).stdout
    names = [query["name"] for query in json.loads(listed)]
    yield _each(seconds, {f"`{name}`": corpus.ours("query", name) for name in names})


def _each(measure: Callable[..., float], cases: dict[str, object]) -> Measures:
    return {figure: partial(measure, case) for figure, case in cases.items()}


def measure_long_session(scratch: Path) -> None:
    heading("A Session of 50,000 Items, beside one of 500")
    shapes = {"In Loops of 10": ((5000, 4), (50, 4)), "In one Loop": ((1, 25_000), (1, 250))}
    traces = {
        name: [session(scratch / "home", *size, lambda: prose(400)) for size in sizes]
        for name, sizes in shapes.items()
    }
    corpus = Corpus("", scratch / "home", scratch)
    seconds(corpus.ours("build", corpus.home))
    with our_server(corpus) as client:
        for name, (long, short) in traces.items():
            base, taken = (
                client.median(f"{PAGES}/session/claude/{trace.session}") for trace in (short, long)
            )
            row(
                name,
                f"{duration(taken)}, {len(client.body) / 1000:.0f} kB",
                duration(base),
                f"{taken / base:.1f}× the time",
            )
    empty(scratch)

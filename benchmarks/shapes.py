"""Traces of awkward shapes, made up here, each built cold beside agentsview."""

import json
import random
import subprocess
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from .building import cold_build
from .measure import Corpus, duration, empty, heading, medians, peak_megabytes, row, seconds

_PATIENCE_SECONDS = 90
_RNG = random.Random(0)
_WORDS = ["".join(_RNG.choices("etaoinshrdlucmfw", k=_RNG.randint(2, 9))) for _ in range(5000)]
_HAN = [chr(0x4E00 + number) for number in range(3000)]


def prose(size: int) -> str:
    return " ".join(_RNG.choices(_WORDS, k=size // 6))


def chinese(size: int) -> str:
    return "".join(_RNG.choices(_HAN, k=size // 3))


class ClaudeTrace:
    """Lines of one Claude Code Session."""

    def __init__(self) -> None:
        self.session, self.parent = self._id(), None
        self.time = datetime(2026, 3, 2, tzinfo=UTC)

    def loop(self, calls: int, output: Callable[[], str]) -> Iterator[str]:
        yield self.line("user", {"role": "user", "content": prose(200)})
        for _ in range(calls):
            call = {"type": "tool_use", "id": f"toolu_{self._id()}", "name": "Bash"}
            yield self._response(
                call | {"input": {"command": f"grep -rn {prose(12)} src | head -50"}}, "tool_use"
            )
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": output()}
            yield self.line("user", {"role": "user", "content": [result]})
        yield self._response({"type": "text", "text": prose(600)}, "end_turn")

    def line(self, kind: str, message: dict[str, object]) -> str:
        self.time += timedelta(seconds=3)
        parent, self.parent = self.parent, self._id()
        line = {
            "parentUuid": parent,
            "isSidechain": False,
            "type": kind,
            "message": message,
            "uuid": self.parent,
        }
        line |= {"timestamp": self.time.strftime("%Y-%m-%dT%H:%M:%S.000Z"), "sessionId": self.session}
        return json.dumps(line | {"cwd": "/home/dev/app", "version": "2.1.200"}, ensure_ascii=False) + "\n"

    def write(self, home: Path, lines: Iterator[str] | list[str]) -> Path:
        path = home / ".claude" / "projects" / "-home-dev-app" / f"{self.session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a", encoding="utf-8") as file:
            file.writelines(lines)
        return path

    def _response(self, block: dict[str, object], stop: str) -> str:
        usage = {"input_tokens": 5, "cache_read_input_tokens": 40_000, "output_tokens": 200}
        message = {
            "id": f"msg_{self._id()}",
            "role": "assistant",
            "model": "claude-sonnet-4-5",
            "usage": usage,
        }
        return self.line("assistant", message | {"content": [block], "stop_reason": stop})

    @staticmethod
    def _id() -> str:
        return str(uuid.UUID(int=_RNG.getrandbits(128), version=4))


def session(home: Path, loops: int, calls: int, output: Callable[[], str]) -> ClaudeTrace:
    trace = ClaudeTrace()
    trace.write(home, (line for _ in range(loops) for line in trace.loop(calls, output)))
    return trace


def _tiny_sources(home: Path) -> None:
    for _ in range(50_000):
        session(home, 1, 0, str)


def _forks(home: Path) -> None:
    parent = ClaudeTrace()
    history = [line for _ in range(50) for line in parent.loop(10, lambda: prose(1500))]
    parent.write(home, history)
    for number in range(200):
        fork = ClaudeTrace()
        fork.parent, fork.time = parent.parent, parent.time + timedelta(hours=number)
        fork.write(
            home, [*(line.replace(parent.session, fork.session) for line in history), *fork.loop(2, str)]
        )


SHAPES: dict[str, tuple[str, Callable[[Path], object]]] = {
    "tiny": ("50,000 tiny Sources", _tiny_sources),
    "huge": ("One Source of 1 GB", lambda home: session(home, 6500, 20, lambda: prose(6000))),
    "loop": ("A Loop of 50,000 Items", lambda home: session(home, 1, 25_000, lambda: prose(400))),
    "records": ("Records of 50 MB", lambda home: session(home, 1, 4, lambda: prose(1 << 20) * 45)),
    "chinese": (
        "Chinese text",
        lambda home: [session(home, 20, 10, lambda: chinese(3000)) for _ in range(100)],
    ),
    "forks": ("200 forks of one long Session", _forks),
}


def measure_shapes(scratch: Path, names: list[str], runs: int) -> None:
    heading("Awkward shapes, built cold")
    for name in names:
        title, write = SHAPES[name]
        empty(scratch)
        write(scratch / "home")
        corpus = Corpus(title, scratch / "home", scratch)
        memory = peak_megabytes(corpus.ours("build", corpus.home))
        ours, peer = medians(runs, partial(cold_build, corpus), partial(_patient_sync, corpus))
        over = "over " * (peer >= _PATIENCE_SECONDS)
        row(
            f"{title} ({corpus.bytes / 1e6:,.0f} MB)",
            f"{duration(ours)}, {memory:.0f} MB",
            f"agentsview {over}{duration(peer)}",
            f"{over}{peer / ours:.2f}× as fast",
        )
    empty(scratch)


def _patient_sync(corpus: Corpus) -> float:
    empty(corpus.peer_data)
    try:
        return seconds(corpus.peer("sync"), _PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return _PATIENCE_SECONDS


def measure_append(scratch: Path) -> None:
    heading("Growth")
    trace = session(scratch / "home", 650, 20, lambda: prose(6000))
    corpus = Corpus("", scratch / "home", scratch)

    def append() -> float:
        trace.write(corpus.home, [trace.line("user", {"role": "user", "content": prose(200)})])
        return seconds(corpus.ours("build", corpus.home))

    (cold,), (grown,) = medians(3, lambda: cold_build(corpus)), medians(5, append)
    figure = f"One line appended to a Source of {corpus.bytes / 1e6:.0f} MB"
    row(figure, duration(grown), f"building it {duration(cold)}", f"{grown / cold:.2f} of the time")
    empty(scratch)

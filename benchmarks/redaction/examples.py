"""The examples of `secrets.txt` and `innocent.txt`, as redaction would meet them.

Each line is `SETTING ¦ TEXT`, with ⏎ for a line break and ⇥ for a tab. ⟦P⟧ is a slot for a secret, and a name in
angle quotes one for an innocent value; `values.py` fills both. A setting is one of:

    PATH            a file                      >  QUESTION     a person's message, after that question if any
    $               a command line              <               an agent's message
    $ COMMAND       its output                  @TOOL           the arguments of a call
                                                @TOOL ARGUMENTS its output
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from datasette_trace_index.snapshot.redaction.setting import Setting

from .values import Values


class Example(NamedTuple):
    line: str
    text: bytes
    setting: Setting
    secrets: list[tuple[int, int]]


def examples(times: int, seed: int = 0) -> Iterator[Example]:
    values, innocent = Values(seed), _lines("innocent.txt")
    files = [line.partition(" ¦ ")[2] for line in innocent if line[0] not in "$<>@"]
    remarks = [line.partition(" ¦ ")[2] for line in innocent if line[0] == "<"]
    for line in _lines("secrets.txt") + innocent:
        for _ in range(times):
            where, _, text = line.partition(" ¦ ")
            # Most lines of a file have others around them, which are no evidence.
            if where[0] not in "$<>@" and re.search("[=:(]", text) and values.pick(True, False):
                text = f"{values.random.choice(files)}⏎⏎{text}⏎⏎{values.random.choice(files)}"
            if where[0] not in "$<>@" and values.random.random() < 0.3:
                text += "⏎⏎and so on" * 200
            if where == ">" and values.pick(True, False):
                where += " " + values.random.choice(remarks)  # the agent's last words need not be about it
            yield example(line, where, text, values)


def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def example(line: str, where: str, text: str, values: Values) -> Example:
    filled = re.sub(r"‹(\w+)›", lambda slot: values.of(slot[1]), f"{where} ¦ {text}")
    filled = re.sub(r"⟦(\w)⟧", lambda slot: f"⟦{values.of(slot[1])}⟧", filled)
    where, _, marked = filled.replace("⏎", "\n").replace("⇥", "\t").partition(" ¦ ")
    marked, setting = _set_in(where, marked, values)
    content, secrets = b"", []
    for number, piece in enumerate(re.split("[⟦⟧]", marked)):
        secrets += [(len(content), len(content) + len(piece.encode()))] * (number % 2)
        content += piece.encode()
    return Example(line, content, setting, secrets)


def _set_in(where: str, text: str, values: Values) -> tuple[str, Setting]:
    kind, rest = where[0], where[1:].strip()
    if kind == ">":
        return text, Setting("human.request", question=rest)
    if kind == "<":
        return text, Setting("agent.final_answer")
    if kind == "$" and rest:
        return text, Setting("tool.output", "Bash", rest)
    if kind == "$":
        return _as_arguments("command", text), Setting(
            "agent.tool_call.shell", "Bash", re.sub("[⟦⟧]", "", text)
        )
    if kind == "@":
        tool, _, arguments = rest.partition(" ")
        if arguments:
            return text, Setting("tool.output", tool, arguments=arguments)
        return text.replace('"', "\x02"), Setting("agent.tool_call", tool)
    numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(text.split("\n"), 1))
    return values.pick(
        (numbered, Setting("tool.output", "Read", path=where)),
        (text, Setting("tool.output", "Bash", f"cat {where}")),
        (_as_arguments("content", text), Setting("agent.tool_call", "Write", path=where)),
    )


def _as_arguments(name: str, text: str) -> str:
    return f"[\x02Tool\x02,{{\x02{name}\x02:\x02{text}\x02}},null]"

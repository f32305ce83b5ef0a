"""A terse way to write a Claude Code trace, for tests that are not about any one Runtime."""

import copy
import difflib
from datetime import UTC, datetime, timedelta

from .support import jsonl, write_jsonl

MODEL = "claude-sonnet-4-5"


class Trace:
    """`Trace("s1").ask("hello").shell("ls", "a.txt").answer("done").write(folder)`"""

    def __init__(self, session="s1", cwd="/home/dev/app", start="2026-03-02T09:00:00"):
        self.session, self.cwd, self.lines = session, cwd, []
        self.time = datetime.fromisoformat(start).replace(tzinfo=UTC)
        self.extra = {}

    def ask(self, text):
        return self._line("user", {"role": "user", "content": text}, origin={"kind": "human"})

    def say(self, text, **usage):
        return self._respond({"type": "text", "text": text}, "tool_use", **usage)

    def answer(self, text, **usage):
        return self._respond({"type": "text", "text": text}, "end_turn", **usage)

    def tool(self, name, arguments, output="", failed=False):
        call = f"toolu_{self.session}_{len(self.lines)}"
        self._respond({"type": "tool_use", "id": call, "name": name, "input": arguments}, "tool_use")
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self._line("user", {"role": "user", "content": [result]})

    def shell(self, command, output="", exit_code=0):
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, text, failed=bool(exit_code))

    def write_file(self, path, content, overwritten=None):
        """With `overwritten`, the result says what the file held."""
        self.tool("Write", {"file_path": path, "content": content})
        if overwritten is not None:
            lines = list(difflib.unified_diff(overwritten.splitlines(), content.splitlines(), lineterm=""))[
                3:
            ]
            result = {"type": "update", "filePath": path, "content": content}
            self.lines[-1]["toolUseResult"] = result | {"structuredPatch": [{"lines": lines}]}
        return self

    def edit(self, path, old, new, failed=False):
        return self.tool("Edit", {"file_path": path, "old_string": old, "new_string": new}, failed=failed)

    def fork(self, session, hours_later=1):
        """A copy of the history so far that names no parent, as Claude Code makes them."""
        fork = copy.deepcopy(self)
        fork.session, fork.time = session, self.time + timedelta(hours=hours_later)
        for line in fork.lines:
            line["sessionId"] = session
        return fork

    def subagent(self, agent_id):
        child = Trace(f"{self.session}-{agent_id}", self.cwd, self.time.replace(tzinfo=None).isoformat())
        child.extra = {"sessionId": self.session, "agentId": agent_id, "isSidechain": True}
        return child

    @property
    def bytes(self):
        return jsonl(self.lines)

    def write(self, folder):
        return write_jsonl(folder / f"{self.session}.jsonl", self.lines)

    def _respond(self, block, stop_reason, input=100, output=10, model=MODEL):
        message = {
            "id": f"msg_{self.session}_{len(self.lines)}",
            "role": "assistant",
            "model": model,
            "content": [block],
            "stop_reason": stop_reason,
            "usage": {"input_tokens": input, "output_tokens": output},
        }
        return self._line("assistant", message)

    def _line(self, kind, message, **members):
        self.time += timedelta(seconds=5)
        line = {
            "type": kind,
            "uuid": f"{self.session}-{len(self.lines)}",
            "parentUuid": self.lines[-1]["uuid"] if self.lines else None,
            "sessionId": self.session,
            "timestamp": self.time.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "cwd": self.cwd,
            "message": message,
        }
        self.lines.append(line | members | self.extra)
        return self

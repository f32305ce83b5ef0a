"""Claude Code lines for tests. Each follows the one before unless it names another parent."""

from tests.support import write_jsonl

NOTHING = object()


class Lines(list):
    def __init__(self, session="s", hour=10, **stamp):
        self.session, self.hour, self.stamp, self.last = session, hour, stamp, None

    def bare(self, kind, **members):
        time = f"2026-03-01T{self.hour}:{len(self) // 60:02}:{len(self) % 60:02}Z"
        self.append({"type": kind, "sessionId": self.session, "timestamp": time, **members})

    def line(self, kind, parent=NOTHING, **members):
        parent = self.last if parent is NOTHING else parent
        self.last = f"{self.session}-{self.stamp.get('agentId', '')}{len(self)}"
        self.bare(
            kind, **{"uuid": self.last, "parentUuid": parent, "cwd": "/w/my-app", **self.stamp, **members}
        )
        return self.last

    def user(self, content, **members):
        return self.line("user", message={"role": "user", "content": content}, **members)

    def reply(
        self, block, stop="end_turn", id=None, output=5, model="claude-sonnet-4-5", usage=(), **members
    ):
        message = {
            "id": id or f"msg-{self.session}-{self.stamp.get('agentId', '')}{len(self)}",
            "model": model,
            "content": [{"type": "text", "text": block} if isinstance(block, str) else block],
            "stop_reason": stop,
            "usage": {"input_tokens": 10, "output_tokens": output, **dict(usage)},
        }
        return self.line("assistant", message=message, **members)

    def call(self, call_id, name, arguments, **members):
        block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        return self.reply(block, "tool_use", **members)

    def result(self, call_id, text, block=(), **members):
        return self.user(
            [{"type": "tool_result", "tool_use_id": call_id, "content": text, **dict(block)}], **members
        )

    def attach(self, kind, **members):
        return self.line("attachment", attachment={"type": kind, **members})

    def queue(self, operation, content=None):
        self.bare("queue-operation", operation=operation, content=content)

    def turn(self, request, answer="Done.", **members):
        self.user(request, **members)
        return self.reply(answer)

    def save(self, folder, name=None):
        return write_jsonl(folder / f"{name or self.session}.jsonl", self)

"""What a transcript and the two databases have in common. Each gives the same keys, so that they merge."""

from msgspec import Struct, field

from datasette_trace_index.adapters import (
    ItemRef,
    Json,
    Outcome,
    Projection,
    TurnKeys,
    mapping,
    string,
    usual_script,
)

from . import tools


class Call(Struct, array_like=True):
    item: ItemRef
    key: str
    kind: str
    path: str | None


class Conversation(Struct):
    keys: TurnKeys = field(default_factory=TurnKeys)
    calls: int = 0  # in this Loop
    answer: ItemRef | None = None  # the agent's last words, if no call has followed

    def add_request(
        self, text: str | None, has_images: bool, out: Projection, *, is_typed: bool = True
    ) -> None:
        self._open_loop(text, out)
        key = self.keys.next("request")
        if not is_typed:
            out.add("runtime.notice", text, key=key)
        elif out.session.delegated_from:
            out.add("agent.delegation", text, peer=out.identity, has_images=has_images, key=key)
        else:
            out.add("human.request", text, has_images=has_images, key=key)

    def add_reasoning(self, text: str | None, out: Projection) -> None:
        if text and not text.isspace():
            key = self._next(f"reasoning/{self.calls}", out)
            out.add("agent.reasoning", text, representation="full", key=key)

    def add_text(self, text: str | None, out: Projection) -> None:
        if text := (text or "").strip():
            self.answer = out.add("agent.commentary", text, key=self._next(f"text/{self.calls}", out))
            out.end_loop("completed", self.answer, heuristic=True)

    def add_call(
        self, name: str | None, arguments: object, out: Projection, child: str | None = None
    ) -> Call:
        given, kind = mapping(arguments), tools.kind_of(name)
        key = self._next(kind, out)
        self.calls, self.answer = self.calls + 1, None
        out.reopen_loop()
        if kind == "task":
            item = out.add("agent.delegation", string(given.get("prompt")), peer=child, key=key)
        elif kind == "shell" and (command := string(given.get("command"))):
            folder = tools.folder_in(given)
            scripts = usual_script(command, out, folder)
            item = out.tool_call(name, arguments, scripts=scripts, working_directory=folder, key=key)
        else:
            item = out.tool_call(name, arguments, files=tools.files_touched(name, given), key=key)
        return Call(item, key, kind, tools.path_in(given))

    def end(self, outcome: Outcome, error: str | None, out: Projection) -> None:
        if error:
            out.add("runtime.notice", error, key=self._next("error", out))
        out.end_loop(outcome, self.answer if outcome == "completed" else None)

    def _open_loop(self, request: str | None, out: Projection) -> None:
        out.open_loop(key=self.keys.next_loop(out.identity, request))
        self.calls, self.answer = 0, None

    def _next(self, kind: str, out: Projection) -> str:
        if out.loop is None:
            self._open_loop(None, out)
        return self.keys.next(kind)


def describe(head: Json, out: Projection) -> None:
    """From the first row of either store."""
    name = string(head.get("name"))
    out.describe(name=None if name == "New Agent" else name, working_directory=string(head.get("folder")))
    if parent := string(head.get("parent")):
        out.delegated_from(parent)

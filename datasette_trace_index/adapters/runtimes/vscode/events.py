"""The transcript that Copilot Chat writes for hooks. It has Copilot CLI's events, with no output, model or usage."""

from msgspec import Struct, field

from datasette_trace_index.adapters import ItemRef, Json, Projection, TurnKeys, mapping, mappings, string

from . import tools

_BOOKKEEPING = ("session.start", "assistant.turn_start", "assistant.turn_end")


def transcript_id(record: Json) -> str | None:
    data = mapping(record.get("data"))
    is_start = record.get("type") == "session.start" and "vscodeVersion" in data
    return string(data.get("sessionId")) if is_start else None


class Events(Struct):
    """Its keys are those of the stored chat, with which it merges."""

    keys: TurnKeys = field(default_factory=TurnKeys)
    calls: dict[str, tuple[ItemRef | None, str]] = {}  # by id: the Item, unless it delegates, and its key

    def push(self, record: Json, out: Projection) -> None:
        data = mapping(record.get("data"))
        match kind := record.get("type"):
            case "user.message":
                text, self.calls = string(data.get("content")), {}
                out.open_loop(key=self.keys.next_loop(out.identity, text))
                out.add("human.request", text, key=self.keys.next("request"))
            case "assistant.message":
                self._add_message(data, out)
            case "tool.execution_start":
                self._add_call(data | {"name": data.get("toolName")}, out)
            case "tool.execution_complete":
                item, key = self.calls.get(str(data.get("toolCallId")), (None, ""))
                text = string(mapping(data.get("result")).get("content"))
                failed = data.get("success") is False
                if item is not None and (text or failed):
                    out.add("tool.output", text, call=item, failed=failed, key=f"{key}/output")
            case _ if kind not in _BOOKKEEPING:
                out.unknown(kind)

    def _add_message(self, data: Json, out: Projection) -> None:
        if out.loop is None:
            out.open_loop(key=self.keys.next_loop(out.identity, None))
        if thought := string(data.get("reasoningText")):
            out.add("agent.reasoning", thought, representation="full", key=self.keys.next("agent.reasoning"))
        if text := (string(data.get("content")) or "").strip():
            answer = out.add("agent.commentary", text, key=self.keys.next("agent.commentary"))
            out.end_loop("completed", answer, heuristic=True)  # until a call follows
        for call in mappings(data.get("toolRequests")):
            self._add_call(call, out)

    def _add_call(self, made: Json, out: Projection) -> None:
        id, call = str(made.get("toolCallId")), tools.made_call(made)
        if id in self.calls:
            return
        out.reopen_loop()
        item, key = None, self.keys.next(f"call/{call.name}")
        if call.name == tools.SUBAGENT:
            out.add("agent.delegation", string(mapping(call.arguments).get("prompt")), key=key)
        else:
            item = tools.add_call(call, key, out)
        self.calls[id] = item, key

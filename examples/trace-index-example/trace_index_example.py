"""An adapter for Notebot, a made-up Runtime."""

from collections.abc import Callable

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Edit,
    ItemRef,
    Json,
    Projection,
    count,
    hookimpl,
    integer,
    mapping,
    replacements,
    string,
)


class Notebot(Adapter):
    runtime = "notebot"
    title = "Notebot"

    calls: dict[str, ItemRef] = field(default_factory=dict)
    last_words: ItemRef | None = None

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        return string(record.get("id")) if "notebot" in record else None

    @staticmethod
    def edits(name: str | None, arguments: object) -> list[Edit]:
        given = mapping(arguments)
        return replacements(given.get("file"), [(given.get("from"), given.get("to"))])

    def push(self, record: Json, out: Projection) -> None:
        out.enter(out.identity)
        text, call = string(record.get("text")), string(record.get("call")) or ""
        match record.get("event"):
            case None:
                out.describe(working_directory=string(record.get("cwd")))
            case "ask":
                out.open_loop()
                out.add("human.request", text)
                self.last_words = None
            case "run":
                scripts = [("bash", string(record.get("command")) or "")]
                self.calls[call] = out.tool_call("run", None, scripts=scripts)
            case "change":
                self.calls[call] = out.tool_call("change", record.get("with"))
            case "result":
                out.add("tool.output", text, call=self.calls.get(call), exit_code=integer(record.get("exit")))
            case "say":
                self.last_words = out.add("agent.commentary", text)
            case "done":
                model = string(record.get("model"))
                out.model(model)
                if (output := count(record.get("output"))) is not None:
                    key = f"{out.identity}/{out.position}"
                    out.usage(key, model, input=count(record.get("input")), output=output)
                out.end_loop("completed", self.last_words)
            case other:
                out.unknown(other)


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Notebot)

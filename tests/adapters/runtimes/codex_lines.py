"""The lines of a Codex rollout."""

import json
from datetime import UTC, datetime

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.runtimes.codex.adapter import Codex
from tests.support import Index, write_jsonl

DAY = 86_400_000
T0 = 1_780_000_000_000
CWD = "/home/dev/my-app"


def uuid7(at, tail=0):
    return f"{at >> 16:08x}-{at & 0xFFFF:04x}-7000-8000-{tail:012x}"


THREAD = uuid7(T0)


def iso(at):
    return datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def stamped(at, lines):
    return [{**line, "timestamp": iso(at)} for line in lines]


def line(kind, /, **payload):
    return {"timestamp": iso(T0 + 5000), "type": kind, "payload": payload}


def event(kind, /, **members):
    return line("event_msg", type=kind, **members)


def response(kind, **members):
    return line("response_item", type=kind, **members)


def item(kind, /, **members):
    return event("item_completed", item={"type": kind, **members})


def header(id=THREAD, **members):
    return line("session_meta", **{"id": id, "cwd": CWD, "source": "cli", **members})


def message(role, *texts, **members):
    return response(
        "message", role=role, content=[{"type": "input_text", "text": t} for t in texts], **members
    )


def ask(text):
    return [message("user", text), event("user_message", message=text, images=[])]


def say(text, phase="final_answer"):
    return [event("agent_message", message=text, phase=phase), message("assistant", text, phase=phase)]


def call(id, name, **arguments):
    return response("function_call", call_id=id, name=name, arguments=json.dumps(arguments))


def output(id, text):
    return response("function_call_output", call_id=id, output=text)


def ran(id, state, body=""):
    return output(id, f"Chunk ID: a1\nWall time: 0.2500 seconds\nProcess {state}\nOutput:\n{body}")


def figures(input):
    return {"input_tokens": input, "cached_input_tokens": input // 2, "output_tokens": input // 10}


def tokens(last, total=None):
    info = {"last_token_usage": figures(last), "total_token_usage": figures(total or last)}
    return event("token_count", info=info)


def turn(id, *body, **ending):
    return [
        event("task_started", turn_id=id, model_context_window=9000),
        line("turn_context", turn_id=id, cwd=CWD, model="gpt-5.4", effort="high"),
        *body,
        event("task_complete", turn_id=id, **ending),
    ]


def rollout(folder, lines, id=THREAD):
    return write_jsonl(folder / f"rollout-2026-05-28T20-26-40-{id}.jsonl", lines)


def indexed(folder, lines):
    """The index of one rollout, which must also give the same facts when resumed after any line."""
    path = rollout(folder, lines)
    assert check_adapter(Codex, [path], mutations=10) == []
    return Index(folder / "traces.db").build(path)

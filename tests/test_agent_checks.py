"""`make agents` is not run here, but its comparison must keep up with the schema, and be able to fail."""

from dataclasses import replace

import pytest

from agent_checks.agents import AGENTS
from agent_checks.comparing import Comparison
from agent_checks.model import ScriptedModel
from agent_checks.protocols.wire import Request
from agent_checks.scenario import PROJECT, Shell
from datasette_trace_index import TraceIndex
from tests.adapters.runtimes import qwen_lines as qwen
from tests.support import jsonl

ONE_TURN = replace(
    AGENTS["qwen"],
    arguments={"new": ""},
    tools=replace(AGENTS["qwen"].tools, delegate=None),
    unwritten=("cache_write", "overwritten lines"),
)


def play(model):
    """The lines that Qwen Code would write."""
    (turn,) = ONE_TURN.turns
    yield qwen.user(turn.prompt)
    for action in [*turn.actions, None]:
        reply = model.reply(Request("qwen3", False, [turn.prompt], {"edit": None}))
        usage = {
            "promptTokenCount": reply.tokens.input,
            "cachedContentTokenCount": reply.tokens.cached,
            "candidatesTokenCount": reply.tokens.output,
            "thoughtsTokenCount": reply.tokens.reasoning,
        }
        if reply.call is None:
            yield qwen.reply(reply.text, usageMetadata=usage)
        else:
            yield qwen.reply(qwen.call(reply.call.name, **reply.call.arguments), usageMetadata=usage)
            shown = {"exitCode": action.exit_code} if isinstance(action, Shell) else {}
            yield qwen.result(reply.call.name, {"output": "Done"}, resultDisplay=shown)


@pytest.mark.parametrize(
    ("old", "new", "subjects"),
    [
        (b"", b"", []),
        (b"cachedContentTokenCount", b"renamed", ["Tokens"]),
        (b"exitCode", b"renamed", ["Commands"]),
        (b"old_string", b"renamed", ["Edits"]),
        (b"tool_result", b"renamed", ["Record", "Commands", "Edits"]),
    ],
)
def test_each_kind_of_drift_is_a_difference(tmp_path, old, new, subjects):
    model, trace = ScriptedModel(ONE_TURN.tools), tmp_path / "s.jsonl"
    trace.write_bytes(jsonl(qwen.lines(*play(model), cwd=PROJECT)).replace(old, new))
    with TraceIndex(tmp_path / "traces.db") as index:
        index.build(trace)
        differences = Comparison(ONE_TURN, model.served, index).differences()
    assert [difference.split()[0] for difference in differences] == subjects

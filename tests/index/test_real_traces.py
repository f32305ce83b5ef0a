"""Known answers for the set of real traces, counted here again from the raw lines."""

import json
import random
import re
import shutil
from collections import Counter

import pytest

from tests.support import Index

CALL_ROLES = {"agent.tool_call", "agent.tool_call.shell", "agent.delegation"}
OUTPUT_ROLES = {"tool.output", "subagent.report"}


def blocks(line):
    content = line.get("message", {}).get("content") if isinstance(line.get("message"), dict) else None
    return {block.get("type") for block in content} if isinstance(content, list) else set()


def kind_of(runtime, line):
    """'call', 'output' or None."""
    payload = line.get("payload", {}).get("type") if line.get("type") == "response_item" else None
    is_call, is_output = {
        "claude": ("tool_use" in blocks(line), "tool_result" in blocks(line)),
        "codex": (
            payload in ("function_call", "custom_tool_call"),
            payload in ("function_call_output", "custom_tool_call_output"),
        ),
        "pi": (
            "toolCall" in blocks(line),
            runtime == "pi" and line.get("message", {}).get("role") == "toolResult",
        ),
        "copilot": (
            line.get("type") == "tool.execution_start",
            line.get("type") == "tool.execution_complete",
        ),
        "antigravity": (bool(line.get("tool_calls")), False),
    }[runtime]
    return "call" if is_call else "output" if is_output else None


@pytest.fixture(scope="module")
def real(real_index):
    return Index(real_index)


def test_every_record_verifies_and_every_type_is_understood(real):
    result, status = real.json("verify"), real.json("status")
    assert (result["counts"]["verified"], result["problems"]) == (status["counts"]["records"], [])
    assert (status["not_understood"], status["failed"]) == ([], [])
    assert [
        note
        for note in status["skipped"]
        if note["path"].endswith(".jsonl") and "empty" not in note["message"]
    ] == []
    assert real.value("SELECT avg(role = 'runtime.unknown') FROM timeline") < 0.01


def test_every_tool_call_and_output_is_cited_by_an_item_of_its_role(real):
    roles, counted, miscited = {}, Counter(), Counter()
    for row in real.rows(
        "SELECT value, role FROM items JOIN timeline USING (item_id), json_each(record_ids)"
    ):
        roles.setdefault(row["value"], set()).add(row["role"])
    for source in real.rows("SELECT * FROM sources WHERE runtime != 'gemini'"):
        with open(source["locator"], "rb") as file:
            lines = [json.loads(line) for line in file if line.strip()]
        sql = "SELECT record_id FROM records WHERE source_id = ? ORDER BY source_position"
        for record_id, line in zip(real.column(sql, source["source_id"]), lines, strict=True):
            if kind := kind_of(source["runtime"], line):
                counted[source["runtime"], kind] += 1
                if not roles.get(record_id, set()) & (CALL_ROLES if kind == "call" else OUTPUT_ROLES):
                    miscited[source["runtime"], kind, *roles.get(record_id, ())] += 1
    assert counted == {
        ("claude", "call"): 4997,
        ("claude", "output"): 4992,
        ("codex", "call"): 2187,
        ("codex", "output"): 2184,
        ("pi", "call"): 632,
        ("pi", "output"): 649,
        ("copilot", "call"): 483,
        ("copilot", "output"): 481,
        ("antigravity", "call"): 13,
    }
    # The person's own `!` command is no output of the agent's tools.
    assert miscited == {("copilot", "output", "runtime.context"): 1}


def test_token_totals(real):
    rows = real.rows(
        """SELECT runtime || CASE WHEN second_hand THEN ', only in progress lines' ELSE '' END AS part,
                  count(*), sum(input), sum(cached), sum(output)
           FROM model_calls JOIN records USING (record_id) JOIN _parts USING (source_id, session_id)
           WHERE runtime IN ('claude', 'codex', 'pi') GROUP BY 1"""
    )
    assert {row["part"]: list(row.values())[1:] for row in rows} == {
        # Two unrelated Sessions each have a response with the id `msg_mock_001`.
        "claude": [4618, 524_208_859, 507_897_518, 1_962_557],
        "claude, only in progress lines": [83, 6_790_673, 6_402_093, 913],
        "codex": [1294, 114_560_227, 104_687_104, 391_910],
        "pi": [809, 77_794_787, 72_331_293, 169_025],
    }


def test_loops_sum_to_their_model_calls(real):
    for member in ("input", "cached", "cache_write", "output", "reasoning"):
        in_loops = real.value(f"SELECT sum(json_extract(usage, '$.{member}')) FROM loops")
        assert in_loops == real.value(f"SELECT sum({member}) FROM model_calls WHERE loop_id IS NOT NULL") > 0


def test_no_injected_text_is_human_and_every_asked_session_has_a_name(real):
    markers = (
        "<system",
        "<task-notif",
        "<command-",
        "<local-command",
        "<ide_",
        "<environment",
        "<session_context",
    )
    markers += (
        "# AGENTS.md",
        "Caveat:",
        "[Request interrupted",
        "This session is being continued",
        "<USER_REQUEST>",
    )
    said = real.column("SELECT text FROM timeline WHERE role LIKE 'human.%' AND text IS NOT NULL")
    assert len(said) > 1000
    assert [text[:60] for text in said if text.lstrip().startswith(markers)] == []
    asked = "SELECT session_id FROM timeline WHERE role = 'human.request'"
    assert (
        real.column(
            f"SELECT native_id FROM sessions WHERE coalesce(name, '') = '' AND session_id IN ({asked})"
        )
        == []
    )


def test_piecemeal_in_any_order_then_deleted_and_rebuilt_gives_the_same_facts_and_bytes(
    real, real_traces, index, tmp_path
):
    copy = shutil.copytree(real_traces, tmp_path.resolve() / "home", copy_function=shutil.copyfile)
    for path in (copy, *filter(lambda path: path.is_dir(), copy.rglob("*"))):
        path.chmod(0o700)
    rng, facts = random.Random(1), real.facts()
    originals = {path: path.read_bytes() for path in sorted(copy.rglob("*.json*"))}
    traces = [path for path in originals if path.suffix == ".jsonl"]
    for shares in ((0, 0.4), (0.4, 0.8)):
        for path in traces:
            path.write_bytes(originals[path][: int(len(originals[path]) * rng.uniform(*shares))])
        index.build(*rng.sample(traces, len(traces) * 3 // 4))
    for path in traces:
        path.write_bytes(originals[path])
    assert index.build(copy).facts() == facts
    ids = index.ids()
    shutil.rmtree(copy)
    assert (index.build(copy, rebuild=True, missing_ok=True).facts() == facts, index.ids() == ids) == (
        True,
        True,
    )
    assert index.run("restore", tmp_path / "back").exit_code == 0
    back = tmp_path / "back" / copy.relative_to(copy.anchor)
    assert [
        path
        for path, data in originals.items()
        if data and (back / path.relative_to(copy)).read_bytes() != data
    ] == []


def test_an_overwrite_has_the_counts_of_its_patch_and_each_pull_request_is_found(real_index, real_traces):
    index = Index(real_index)
    sql = "SELECT added, removed FROM edits WHERE resolved_path GLOB '*/sitemap.xml'"
    assert {"added": 3, "removed": 13} in index.rows(sql)
    texts = (path.read_text("utf-8", "replace") for path in real_traces.rglob("*.jsonl"))
    addresses = {address for text in texts for address in re.findall(r'"prUrl":"([^"]+)', text)}
    assert addresses and addresses <= set(index.column("SELECT pull_request FROM commits"))

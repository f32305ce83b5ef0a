"""What Codex's desktop app adds to a rollout: relayed tasks, automations, labels, voice and extensions."""

import pytest

from datasette_trace_index.adapters.reader import project_file
from tests.adapters.runtimes.codex_lines import (
    T0,
    ask,
    call,
    header,
    indexed,
    item,
    line,
    message,
    output,
    response,
    rollout,
    say,
    turn,
    uuid7,
)

TURN = uuid7(T0 + 1000)
TASK = "<codex_delegation>\n<input>Port it</input>\n</codex_delegation>"
BEAT = "<heartbeat>\n<instructions>Check CI</instructions>\n</heartbeat>\n"


def witnessed(index):
    return [(each["role"], each["text"], len(each["positions"])) for each in index.items()]


def as_output(text):
    return [
        response("function_call_output", name="create_thread", output=text),
        item("FunctionCallOutput", id="o1", name="create_thread", output=text),
    ]


def voice(role, text):
    return line("realtime_item", type="transcript_segment", role=role, text=text)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("form", "text", "role"),
    [
        (ask, TASK, "agent.delegation"),
        (ask, BEAT, "runtime.notice"),
        (ask, "<heartbeat> shows in the title", "human.request"),
        (as_output, TASK, "agent.delegation"),
        (as_output, "The timer rang", "tool.output"),
    ],
)
def test_who_is_speaking_the_app_starts_turns_too(tmp_path, form, text, role, order):
    index = indexed(tmp_path, [header(), *turn(TURN, *form(text)[::order], *say("Done"))])
    assert witnessed(index) == [(role, text, 2), ("agent.final_answer", "Done", 2)]


def test_who_is_speaking_a_label_marks_a_block_that_has_no_tag(tmp_path):
    labels = {"content_item_kinds": ["hooks.additional_context", "user.text"]}
    mixed = message("user", "The build is red", "Fix it", internal_chat_message_metadata_passthrough=labels)
    assert indexed(tmp_path, [header(), *turn(TURN, mixed)]).said() == [
        ("runtime.context", "The build is red"),
        ("human.request", "Fix it"),
    ]


def test_spoken_words_are_the_persons_and_never_a_turns_answer(tmp_path):
    talk = [voice("user", " Hello"), voice("assistant", "Hi"), voice("user", "Run it")]
    lines = [header(), *talk, *turn(TURN, *say("Ran"), voice("assistant", "It ran"))]
    index = indexed(tmp_path, lines)
    assert index.said() == [
        ("human.request", "Hello"),
        ("agent.final_answer", "Hi"),
        ("human.request", "Run it"),
        ("agent.final_answer", "Ran"),
        ("agent.commentary", "It ran"),
    ]
    assert [loop["native_id"] for loop in index.loops()] == [None, TURN]


def test_one_fact_written_twice_an_output_and_its_item(tmp_path):
    work = [call("c", "sleep"), item("FunctionCallOutput", id="c", output="Woke"), output("c", "Woke")]
    assert witnessed(indexed(tmp_path, [header(), *turn(TURN, *work)]))[1:] == [("tool.output", "Woke", 2)]


def test_an_extensions_results_are_its_output(tmp_path):
    search = item("Extension", kind="web.search", id="e", query="owls", results=[{"title": "Barn owl"}])
    asked, answered = indexed(tmp_path, [header(), *turn(TURN, search)]).items()
    assert asked["value"]["arguments"] == {"query": "owls"}
    assert (answered["text"], answered["value"]["call_item_id"]) == (
        '[{"title":"Barn owl"}]',
        asked["item_id"],
    )


def test_bookkeeping_is_neither_an_item_nor_unknown(tmp_path):
    lines = [line("retained_context", text="A copy"), line("realtime_item", type="realtime_session_started")]
    facts = project_file(str(rollout(tmp_path, [header(), *lines, response("configuration_update")])))
    assert (facts.items, facts.unknown) == ({}, [])

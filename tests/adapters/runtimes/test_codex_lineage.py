"""Codex forks and subagents, as the public views show them."""

import json
from itertools import permutations

import pytest

from tests.adapters.runtimes.codex_lines import (
    DAY,
    T0,
    THREAD,
    ask,
    call,
    event,
    header,
    indexed,
    line,
    message,
    output,
    ran,
    response,
    rollout,
    say,
    stamped,
    tokens,
    turn,
    uuid7,
)
from tests.support import Index, jsonl

FORKED_AT = T0 + DAY
FORK, SIBLING = uuid7(FORKED_AT), uuid7(FORKED_AT + DAY)
TURN_IDS = {
    "uuid7": lambda at, n: uuid7(at + 10),
    "uuid4": lambda at, n: f"00000000-0000-4000-8000-{at:012x}",
    "invented": lambda at, n: f"rollout-{n}",
    "none": lambda at, n: None,
}
SPENT = "SELECT native_id, sum(input) AS input FROM model_calls JOIN sessions USING (session_id) GROUP BY 1"


def work(ids, at, n, words, *usage):
    command = [call(f"call-{at}", "exec_command", cmd="ls"), ran(f"call-{at}", "exited with code 0")]
    body = [*ask(words), *command, *say("Done"), *usage]
    turn_id = TURN_IDS[ids](at, n)
    return turn(turn_id, *body) if turn_id else body


def history(ids="uuid7"):
    return [header(), *work(ids, T0, 0, "Begin", tokens(100))]


def fork(id=FORK, at=FORKED_AT, ids="uuid7"):
    own = work(ids, at, 1, f"Go on in {id}", tokens(100), tokens(50, 150))
    replay = [header(id, forked_from_id=THREAD, cwd="/elsewhere"), *history(ids)]
    return [*stamped(at, replay), *stamped(at + 9000, own)]


def spent(index):
    return {row["native_id"]: row["input"] for row in index.rows(SPENT)}


def inherited(index, id):
    return [item["inherited"] for item in index.items(id)]


def child_of(parent, path=None):
    return {"subagent": {"thread_spawn": {"parent_thread_id": parent, "agent_path": path}}}


@pytest.mark.parametrize("ids", TURN_IDS)
def test_forks_replay_history_which_counts_once_in_either_order(tmp_path, ids):
    parent = history(ids) + work(ids, T0 + 2 * DAY, 1, "Parent goes on", tokens(70, 170))
    paths = [rollout(tmp_path, parent), rollout(tmp_path, fork(ids=ids), FORK)]
    for n, (first, second) in enumerate(permutations(paths)):
        index = Index(tmp_path / f"{n}.db").build(first).build(second)
        assert spent(index) == {THREAD: 170, FORK: 50}
        assert (inherited(index, THREAD), inherited(index, FORK)) == ([0] * 8, [1] * 4 + [0] * 4)
        assert [loop["inherited"] for loop in index.loops(FORK)] == [1, 0]
        assert index.value("SELECT count(*) FROM shell_commands") == 3
        session = index.sessions()[FORK]
        assert session["forked_from"]["session_id"] == index.sessions()[THREAD]["session_id"]
        assert (session["working_directory"], session["created_at"]) == ("/elsewhere", FORKED_AT)


def test_forks_without_their_parent_the_earliest_owns_the_history_on_its_own_day(tmp_path):
    paths = [rollout(tmp_path, fork(), FORK), rollout(tmp_path, fork(SIBLING, FORKED_AT + DAY), SIBLING)]
    for n, (first, second) in enumerate(permutations(paths)):
        index = Index(tmp_path / f"{n}.db").build(first).build(second)
        assert spent(index) == {FORK: 150, SIBLING: 50}
        assert index.value("SELECT occurred_at FROM model_calls WHERE input = 100") == T0 + 10


def test_forks_with_a_damaged_header_are_not_taken_for_their_parent(tmp_path):
    rollout(tmp_path, history())
    rollout(tmp_path, [], FORK).write_bytes(b'{"timest\n' + jsonl(fork()[1:]))
    assert spent(Index(tmp_path / "traces.db").build(tmp_path)) == {THREAD: 100, FORK: 50}


def test_forks_that_copy_nothing_do_not_count_their_parents_last_call(tmp_path):
    rollout(tmp_path, history())
    start = header(
        FORK, forked_from_id=THREAD, history_base={"thread_id": THREAD, "end_ordinal_exclusive": 11}
    )
    own = turn(uuid7(FORKED_AT + 10), *ask("Go on"), tokens(100), *say("Done"), tokens(50, 150))
    rollout(tmp_path, stamped(FORKED_AT, [start, *own]), FORK)
    assert spent(Index(tmp_path / "traces.db").build(tmp_path)) == {THREAD: 100, FORK: 50}


def test_a_reverted_thread_is_one_session_in_two_sources(tmp_path):
    start = header(base_instructions={"text": "Be kind"})
    rollout(tmp_path, [start, *history()[1:]])
    again = [{**start, "payload": start["payload"] | {"history_base": {"thread_id": THREAD}}}]
    rollout(tmp_path, again + work("uuid7", FORKED_AT, 1, "Again", tokens(50, 150)), f"{THREAD}_{FORK}")
    index = Index(tmp_path / "traces.db").build(tmp_path)
    assert len(index.sessions()[THREAD]["source_ids"]) == 2
    assert (spent(index), len(index.items())) == ({THREAD: 150}, 9)


def test_a_revert_abandons_what_it_left_behind_in_any_order_of_arrival(tmp_path):
    def turns(at, *requests):
        return [line for n, words in enumerate(requests) for line in work("uuid7", at + n, n, words)]

    def reverted(day, kept_lines, *requests):
        at = T0 + day * DAY
        start = header(history_base={"thread_id": THREAD, "end_ordinal_exclusive": kept_lines})
        return rollout(tmp_path, stamped(at, [start, *turns(at, *requests)]), f"{THREAD}_{uuid7(at)}")

    size = len(turns(T0, "One"))
    paths = [
        rollout(tmp_path, [header(), *turns(T0, "One", "Two", "Three")]),
        reverted(1, 1 + 2 * size, "Four"),
        reverted(2, 1 + size, "Five", "Six", "Seven", "Eight"),
        reverted(3, 2 + 2 * size, "Nine"),
    ]
    requests = "SELECT text, abandoned FROM timeline WHERE role = 'human.request' ORDER BY position"
    words = ["One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]
    for n, order in enumerate((paths, paths[::-1])):
        index = Index(tmp_path / f"{n}.db")
        for path in order:
            index.build(path)
        assert index.rows(requests) == [
            {"text": word, "abandoned": word not in ("One", "Five", "Nine")} for word in words
        ]


@pytest.mark.parametrize("ids", TURN_IDS)
def test_unrelated_threads_with_the_same_words_and_totals_both_count(tmp_path, ids):
    rollout(tmp_path, history(ids))
    rollout(tmp_path, [header(FORK), *work(ids, FORKED_AT, 0, "Begin", tokens(100))], FORK)
    index = Index(tmp_path / "traces.db").build(tmp_path)
    assert spent(index) == {THREAD: 100, FORK: 100}
    assert index.value("SELECT sum(inherited) FROM loops") == 0


def test_subagents_doubled_a_forked_child_has_one_task_and_one_report(tmp_path):
    status = {"completed": "All good"}
    spawn = [*ask("Review"), call("s", "spawn_agent", message="Check it"), tokens(100)]
    notification = json.dumps({"agent_path": FORK, "status": status})
    rest = [
        event("collab_agent_spawn_end", call_id="s", new_thread_id=FORK),
        output("s", json.dumps({"agent_id": FORK})),
        call("w", "wait_agent", targets=[FORK]),
        event("collab_waiting_end", call_id="w", statuses={FORK: status}),
        output("w", json.dumps({"status": {FORK: status}})),
        message("user", f"<subagent_notification>\n{notification}\n</subagent_notification>"),
        call("x", "close_agent", target=FORK),
        output("x", json.dumps({"previous_status": status})),
    ]
    parent = [header(), *turn(uuid7(T0 + 10), *spawn, *rest)]
    own = turn(uuid7(FORKED_AT + 1), *ask("Check it"), tokens(100), *say("All good"), tokens(50, 150))
    start = header(FORK, forked_from_id=THREAD, source=child_of(THREAD))
    receipt = output("s", "You are the newly spawned agent. Carry on.")
    rollout(tmp_path, parent)
    rollout(tmp_path, stamped(FORKED_AT, [start, *parent[:7], receipt, *own]), FORK)
    index = Index(tmp_path / "traces.db").build(tmp_path)
    child = index.sessions()[FORK]
    assert (spent(index), child["delegated_from"]["native_id"]) == ({THREAD: 100, FORK: 50}, THREAD)
    own_items = [i for i in index.items(FORK) if not i["inherited"]]
    assert [i["role"] for i in own_items] == ["runtime.notice", "agent.delegation", "agent.final_answer"]
    (task,), (report,) = (
        [i for i in index.items(THREAD) if i["role"] == role]
        for role in ("agent.delegation", "subagent.report")
    )
    assert (
        task["value"]["child_session_id"] == own_items[1]["value"]["child_session_id"] == child["session_id"]
    )
    assert (report["text"], report["positions"]) == ("All good", [10, 11, 12, 14])
    assert report["value"]["source_session_id"] == child["session_id"]


def test_a_childs_start_ordinal_ends_its_replay(tmp_path):
    start = header(FORK, source=child_of(THREAD), subagent_history_start_ordinal=len(history()))
    lines = [start, *history()[1:], *turn("its-own", *ask("Check it"))]
    rollout(tmp_path, history())
    rollout(tmp_path, [{**each, "ordinal": n} for n, each in enumerate(stamped(FORKED_AT, lines))], FORK)
    items = Index(tmp_path / "traces.db").build(tmp_path).items(FORK)
    assert [(i["role"], i["inherited"]) for i in items[::4]] == [
        ("human.request", 1),
        ("agent.delegation", 0),
    ]


def test_subagents_addressed_by_path(tmp_path):
    def mail(author, recipient, text):
        return response("agent_message", author=author, recipient=recipient, content=[{"text": text}])

    parent = [
        call("s", "spawn_agent", task_name="x", message="Check it"),
        event("sub_agent_activity", event_id="s", agent_path="/root/x", agent_thread_id=FORK, kind="started"),
        call("f", "followup_task", target="x", message="And this"),
        line("inter_agent_communication", author="/root/x", recipient="/root", content="Halfway"),
        mail("/root/x", "/root", "Message Type: FINAL_ANSWER\nGood"),
    ]
    rollout(tmp_path, [header(), *turn(uuid7(T0 + 10), *parent)])
    child = turn(uuid7(FORKED_AT + 10), mail("/root", "/root/x", "Check it"))
    rollout(tmp_path, [header(FORK, source=child_of(THREAD, "/root/x")), *child], FORK)
    index = Index(tmp_path / "traces.db").build(tmp_path)
    items = index.items(THREAD) + index.items(FORK)
    assert [i["role"] for i in items] == [
        *["agent.delegation", "subagent.activity"] * 2,
        "subagent.report",
        "agent.delegation",
    ]
    named = [value for i in items for name, value in i["value"].items() if name.endswith("session_id")]
    assert named == [index.sessions()[FORK]["session_id"]] * 6


@pytest.mark.parametrize(
    ("subagent", "role"), [("review", "agent.delegation"), ({"other": "guardian"}, "runtime.context")]
)
def test_who_is_speaking_a_childs_input_is_never_a_persons(tmp_path, subagent, role):
    start = header(source={"subagent": subagent}, parent_thread_id=FORK)
    index = indexed(tmp_path, [start, *turn(uuid7(T0 + 10), *ask("Judge this"))])
    assert index.said() == [(role, "Judge this")]
    assert index.sessions()[THREAD]["delegated_from"]["native_id"] == FORK


def test_a_subagent_whose_task_is_encrypted_is_named_by_its_path(tmp_path):
    def mail(author, recipient, kind, payload):
        text = f"Message Type: {kind}\nTask name: {recipient}\nSender: {author}\nPayload:\n{payload}"
        return response(
            "agent_message",
            author=author,
            recipient=recipient,
            content=[{"type": "input_text", "text": text}],
        )

    task, report = (
        mail("/root", "/root/lister", "NEW_TASK", ""),
        mail("/root/lister/x", "/root/lister", "FINAL_ANSWER", "Two"),
    )
    index = indexed(tmp_path, [header(parent_thread_id="parent"), *turn("t", task, report)])
    assert (index.sessions()[THREAD]["name"], index.said()[-1]) == (
        "/root/lister",
        ("subagent.report", "Two"),
    )


def test_instructions_in_the_header_and_in_a_message_are_one_item(tmp_path):
    context = '<environment_context version="2"><cwd>/w</cwd></environment_context>'
    lines = [
        header(base_instructions={"text": "Be brief"}),
        message("developer", "Be brief"),
        message("user", context),
    ]
    assert [(item["role"], item["positions"]) for item in indexed(tmp_path, lines).items()] == [
        ("runtime.instructions", [0, 1]),
        ("runtime.context", [2]),
    ]


def test_usage_records_with_one_response_id_each_count(tmp_path):
    records = [line("token_usage_record", response_id="relay", usage={"output_tokens": n}) for n in (1, 2, 2)]
    index = indexed(tmp_path, [header(), *turn(uuid7(T0 + 1), *ask("Go"), *records)])
    assert index.column("SELECT output FROM model_calls ORDER BY 1") == [1, 2]

"""Sessions that Codex imported from another Runtime."""

from datetime import UTC, datetime

import pytest

from tests.adapters.runtimes.codex_lines import THREAD, ask, event, header, indexed, rollout, say, turn
from tests.support import cold_facts
from tests.traces import Trace

ASKED_AT = int(datetime(2026, 3, 2, 9, 0, 5, tzinfo=UTC).timestamp())


def imported(number, request, at):
    id = f"external-import-turn-{number}"
    return [
        event("task_started", turn_id=id, started_at=at),
        *ask(request),
        *say("Renamed", None),
        event("agent_message", message="<EXTERNAL SESSION IMPORTED>"),
        event("task_complete", turn_id=id, completed_at=at + 5),
    ]


def thread():
    return [
        header(),
        *imported(1, "walrus", ASKED_AT),
        *imported(2, "seal", ASKED_AT + 60),
        *turn("own", *ask("otter")),
    ]


def own_requests(index):
    return index.column("SELECT text FROM timeline WHERE role = 'human.request' AND NOT inherited ORDER BY 1")


def test_alone_it_owns_the_turns_on_their_own_day_and_the_marker_is_no_answer(tmp_path):
    index = indexed(tmp_path, thread())
    request, answer, marker = index.items()[:3]
    assert (request["occurred_at"], index.sessions()[THREAD]["created_at"]) == (ASKED_AT * 1000,) * 2
    assert (answer["role"], marker["role"]) == ("agent.final_answer", "runtime.notice")
    assert (own_requests(index), index.search("walrus")) == (["otter", "seal", "walrus"], ["walrus"])


@pytest.mark.parametrize("order", [1, -1])
def test_it_inherits_the_turns_that_the_original_still_has(index, folder, tmp_path, order):
    for path in [Trace().ask("walrus").answer("Renamed").write(folder), rollout(folder, thread())][::order]:
        index.build(path)
    assert [loop["inherited"] for loop in index.loops(THREAD)] == [1, 0, 0]
    assert (own_requests(index), index.search("walrus")) == (["otter", "seal", "walrus"], ["walrus"])
    assert index.facts() == cold_facts(tmp_path, folder)
    index.run("forget", "--session", "s1", "--yes")
    assert [loop["inherited"] for loop in index.loops(THREAD)] == [0, 0, 0]


def test_another_request_in_the_same_second_is_not_the_original(index, folder):
    index.build(Trace().ask("narwhal").write(folder), rollout(folder, thread()))
    assert own_requests(index) == ["narwhal", "otter", "seal", "walrus"]

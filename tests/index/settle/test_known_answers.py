"""One small case for each rule of settling, on a Runtime that says exactly what each test needs."""

from itertools import permutations

import pytest

from datasette_trace_index.adapters import Adapter
from datasette_trace_index.adapters.registry import adapters
from tests.support import Index, write_jsonl


class Plain(Adapter):
    """Each Record is a turn: a request, a model call and, if it has one, an answer."""

    runtime = "plain"
    title = "Plain"

    @classmethod
    def identify(cls, record, path):
        return record.get(cls.runtime)

    def push(self, record, out):
        out.enter(out.identity)
        out.describe(**record.get("describe", {}))
        out.key, out.replayed = record["key"], record.get("replayed", False)
        out.open_loop(key=record.get("loop_key"))
        out.model(record.get("model"))
        out.add("human.request", record.get("text", out.key))
        if "result" in record:
            out.add("tool.output", record["result"], call=out.tool_call("run", None), failed=True)
        if "remark" in record:
            out.add("agent.commentary", record["remark"])
        if "answer" in record:
            out.end_loop(record.get("outcome", "completed"), out.add("agent.commentary", record["answer"]))
        if "output" in record:
            out.usage(out.key, None, output=record["output"], is_lower_bound=record.get("partial", False))
        if "spawned" in record:
            out.spawned(record["spawned"])
        if "forked_from" in record:
            out.forked_from(record["forked_from"])


class Other(Plain):
    runtime = "other"


@pytest.fixture
def build(index, folder, monkeypatch):
    """Index one Source of a Session. Each gets a build of its own, so that settling must undo what it did before."""
    monkeypatch.setitem(adapters(), "plain", Plain)
    monkeypatch.setitem(adapters(), "other", Other)

    def build(session, *turns, runtime="plain"):
        name = f"{len(list(folder.glob('*')))}.jsonl"
        return index.build(write_jsonl(folder / name, [{runtime: session, **each} for each in turns]))

    return build


def turn(key, minute, **members):
    return {"key": key, "timestamp": f"2026-03-01T10:{minute:02}:00Z", **members}


def owners(index):
    """The Sessions that own Items, Loops and model calls."""
    owned = ("timeline t WHERE NOT inherited", "loops t WHERE NOT inherited", "model_calls t")
    native_id = "(SELECT native_id FROM sessions WHERE session_id = t.session_id)"
    return [index.column(f"SELECT {native_id} FROM {rows} ORDER BY 1") for rows in owned]


def figures(index, names):
    return {
        row.pop("native_id"): tuple(row.values())
        for row in index.rows(f"SELECT native_id, {names} FROM _sessions")
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_replayer_yields_although_it_began_first(build, order):
    sources = [("a", turn("own", 1), turn("k", 5, output=7, replayed=True)), ("b", turn("k", 5, output=7))]
    for source in sources[::order]:
        index = build(*source)
    assert owners(index) == [["a", "b"], ["a", "b"], ["b"]]
    assert figures(index, "requests, output, forked_native_id") == {"a": (1, None, "b"), "b": (1, 7, None)}


def test_the_one_that_began_first_owns_what_neither_says_that_it_replays(build):
    build("a", turn("k", 5))
    assert owners(build("b", turn("own", 1), turn("k", 5)))[1] == ["b", "b"]


def test_a_fork_is_of_the_owner_of_the_last_call_that_it_replays_unless_it_says_otherwise(build):
    history = [turn("first", 1, output=1), turn("second", 2, output=1), turn("third", 3, output=1)]
    build("root", history[0])
    build("child", *history[:2])
    build("grandchild", *history)
    index = build("declared", *history[:2], turn("own", 9, forked_from="root"))
    forks = {id: parent for id, (parent,) in figures(index, "forked_native_id").items()}
    assert forks == {"root": None, "child": "root", "grandchild": "child", "declared": "root"}


def test_equal_keys_in_two_runtimes_are_two_events(build):
    build("a", turn("k", 1, output=7))
    assert owners(build("b", turn("k", 1, output=7), runtime="other")) == [["a", "b"]] * 3


def test_links_stay_within_a_runtime(build):
    build("parent", turn("p", 1, spawned="child"), runtime="other")
    index = build("child", turn("c", 2, forked_from="parent"))
    assert figures(index, "forked_id, parent_native_id")["child"] == (None, None)


@pytest.mark.parametrize("counts", list(permutations([(3, False), (9, True), (9, False)])))
def test_the_fullest_count_wins_among_twins(build, counts):
    for minute, (output, partial) in enumerate(counts):
        index = build("s", turn("k", minute, output=output, partial=partial))
    assert index.rows("SELECT output, is_lower_bound, loop_id FROM model_calls") == [
        {"output": 9, "is_lower_bound": 0, "loop_id": index.loops()[0]["loop_id"]}
    ]
    assert figures(index, "items, loops, output") == {"s": (1, 1, 9)}


@pytest.mark.parametrize("order", [1, -1])
def test_the_fullest_text_and_the_ended_loop_win_under_the_oldest_id(build, order):
    first, second = [turn("k", 1, text="cut"), turn("k", 2, text="cut and whole", answer="done")][::order]
    before = build("s", first).items()[0]
    index = build("s", second)
    request = index.items()[0]
    assert (request["text"], len(request["record_ids"]), index.search("cut")) == (
        "cut and whole",
        2,
        ["cut and whole"],
    )
    assert (request["item_id"], request["loop_id"]) == (before["item_id"], before["loop_id"])
    assert index.loops()[0]["end"]["outcome"] == "completed"


def test_what_only_a_later_source_has_goes_before_its_next_shared_fact(build):
    build("s", turn("a", 1), turn("c", 3), turn("c", 4))
    index = build("s", turn("b", 2), turn("c", 3), turn("d", 5))
    assert [text for _, text in index.said()] == ["a", "b", "c", "c", "d"]


def test_a_session_is_described_by_its_best_source_and_spans_them_all(build):
    build(
        "s",
        turn(
            "a",
            1,
            model="m1",
            answer="no",
            describe={"name": "Hearsay", "second_hand": True, "git_branch": "b"},
        ),
    )
    own = turn("b", 2, model="m2", answer="no", describe={"name": "Own", "housekeeping": True})
    index = build("s", turn("a", 2, model="m1"), own, turn("c", 3, answer="no", outcome="failed"))
    index = build("s", turn("a", 2, describe={"second_hand": True}))
    assert figures(index, "name, git_branch, housekeeping, last_active_at - created_at, model, outcome") == {
        "s": ("Own", "b", 1, 120_000, "m2", "failed")
    }


def test_a_child_that_only_its_parent_names_is_adopted_at_its_first_request(build):
    build("child", turn("task", 2), turn("more", 3))
    index = build("parent", turn("p", 1, spawned="child"))
    assert [role for role, _ in index.said("child")] == ["agent.delegation", "human.request"]
    assert figures(index, "parent_native_id, requests")["child"] == ("parent", 1)
    index = build("child", turn("earlier", 1))
    assert [role for role, _ in index.said("child")] == ["agent.delegation", "human.request", "human.request"]


def test_a_received_parent_adopts_no_session_of_ours(build, tmp_path):
    parent = write_jsonl(
        tmp_path / "theirs" / "parent.jsonl", [{"plain": "parent", **turn("p", 1, spawned="child")}]
    )
    theirs = Index(tmp_path / "theirs.db").build(parent)
    index = build("child", turn("task", 2)).build(theirs.path)
    assert figures(index, "parent_native_id, requests") == {"child": (None, 1), "parent": (None, 1)}


def test_a_shared_model_call_alone_makes_a_family(build):
    build("a", turn("k", 1, output=7, loop_key="one"))
    assert owners(build("b", turn("k", 2, output=7, loop_key="two"))) == [["a"], ["a", "b"], ["a"]]


def test_a_newcomer_leaves_the_rest_of_a_family_together(build):
    build("a", turn("first", 1, output=1))
    build("b", turn("first", 2, output=1), turn("second", 3, output=1))
    assert owners(build("c", turn("second", 4, output=1)))[2] == ["a", "b"]


def test_an_item_with_no_id_is_never_inherited(build):
    for name in "ab":
        index = build(name, turn(None, 1, loop_key="shared", text="yes"))
    assert owners(index)[:2] == [["a", "b"], ["a"]]


def test_an_inherited_failure_is_not_the_heirs(build):
    build("a", turn("k", 1, result="no"))
    assert figures(build("b", turn("k", 2, result="no")), "failures") == {"a": (1,), "b": (0,)}


def test_a_twin_that_knows_more_is_shown_with_its_links(build):
    build("s", turn("k", 1, result="cut", remark="done"))
    _, call, output, answer = build("s", turn("k", 2, result="cut and whole", answer="done")).items()
    assert (output["value"]["call_item_id"], answer["role"]) == (call["item_id"], "agent.final_answer")

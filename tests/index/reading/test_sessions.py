import random
import sqlite3

import pytest

from datasette_trace_index.errors import NotFound
from datasette_trace_index.index.reading.filters import Filters
from datasette_trace_index.index.reading.items import get_item, items_by_id, session_items
from datasette_trace_index.index.reading.session_list import list_sessions
from datasette_trace_index.index.reading.sessions import (
    AmbiguousSession,
    find_session,
    sessions_by_id,
    short_id,
)
from datasette_trace_index.index.settle.projects import assign_projects
from datasette_trace_index.index.storage.database import create_schema
from tests.traces import Trace


def holding(*sessions):
    """An index of Sessions alone, numbered from 1, each active later than the one before."""
    db = sqlite3.connect(":memory:", isolation_level=None)
    create_schema(db, "MEMORY")
    for number, given in enumerate(sessions, 1):
        row = {"runtime": "claude", "native_id": f"s{number}", "created_at": number, "last_active_at": number}
        row |= {"items": 1, "loops": 1, "requests": 1, "failures": 0, "unpriced_calls": 0, **given}
        db.execute(
            f"INSERT INTO _sessions ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
        )
    assign_projects(db)
    return db


def outline(listing):
    return [f"{'-' * s.depth}{s.native_id}" for t in listing.trees for s in (t.session, *t.descendants)]


@pytest.fixture
def named():
    ids = "abc1", "abc1/f00d", "abc1/f00d2", "abd2", "abd22", "e_%", "twice"
    return holding(*({"native_id": id} for id in ids), {"native_id": "twice", "runtime": "pi"})


@pytest.mark.parametrize(
    ("typed", "session_id"),
    {"abc": 1, "abc1/f00d": 2, "f00d": 2, "agent-f00d2": 3, "abd2": 4, " e_ ": 6, "pi/tw": 8}.items(),
)
def test_finding_a_session(named, typed, session_id):
    assert find_session(named, typed).session_id == session_id


@pytest.mark.parametrize("typed", ["", "%", "a_c", "zzz", "pi/abc", "pi/", "\udcff", "/"])
def test_an_unknown_session(named, typed):
    with pytest.raises(NotFound, match="trace-index sessions"):
        find_session(named, typed)


@pytest.mark.parametrize(
    ("typed", "offered"), [("ab", "claude/abd22"), ("twice", "pi/twice"), ("f0", "f00d2")]
)
def test_an_ambiguous_session_names_the_choices(named, typed, offered):
    with pytest.raises(AmbiguousSession, match=offered):
        find_session(named, typed)


def test_a_short_id_leads_back_to_its_session(named):
    sessions = sessions_by_id(named, range(1, 9)).values()
    assert [find_session(named, short_id(named, s)).session_id for s in sessions] == list(range(1, 9))


def test_subagents_and_forks_go_under_their_parent_whose_cost_takes_in_the_subagents():
    db = holding(
        {"cost_usd": 1.0},
        {"cost_usd": 10.0},
        {"parent_id": 1, "cost_usd": 2.0},
        {"parent_id": 3, "unpriced_calls": 3},
        {"forked_id": 1, "cost_usd": 4.0},
        {"parent_id": 1, "cost_usd": 0.5, "housekeeping": 1},
        {"housekeeping": 1},
    )
    listing = list_sessions(db)
    assert outline(listing) == ["s1", "-s3", "--s4", "-s5", "s2"]
    tree = listing.trees[0]
    figures = [(s.total_cost_usd, s.total_unpriced_calls) for s in (tree.session, *tree.descendants)]
    assert figures == [(3.5, 3), (2.0, 3), (None, 3), (4.0, 0)]
    assert (listing.total, listing.sessions, listing.hidden_housekeeping) == (2, 5, 2)
    assert (listing.cost_usd, listing.unpriced_calls) == (17.5, 3)
    assert outline(list_sessions(db, sort="cost", limit=2)) == ["s2", "s5"]
    assert outline(list_sessions(db, sort="cost", reverse=True, offset=2)) == ["s2"]
    assert outline(list_sessions(db, housekeeping=True)) == ["s7", "s1", "-s3", "--s4", "-s5", "-s6", "s2"]


def test_a_filter_keeps_subagents_with_their_parent_and_shows_orphans():
    db = holding(
        {"working_directory": "/w/app"},
        {"working_directory": "/tmp/x", "parent_id": 1},
        {"working_directory": "/w/other", "forked_id": 1},
        {"working_directory": "/w/app", "parent_id": 3},
    )
    assert outline(list_sessions(db, Filters(project="/w/app"))) == ["s4", "s1", "-s2"]


@pytest.mark.parametrize("seed", range(40))
def test_any_links_list_each_session_and_its_cost_once(seed):
    chance = random.Random(seed)
    links = [
        {chance.choice(["parent_id", "forked_id"]): chance.randint(1, 9), "cost_usd": 1.0} for _ in range(8)
    ]
    listing = list_sessions(holding(*links))
    assert sorted(name.lstrip("-") for name in outline(listing)) == [f"s{n}" for n in range(1, 9)]
    by_cost = list_sessions(holding(*links), sort="cost")
    assert sum(tree.session.total_cost_usd for tree in by_cost.trees) == 8


def test_a_long_chain_of_forks():
    (tree,) = list_sessions(holding(*({"forked_id": n or None, "cost_usd": 1.0} for n in range(1500)))).trees
    assert (tree.session.total_cost_usd, tree.descendants[-1].depth) == (1, 1499)


def test_items_by_position_and_by_id(indexed):
    db = indexed(Trace().ask("list").shell("ls", "a.txt").answer("one file"))
    call, output = session_items(db, find_session(db, "s1").session_id, 1, 3)
    assert call.semantic.value.shell_fragments[0].text.value == "ls"
    assert (output.semantic.text.value, output.semantic.value.call_item_id) == ("a.txt", call.item_id)
    assert items_by_id(db, [call.item_id, 999]) == {call.item_id: call}
    with pytest.raises(NotFound):
        get_item(db, 10**30)

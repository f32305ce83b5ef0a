import os
from datetime import UTC, date, datetime, timedelta

import pytest

from datasette_trace_index.index.reading.filters import Filters
from datasette_trace_index.index.reading.sessions import sessions_by_id
from datasette_trace_index.index.reading.times import BadTime, day_span, format_time, parse_day, zone_named
from tests.support import write_jsonl
from tests.traces import Trace


def selected(db, **filters):
    return sorted(s.native_id for s in sessions_by_id(db, Filters(**filters).session_ids(db)).values())


def in_folders(**folders):
    return [Trace(name, cwd=str(cwd)).ask("hello").answer("hi") for name, cwd in folders.items()]


def write_codex(tmp_path, session, cwd, repository):
    meta = {"id": session, "cwd": cwd, "git": {"repository_url": repository}}
    payloads = ("session_meta", meta), ("event_msg", {"type": "user_message", "message": "hello"})
    lines = [{"timestamp": "2026-03-02T09:00:00Z", "type": kind, "payload": body} for kind, body in payloads]
    write_jsonl(tmp_path / "traces" / f"rollout-{session}.jsonl", lines)


def test_folders_that_encode_alike_stay_apart(indexed):
    db = indexed(*in_folders(dash="/w/my-app", dot="/w/my.app", under="/w/my_app", slash="/w/my/app"))
    for name, typed in {"dash": "my-app", "dot": "my.app", "under": "my_app", "slash": "my/app"}.items():
        assert selected(db, project=typed) == selected(db, project=f"/w/{typed}") == [name]
    for wildcard in "%", "my%", "/w/my_ap_", "*", "/w/*", ".git", ":", " ":
        assert selected(db, project=wildcard) == []


def test_a_folder_takes_all_beneath_it_and_no_sibling(indexed):
    db = indexed(*in_folders(top="/w/app", deep="/w/app/src/lib", sibling="/w/app2", other="/x/w/app"))
    assert selected(db, project="/w/app") == selected(db, project="/w/app/") == ["deep", "top"]
    assert selected(db, project="/w/app/src") == ["deep"]
    assert selected(db, project="App") == ["deep", "other", "top"]
    assert selected(db, project="/app") == []


@pytest.mark.parametrize("typed", [r"C:\w\app", "c:/W/app/", "app", r"w\app"])
def test_a_windows_path_in_either_spelling(indexed, typed):
    db = indexed(*in_folders(one=r"C:\w\app", two=r"c:\w\app\src", other=r"C:\w\apple"))
    assert selected(db, project=typed) == ["one", "two"]


@pytest.mark.parametrize(
    "typed",
    [
        "/w/app",
        "/tools/worktrees/3f/app",
        "/w/app/.claude/worktrees/fix",
        "shop",
        "acme/shop",
        "https://git.example/acme/shop",
        "git@git.example:acme/shop.git",
    ],
)
def test_a_repository_takes_its_worktrees_across_runtimes(indexed, tmp_path, typed):
    write_codex(tmp_path, "main", "/w/app", "git@git.example:acme/shop.git")
    write_codex(tmp_path, "outer", "/tools/worktrees/3f/app", "https://git.example/acme/shop")
    db = indexed(*in_folders(inner="/w/app/.claude/worktrees/fix", other="/w/workshop"))
    assert selected(db, project=typed) == ["inner", "main", "outer"]
    assert selected(db, project=typed, runtime="Codex") == ["main", "outer"]


def test_paths_of_this_machine(indexed, tmp_path, home, monkeypatch):
    work = tmp_path.resolve() / "work"
    (work / "app").mkdir(parents=True)
    db = indexed(*in_folders(here=work / "app", namesake="/elsewhere/app", at_home=home / "notes"))
    assert selected(db, project="~/notes") == ["at_home"]
    monkeypatch.chdir(work)
    assert selected(db, project=".") == selected(db, project="app") == ["here"]
    assert selected(db, project="../work/app") == ["here"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_is_followed_only_when_asked(indexed, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "app")
    db = indexed(*in_folders(real=tmp_path.resolve() / "app"))
    assert selected(db, project=str(tmp_path / "link"), follow_links=True) == ["real"]
    assert selected(db, project=str(tmp_path / "link")) == []


@pytest.mark.parametrize(
    ("tz", "day"),
    [("UTC", "02"), ("-08:00", "01"), ("-8", "01"), ("America/Los_Angeles", "01"), (" 09:00", "02")],
)
def test_the_zone_decides_the_day(indexed, tz, day):
    db = indexed(Trace(start="2026-03-02T04:08:00").ask("hello").answer("hi"))
    days = [d for d in ("01", "02", "03") if selected(db, since=f"2026-03-{d}", until=f"2026-03-{d}", tz=tz)]
    assert days == [day]
    assert format_time(1772424480000, zone_named(tz), "%d") == day


def test_a_session_matches_the_days_that_it_was_active(indexed):
    trace = Trace().ask("monday").answer("ok")
    for request in "wednesday", "friday":
        trace.time += timedelta(days=2)
        trace.ask(request).answer("ok")
    db = indexed(trace, trace.fork("fork", hours_later=48).ask("sunday").answer("ok"))
    days = {d: selected(db, since=f"2026-03-0{d}", until=f"2026-03-0{d}", tz="UTC") for d in range(1, 10)}
    assert {day: ids for day, ids in days.items() if ids} == {2: ["s1"], 4: ["s1"], 6: ["s1"], 8: ["fork"]}
    assert selected(db, until="2026-03-02", tz="UTC") == ["s1"]
    assert selected(db, since="0001-01-01", until="9999-12-31") == ["fork", "s1"]


def test_a_day_is_as_long_as_its_zone_makes_it():
    start, end = day_span(date(2026, 3, 29), zone_named("Europe/Berlin"))
    assert end - start == 23 * 3600 * 1000


def test_days_ago():
    before = datetime.now(UTC).date()
    days = parse_day("2w", UTC) + timedelta(14), parse_day("Yesterday", UTC) + timedelta(1)
    assert all(before <= day <= datetime.now(UTC).date() for day in days)


@pytest.mark.parametrize(
    "bad",
    [
        {"since": "03/02/2026"},
        {"until": "2026-02-30"},
        {"since": "2026-03-02", "until": "2026-03-01"},
        *({"tz": tz} for tz in ("Mars/Olympus", "+25:00", "+05:07", "Europe", "../x", "a\0", "x" * 5000)),
    ],
)
def test_what_cannot_be_read_is_named(bad):
    with pytest.raises(BadTime):
        Filters(**bad)

"""A Source that grows, moves, is cut, rewritten or deleted."""

import os
import shutil

import pytest

from datasette_trace_index.adapters.registry import adapters
from datasette_trace_index.demo import DEMO_TRACES
from datasette_trace_index.sources.streams import zstd
from tests.support import append, cold_facts
from tests.traces import Trace


def story(session="s1", word="alpha"):
    return (
        Trace(session)
        .ask(f"find {word}")
        .shell(f"grep {word} a.txt", f"{word} found")
        .answer(f"{word} is there")
    )


def restored(index, target, *options):
    assert index.run("restore", target, *options).exit_code == 0
    return sorted(path.read_bytes() for path in target.rglob("*") if path.is_file())


def test_a_second_build_changes_nothing_and_opens_no_trace(index, folder):
    story().write(folder)
    index.build(folder)
    before = {path: path.read_bytes() for path in index.path.parent.iterdir()}
    assert index.build(folder).report.files == {"unchanged": 1}
    assert {path: path.read_bytes() for path in index.path.parent.iterdir()} == before


def test_growth_keeps_ids_reads_only_new_records_and_equals_a_cold_build(index, folder, tmp_path):
    lines = story().ask("again").answer("yes").lines
    path = folder / "s1.jsonl"
    ids = {}
    for number, line in enumerate(lines):
        append(path, [line])
        index.build(folder)
        assert ids.items() <= (ids := index.ids()).items()
        assert index.facts() == cold_facts(tmp_path, folder)
        assert index.report.records == (2 if number == 1 else 1)


def test_an_earlier_item_changes_role_under_the_same_id(index, folder):
    trace = story().ask("x").answer("I stop here")
    trace.write(folder)
    index.build(trace.ask("y").answer("done?").write(folder))
    answer = index.build(trace.ask("z").answer("really done?").write(folder)).items()[-1]
    trace.ask("Stop hook feedback:\nnot yet").lines[-1] |= {"isMeta": True, "origin": None}
    again = next(
        item for item in index.build(trace.write(folder)).items() if item["item_id"] == answer["item_id"]
    )
    assert (answer["role"], again["role"]) == ("agent.final_answer", "agent.commentary")
    assert index.search("really") == ["really done?"]


@pytest.mark.parametrize("how", ["moved", "copied", "compressed"])
def test_the_same_bytes_elsewhere_keep_one_set_of_facts_and_their_ids(index, folder, how):
    path = story().write(folder)
    ids, facts = index.build(folder).ids(), index.facts()
    new = folder / ("s1.jsonl.zst" if how == "compressed" else "other.jsonl")
    new.write_bytes(zstd.compress(path.read_bytes()) if how == "compressed" else path.read_bytes())
    if how != "moved":
        assert (index.build(folder).ids(), index.facts()) == (ids, facts)
    path.unlink()
    assert (index.build(folder).ids(), index.facts()) == (ids, facts)
    assert index.column("SELECT locator FROM sources") == [str(new)]
    assert (index.run("verify").exit_code, index.json("status")["missing"]) == (0, [])


@pytest.mark.parametrize("keep", [None, 0, 10, 400, -1], ids=lambda keep: f"bytes kept: {keep}")
def test_a_deleted_or_cut_source_keeps_every_fact_through_a_rebuild(index, folder, tmp_path, keep):
    path = story().write(folder)
    whole = path.read_bytes()
    ids, facts = index.build(folder).ids(), index.facts()
    path.unlink() if keep is None else path.write_bytes(whole[:keep])
    for options in ({}, {"rebuild": True}):
        assert (index.build(folder, **options).ids(), index.facts()) == (ids, facts)
    assert [row["state"] for row in index.json("status")["missing"]] == ["deleted" if keep is None else "cut"]
    assert index.run("record", "export", 4).stdout_bytes == whole.splitlines()[3]
    assert restored(index, tmp_path / "back") == [whole]


def test_with_no_archive_a_deleted_source_keeps_its_facts_as_they_are(index, folder):
    path = story().write(folder)
    facts = index.build(folder, archive=False).facts()
    path.unlink()
    assert (index.build(folder, rebuild=True).facts(), index.report.failed) == (facts, [])
    assert not list(index.path.parent.glob("*.archive"))
    result = index.run("record", "export", 1)
    assert (result.exit_code, result.stdout, "source_missing" in result.stderr) == (1, "", True)


def test_turning_the_archive_on_archives_what_is_on_disk(index, folder, tmp_path):
    path = story().write(folder)
    index.build(folder, archive=False)
    index.build(tmp_path / "unrelated", archive=True)
    assert restored(index, tmp_path / "back") == [path.read_bytes()]


def test_a_rewrite_that_keeps_the_size_and_the_time_is_noticed(index, folder, tmp_path):
    path = story().write(folder)
    old, status = path.read_bytes(), path.stat()
    index.build(folder)
    path.write_bytes(new := old.replace(b"alpha found", b"omega found"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert index.build(folder).facts() == cold_facts(tmp_path, folder)
    assert (index.search("found"), index.column("SELECT source_id FROM sources")) == (["omega found"], [1])
    assert len(index.json("status")["superseded"]) == 1
    assert restored(index, tmp_path / "now") == [new]
    assert restored(index, tmp_path / "all", "--superseded") == [old, new]


def test_a_trace_saved_again_with_other_line_ends_keeps_its_items_once(index, folder):
    path = story().write(folder)
    before = index.build(folder).rows("SELECT item_id, loop_id, text FROM timeline ORDER BY position")
    path.write_bytes(story().bytes.replace(b"\n", b"\r\n"))
    assert index.build(folder).rows("SELECT item_id, loop_id, text FROM timeline ORDER BY position") == before


def test_a_path_given_to_another_session_keeps_both(index, folder, tmp_path):
    path = story().write(folder)
    index.build(folder)
    path.write_bytes(story("s2", "omega").bytes)
    assert sorted(index.build(folder).sessions()) == ["s1", "s2"]
    assert restored(index, tmp_path / "back") == sorted([story().bytes, story("s2", "omega").bytes])


def test_copies_that_diverge_are_two_sources_of_one_session_and_count_once(index, folder):
    left, right = story().ask("left").answer("L"), story().ask("right").answer("R")
    for line in right.lines[4:]:
        line["uuid"] += "r"
        line["message"]["id"] = "msg_right"
    right.lines[5]["parentUuid"] += "r"
    shared = index.build(left.write(folder / "laptop")).column(
        "SELECT item_id FROM timeline ORDER BY position"
    )[:4]
    index.build(right.write(folder / "desktop"))
    items = index.items()
    assert [item["item_id"] for item in items[:4]] == shared
    assert sorted(item["text"] for item in items[4:]) == ["L", "R", "left", "right"]
    assert [len(item["record_ids"]) for item in items] == [2] * 4 + [1] * 4
    assert index.sessions()["s1"]["source_ids"] == [1, 2]
    assert (index.value("SELECT sum(output) FROM model_calls"), len(index.search("alpha"))) == (40, 4)


def test_a_stale_copy_that_goes_its_own_way_does_not_replace_the_whole(index, folder):
    whole, stale = story().write(folder / "a"), folder / "s1.jsonl"
    stale.write_bytes(Trace().ask("find alpha").bytes)
    index.build(folder)
    whole.unlink()
    stale.write_bytes(Trace().ask("find alpha").answer("another way").bytes)
    assert index.build(folder).search("there") == ["alpha is there"]


def test_a_new_text_bound_projects_everything_again_and_is_remembered(index, folder):
    gone = story().write(folder)
    ids = index.build(folder, max_text_bytes=4).ids()
    gone.unlink()
    assert index.build(folder, max_text_bytes=6).ids() == ids
    index.build(story("s2").write(folder))
    assert index.column("SELECT text FROM timeline WHERE role = 'human.request'") == ["find a"] * 2


def test_new_adapter_rules_project_that_runtimes_sources_again(index, folder, monkeypatch):
    story().write(folder)
    ids = index.build(folder).ids()
    monkeypatch.setattr(adapters()["codex"], "rules", 99)
    assert index.build(folder).report.projected_again == 0
    monkeypatch.setattr(adapters()["claude"], "rules", 99)
    assert (index.build(folder).report.projected_again, index.ids()) == (1, ids)


def test_the_archive_grows_by_what_was_appended(index, folder):
    trace = Trace().ask(os.urandom(300_000).hex())
    archive = index.build(trace.write(folder)).path.with_name("traces.db.archive")
    size = archive.stat().st_size
    index.build(trace.answer("short").write(folder))
    assert archive.stat().st_size - size <= 65536 < size / 4


def test_side_files_are_archived_and_nothing_else_is(index, folder, tmp_path):
    parent = story()
    parent.write(folder)
    sides = {
        "s1/tool-results/big.txt": b"spilled",
        "s1/subagents/agent-a1.meta.json": b'{"description": "Look"}',
    }
    sides["s1/subagents/agent-a1.jsonl"] = parent.subagent("a1").ask("task").bytes
    for name, data in (sides | {"auth.json": b'{"token": "private"}'}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    index.build(folder)
    shutil.rmtree(folder)
    assert index.build(tmp_path / "index", rebuild=True).sessions()["s1/a1"]["name"].endswith("Look")
    restored(index, tmp_path / "back")
    root = tmp_path / "back" / folder.relative_to(folder.anchor)
    found = {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }
    assert found == sides | {"s1.jsonl": parent.bytes}


def test_restore_overwrites_nothing_and_can_take_one_session(index, folder, tmp_path):
    story().write(folder), story("s2").write(folder)
    index.build(folder)
    assert restored(index, tmp_path / "back", "--session", "s2") == [story("s2").bytes]
    (mine,) = (tmp_path / "back").rglob("s2.jsonl")
    mine.write_bytes(b"mine")
    result = index.run("restore", tmp_path / "back")
    assert (result.exit_code, "left alone" in result.stderr, mine.read_bytes()) == (1, True, b"mine")
    assert mine.with_name("s1.jsonl").read_bytes() == story().bytes


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_the_index_and_the_archive_are_their_owners_only(index, folder):
    index.build(story().write(folder))
    assert {path.stat().st_mode & 0o77 for path in (index.path.parent, *index.path.parent.iterdir())} == {0}


def test_a_name_that_only_a_shared_file_holds_is_followed(index, folder):
    rollout = next(DEMO_TRACES.glob("codex/rollout-*-019e8896-*"))
    (folder / "sessions").mkdir()
    (folder / "sessions" / rollout.name).write_bytes(rollout.read_bytes().splitlines(keepends=True)[0])
    for name in ("First name", "Second name"):
        append(folder / "session_index.jsonl", [{"id": rollout.stem[-36:], "thread_name": name}])
        assert index.build(folder).column("SELECT name FROM sessions") == [name]


@pytest.mark.parametrize("lost", ["image", "arguments"])
def test_what_no_item_holds_also_keeps_the_old_version(index, folder, tmp_path, lost):
    def version(size):
        image = {
            "type": "image",
            "source": {"type": "base64", "data": "A" * (size if lost == "image" else 4)},
        }
        content = "x" * (70_000 + size * (lost == "arguments"))
        return Trace().ask("go").tool("Write", {"file_path": "a", "content": content}, [image])

    index.build(version(400).write(folder)).build(version(4).write(folder))
    assert version(400).bytes in restored(index, tmp_path / "back", "--superseded")


def test_rewriting_one_copy_leaves_the_ids_of_the_other(index, folder):
    ids = index.build(story().write(folder)).column("SELECT item_id FROM timeline ORDER BY position")
    for padding in (b" ", b"  "):
        copy = story().ask("more").bytes.replace(b"\n", padding + b"\n")
        (folder / "copy.jsonl").write_bytes(copy)
        assert index.build(folder).column("SELECT item_id FROM timeline ORDER BY position")[:4] == ids
        assert (index.broken_invariants(), len(index.search("alpha"))) == ([], 4)


def test_with_no_archive_a_rebuild_leaves_a_sound_index(index, folder, tmp_path):
    story().write(folder), (gone := story("s2").write(tmp_path / "elsewhere"))
    index.build(folder, gone, archive=False)
    gone.unlink()
    assert (index.build(folder, rebuild=True).report.failed, index.broken_invariants()) == ([], [])


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_late_side_file_is_archived_but_not_one_behind_a_link(index, folder, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "key").write_bytes(b"private")
    traces = story(), story("s2"), story().subagent("a1").ask("task")
    (
        traces[0].write(folder),
        traces[1].write(folder),
        traces[2].write(folder).rename(folder / "agent-a1.jsonl"),
    )
    index.build(folder)
    (folder / "s1" / "tool-results").mkdir(parents=True), (folder / "s2").mkdir()
    (folder / "s1" / "tool-results" / "late.txt").write_bytes(b"late")
    (folder / "s2" / "tool-results").symlink_to(tmp_path / "private")
    (folder / "agent-a1.meta.json").symlink_to(tmp_path / "private" / "key")
    assert restored(index.build(folder), tmp_path / "back") == sorted(
        [b"late", *(each.bytes for each in traces)]
    )


def test_restore_gives_a_path_to_the_session_that_had_it_last(index, folder, tmp_path):
    for session in ("a", "b", "a"):
        (folder / "same.jsonl").write_bytes(story(session).bytes)
        index.build(folder)
    restored(index, tmp_path / "back")
    assert (tmp_path / "back" / folder.relative_to(folder.anchor) / "same.jsonl").read_bytes() == story(
        "a"
    ).bytes


def test_a_moved_index_still_finds_a_trace_that_has_grown(index, folder, tmp_path):
    index.build(story().write(folder))
    story().ask("more").write(folder)
    moved = type(index)(shutil.move(index.path.parent, tmp_path / "moved") / "traces.db")
    moved.build(Trace("other").ask("hi").write(tmp_path / "other"))
    assert (moved.run("verify").exit_code, moved.json("status")["missing"]) == (0, [])

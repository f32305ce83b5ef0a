"""The columns that stand for a rule: a project's key, a Loop's ends, a harmless exit and a resolved path."""

from tests.support import append, write_jsonl
from tests.traces import Trace


def started_in(folder, session, cwd, address, day=2):
    meta = {"id": session, "cwd": cwd, "git": {"repository_url": address}}
    line = {"timestamp": f"2026-03-0{day}T09:00:00Z", "type": "session_meta", "payload": meta}
    write_jsonl(folder / f"rollout-{session}.jsonl", [line])


def test_sessions_share_a_key_when_they_share_a_repository(index, folder):
    started_in(folder, "laptop", "/w/shop", "git@git.example:acme/shop.git", day=3)
    started_in(folder, "before_the_move", "/w/shop", "git@git.example:jo/shop.git")
    started_in(folder, "other_host", "/x/shop", "https://code.example/acme/shop")
    started_in(folder, "container_a", "/workspace", "https://git.example/acme/a")
    started_in(folder, "container_b", "/workspace", "https://git.example/acme/b")
    for name, cwd in {"inside": "/w/shop/web", "upper": "C:\\Notes", "lower": "c:/notes/"}.items():
        Trace(name, cwd).ask("hi").write(folder)
    assert {name: row["project_key"] for name, row in index.build(folder).sessions().items()} == {
        **dict.fromkeys(("laptop", "before_the_move", "inside"), "git.example/acme/shop"),
        "other_host": "code.example/acme/shop",
        "container_a": "git.example/acme/a",
        "container_b": "git.example/acme/b",
        **dict.fromkeys(("upper", "lower"), "c:/notes"),
    }


def test_a_forgotten_sessions_folder_leaves_no_name_behind(index, folder):
    for name in ("kept", "payroll"):
        Trace(f"id-{name[0]}", f"/w/{name}").ask("hi").write(folder)
    assert index.build(folder).run("forget", "--project", "payroll", "--yes").exit_code == 0
    assert b"/w/payroll" not in index.path.read_bytes()
    assert "kept" in index.column("SELECT name FROM project_names")


def test_a_loop_names_its_request_and_its_answer(index, folder):
    parent = Trace().ask("one").say("looking").answer("first").ask("two").tool("Task", {"prompt": "look"})
    for trace in parent, parent.subagent("a1").ask("look").answer("seen"):
        trace.write(folder)
    text = "(SELECT text FROM timeline WHERE item_id = {}_item_id)".format
    rows = index.build(folder).rows(f"SELECT {text('request')} AS q, {text('answer')} AS a FROM loops")
    assert {row["q"]: row["a"] for row in rows} == {"one": "first", "two": None, "look": "seen"}


def test_a_benign_exit_is_no_failure_in_any_count(index, folder):
    trace = Trace().ask("go").shell("sudo grep x f", "", 1).shell("grep x gone", "no such file", 2)
    index.build(trace.shell("make", "error", 1).answer("done").write(folder))
    rows = index.rows("SELECT program, benign FROM shell_commands ORDER BY item_id, position")
    assert [tuple(row.values()) for row in rows] == [("sudo", 1), ("grep", 1), ("grep", 0), ("make", 0)]
    assert index.json("sessions")[0]["failures"] == 2
    assert index.json("query", "failing_tools")[0]["failures"] == 2
    assert [row["failed"] for row in index.json("query", "find_command")] == [1, 1, 0]
    assert len(index.json("query", "seen_error")) == 2


def test_a_path_is_resolved_again_when_the_sessions_folder_becomes_known(index, folder):
    trace = Trace(cwd=None).ask("go").tool("Read", {"file_path": "src/../a.py"})
    path = trace.write(folder)
    assert index.build(folder).value("SELECT resolved_path FROM file_touches") == "a.py"
    trace.cwd = "/w/app"
    append(path, trace.answer("done").lines[-1:])
    assert index.build(folder).value("SELECT resolved_path FROM file_touches") == "/w/app/a.py"

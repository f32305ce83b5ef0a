import pytest

from tests.support import Index
from tests.traces import Trace
from tests.web.client import Site


def edit(path):
    return "Edit", {"file_path": path, "old_string": "a", "new_string": "b"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    first = (
        Trace("first", "/w/app")
        .ask("go")
        .tool("Read", {"file_path": "src/a.py"})
        .tool(*edit("/w/app/src/a.py"))
    )
    first.tool(*edit("/w/app/src/data.py")).write(folder)
    first.fork("fork").ask("on").write(folder)
    second = Trace("second", "/w/app/tests", "2026-03-03T09:00:00").ask("go").tool(*edit("../src/./a.py"))
    second.tool(*edit("/w/app/src/a.py"), "no match", failed=True).write(folder)
    Trace("other", "/w/other", "2026-03-01T09:00:00").ask("go").tool(*edit("src/a.py")).write(folder)
    windows = Trace("windows", "C:\\w\\Tool", "2026-02-01T09:00:00").ask("go")
    windows.tool(*edit("lib\\B.cs")).tool(*edit("c:/w/tool/lib/b.cs")).write(folder)
    return Site(Index(folder / "traces.db").build(folder).path)


def history(site, **params):
    found = site.json("/-/traces/files.json", params=params)
    return [
        (s["session"]["native_id"], [touch["action"] for touch in s["touches"]]) for s in found["sessions"]
    ]


def test_relative_and_absolute_spellings_are_one_file_and_a_fork_adds_nothing(site):
    assert history(site, path="/w/app/src/a.py") == [
        ("second", ["edit", "edit"]),
        ("first", ["edit", "read"]),
    ]
    (file,) = site.json("/-/traces/files.json?path=/w/app/src/a.py")["files"]
    assert (file["changes"], file["reads"], file["sessions"]) == (2, 1, 2)


@pytest.mark.parametrize(
    ("typed", "paths"),
    [
        ("a.py", ["/w/app/src/a.py", "/w/other/src/a.py"]),
        ("./app/src/a.py", ["/w/app/src/a.py"]),
        ("DATA", ["/w/app/src/data.py"]),
        ("/w/other/", ["/w/other/src/a.py"]),
        ("C:\\W\\TOOL\\lib\\b.cs", ["C:/w/tool/lib/b.cs"]),
        ("%", []),
        ("a\0b", []),
    ],
)
def test_a_path_is_matched_whole_then_by_its_end_then_by_any_part(site, typed, paths):
    assert [
        file["path"] for file in site.json("/-/traces/files.json", params={"path": typed})["files"]
    ] == paths


def test_filters_narrow_the_history(site):
    assert history(site, path="a.py", project="other") == [("other", ["edit"])]
    assert history(site, path="a.py", since="2026-03-02", changes=1, tz="UTC") == [
        ("second", ["edit"]),
        ("first", ["edit"]),
    ]


def test_each_edit_opens_at_its_item_and_a_failed_one_says_so(site):
    (touch, _), text = (
        site.json("/-/traces/files.json?path=a.py")["sessions"][0]["touches"],
        site.get("/-/traces/files?path=a.py").text,
    )
    assert touch["failed"] is True and ">failed<" in text
    assert f"/session/claude/second?item={touch['item_id']}" in text


def test_with_no_path_the_latest_changes_come_first(site):
    files = site.json("/-/traces/files.json")["files"]
    assert [file["path"] for file in files[:2]] == ["/w/app/src/a.py", "/w/app/src/data.py"]


def test_a_long_history_comes_in_pages(index, folder):
    trace = Trace().ask("go")
    for _ in range(201):
        trace.tool(*edit("a.py"))
    site = Site(index.build(trace.write(folder)).path)
    first = site.json("/-/traces/files.json?path=a.py")
    assert (first["total"], len(first["sessions"][0]["touches"])) == (201, 200)
    assert history(site, path="a.py", offset=first["next_offset"]) == [("s1", ["edit"])]


def test_a_transcripts_outline_counts_a_file_once_however_it_is_spelled(site):
    assert "1 file changed" in site.get("/-/traces/session/claude/windows").text


def test_changes_only_still_counts_the_reads_and_a_here_document_is_a_change(index, folder):
    trace = Trace(cwd="/w").ask("go").tool("Read", {"file_path": "a.py"}).shell("cat >a.py <<E\nx\nE")
    site = Site(index.build(trace.write(folder)).path)
    found = site.json("/-/traces/files.json?path=a.py&changes=1")
    assert (found["files"][0]["reads"], found["files"][0]["changes"], found["total"]) == (1, 1, 1)
    assert index.column("SELECT action FROM file_touches ORDER BY item_id") == ["read", "write"]


def test_a_script_that_failed_later_has_written_its_here_document_on_every_page(index, folder):
    trace = Trace(cwd="/w").ask("go").shell("cat >a.py <<E\nx\nE\npytest", "1 failed", 2)
    site = Site(index.build(trace.answer("done").write(folder)).path)
    assert index.column("SELECT failed FROM edits UNION ALL SELECT failed FROM file_touches") == [0, 0]
    assert [file["changes"] for file in site.json("/-/traces/files.json")["files"]] == [1]
    assert [row["changes"] for row in index.json("query", "changed_files")] == [1]
    assert "1 file changed" in site.get("/-/traces/session/claude/s1").text

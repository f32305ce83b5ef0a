from datetime import timedelta
from unittest.mock import Mock

from datasette_trace_index.blame import difference, places
from datasette_trace_index.index.reading import edits
from tests.blame.test_files import BLOCK, OWN


def test_an_edit_after_the_commit_is_not_behind_it(shop):
    shop.write("a.py", BLOCK)
    commit = shop.commit("By hand")
    shop.write("a.py", BLOCK, by=shop.session("late", "go"))
    assert shop.sessions(commit) == []


def test_lines_like_those_of_an_older_session_are_not_its(shop):
    shop.write("a.py", BLOCK, by=shop.session("old", "go"))
    shop.commit("One")
    shop.write("a.py", BLOCK + OWN + BLOCK[: len(BLOCK) // 2])
    assert shop.sessions(shop.commit("Two")) == []


def test_one_session_can_be_behind_several_commits(shop):
    session = shop.session("s", "go")
    for name in ("a.py", "b.py"):
        shop.write(name, BLOCK, by=session)
    shop.git("add", "a.py")
    shop.git("commit", "-m", "One")
    assert shop.sessions(shop.commit("Two")) == [("s", 4)]


def test_a_commit_that_only_removes(shop):
    shop.write("a.py", OWN + BLOCK)
    shop.commit("Start")
    shop.replace("a.py", BLOCK, "", by=shop.session("s", "go"))
    assert shop.sessions(shop.commit("Remove")) == [("s", 0)]


def test_the_writer_comes_before_the_session_that_only_commits(shop):
    shop.write("a.py", BLOCK, by=shop.session("writer", "go"))
    assert shop.sessions(shop.commit("Add", by=shop.session("committer", "go"))) == [
        ("writer", 4),
        ("committer", 0),
    ]


def test_a_script_counts_if_it_names_what_is_new(shop):
    shop.write("a.py", BLOCK)
    shop.commit("Start")
    shop.session("reader", "go").shell("grep -rn load_setting .")
    shop.session("other", "go").shell("sed -i s/read_setting/get_setting/ b.py")
    shop.session("s", "go").shell("sed -i s/read_setting/load_setting/ a.py")
    shop.write("a.py", BLOCK.replace("read_", "load_"))
    assert shop.sessions(shop.commit("Rename")) == [("s", 0)]


def test_a_trace_that_ends_in_the_call_that_commits(shop):
    shop.write("a.py", BLOCK)
    session, other = shop.session("s", "go"), shop.session("other", "go")
    commit = shop.commit("Add", by=session)
    other.time = shop.time - timedelta(seconds=6)
    for trace in session, other.shell("git commit -m Another"):
        trace.lines.pop()
    assert shop.sessions(commit) == [("s", 0)]


def test_an_old_session_that_explains_little_of_a_change_is_not_behind_it(shop):
    shop.write("a.py", BLOCK, by=shop.session("old", "go"))
    shop.commit("One")
    shop.write("a.py", OWN)
    shop.commit("Two")
    shop.write("a.py", OWN + BLOCK + "".join(f"by_hand_{n} = {n}\n" for n in range(30)))
    assert shop.sessions(shop.commit("Three")) == []


def test_a_merge_has_all_that_it_brought_in(shop):
    shop.write("README", OWN)
    shop.commit("Start")
    shop.git("switch", "-c", "side")
    shop.write("é a.py", BLOCK, by=shop.session("s", "go"))
    shop.commit("Add")
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "side", "-m", "Merge")
    assert shop.sessions("HEAD") == [("s", 4)]


def test_only_the_hunks_that_can_matter_are_read(shop, monkeypatch):
    """Older ones as long as a line is unexplained, and none of another repository."""
    monkeypatch.setattr(places, "_CALLS_AT_ONCE", 1)
    monkeypatch.setattr(difference, "_LEAST_OLD_EDITS", 1)
    monkeypatch.setattr(edits, "unpack_edits", unpack := Mock(wraps=edits.unpack_edits))
    (shop.folder / "other" / ".git").mkdir(parents=True)
    stranger = shop.session("stranger", "go", cwd=shop.folder / "other")
    shop.write("a.py", OWN, by=shop.session("oldest", "go"))
    shop.commit("Start")
    shop.replace("a.py", OWN, OWN + BLOCK, by=shop.session("before the rebase", "go"))
    stranger.time = shop.tick()
    stranger.write_file(f"{stranger.cwd}/a.py", OWN + BLOCK)
    shop.git("commit", "--allow-empty", "-m", "Another's")
    rebased = shop.commit("Rebased")
    shop.replace("a.py", OWN, OWN + "the_latest = line_of_all()\n", by=shop.session("recent", "go"))
    latest = shop.commit("Latest")
    shop.replace("a.py", OWN, OWN + "written = by_a_person()\n")
    for commit, sessions, read in [
        (latest, [("recent", 1)], 1),
        (rebased, [("before the rebase", 4)], 1),
        (shop.commit("By hand"), [], 3),
    ]:
        unpack.reset_mock()
        assert (shop.sessions(commit), unpack.call_count) == (sessions, read)

import os

import pytest

from tests.blame.test_files import BLOCK, OWN
from tests.blame.workshop import Workshop
from tests.snapshot.support import Snapshot
from tests.web.pages.reader import Reader, texts

SECRET = "what no visitor may read"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("blame"))
    shop.write("a.py", "<b>" + OWN)
    shop.commit("Start")
    session = shop.session("s", "Read the <i>limits</i>")
    shop.replace("a.py", OWN, OWN + BLOCK + "a line that does not last\n", by=session)
    shop.replace("a.py", "a line that does not last\n", "", by=session)
    shop.commit("Add limits", by=session)
    shop.write(".env", SECRET)
    shop.git("init", shop.folder / "other")
    (shop.folder / "other" / "a.py").write_text(SECRET)
    shop.built().close()
    return shop


def test_a_files_lines_lead_to_their_diff(shop):
    reader = Reader(shop.index.path)
    page = reader.open("/blame?path=a.py")
    assert [(bool(run.a), len(run.select("pre > span"))) for run in page.select(".run")] == [
        (False, 1),
        (True, 4),
    ]
    assert texts(page, "#L1") == ["<b>" + OWN.strip()]
    assert texts(reader.follow(page.select_one(".why")), ".diff ins")[0] == BLOCK.splitlines()[0]
    assert reader.json("/blame.json?path=a.py")["lines"] == shop.index.json("blame", shop.repo / "a.py")


def test_from_a_session_to_its_changes_and_its_commit(shop):
    reader = Reader(shop.index.path)
    changes = reader.follow(reader.open("/session/claude/s").select_one("a[href*='/changes/']"))
    assert (texts(changes, "ins"), texts(changes, "del")) == (BLOCK.splitlines(), [])
    commit = reader.follow(changes.select_one("td.path a"))
    assert texts(commit, ".share h3") == ["Read the <i>limits</i>"]
    assert texts(commit, "tbody tr") == ["a.py 4 4"]


@pytest.mark.parametrize("path", [".env", ".git/config", "../other/a.py", "link.py", "a.py%00"])
def test_only_the_files_of_a_sessions_repository_are_read(shop, path):
    if path == "link.py" and os.name != "nt":
        (shop.repo / path).symlink_to(shop.folder / "other" / "a.py")
    page = Reader(shop.index.path).open(f"/blame?path={path}")
    assert page.select(".notice[role=alert]") and not page.select(".run") and SECRET not in page.text


def test_no_other_repository_is_read(shop):
    page = Reader(shop.index.path).open(f"/blame?commit=HEAD&repo={shop.folder / 'other'}")
    assert texts(page, ".notice[role=alert]")[0].startswith("No Session ran in a repository")


def test_a_snapshot_reads_no_repository_and_still_shows_changes(shop, tmp_path):
    reader = Reader(Snapshot(shop.index, tmp_path / "out", "--all", "--keep-paths").path)
    assert reader.site.get(f"/-/traces/blame?path={shop.repo / 'a.py'}").status_code == 404
    changes = reader.open("/changes/claude/s")
    assert (len(changes.select("ins")), changes.select("td.path a")) == (4, [])

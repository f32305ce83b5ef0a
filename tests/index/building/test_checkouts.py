"""A project's key from the folder's git remote."""

import os
import shutil
import subprocess

import pytest

from tests.support import Index
from tests.traces import Trace

KEY = "git.example/acme/shop"
pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="the checkouts are made with git")


def git(folder, *arguments):
    identity = ("-c", "user.name=Jo", "-c", "user.email=jo@example.com")
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def clone(tmp_path):
    def clone(name, **remotes):
        folder = tmp_path.resolve() / "work" / name
        (folder / "src").mkdir(parents=True)
        git(folder, "init")
        for remote, address in remotes.items():
            git(folder, "remote", "add", remote, address)
        return folder

    return clone


def keys(index):
    return {name: session["project_key"] for name, session in index.sessions().items()}


def lose(index):
    for ending in ("", "-wal", "-shm"):
        index.path.with_name(index.path.name + ending).unlink(missing_ok=True)


def test_clones_and_worktrees_share_a_key_that_outlives_them_and_the_index(index, folder, clone, monkeypatch):
    main = clone("shop", upstream="git@git.example:else/where.git", origin="git@git.example:acme/shop.git")
    other = clone("store", origin="https://jo:hunter2x@git.example/acme/shop")
    git(main, "commit", "--allow-empty", "-m", "first")
    git(main, "worktree", "add", main.with_name("fix"))
    for name, cwd in {"main": main, "other": other / "src", "tree": main.with_name("fix")}.items():
        Trace(name, str(cwd)).ask("hi").write(folder)
    expected = dict.fromkeys(("main", "other", "tree"), KEY)
    assert keys(index.build(folder)) == expected
    for here in other, clone("unused", origin="ssh://git@git.example/acme/shop"):
        monkeypatch.chdir(here)
        assert len(index.json("sessions", "--project", ".")) == 3
    monkeypatch.chdir(folder)
    assert not any(b"hunter2x" in file.read_bytes() for file in index.path.parent.glob("traces.db*"))
    main.parent.rename(main.parent.with_name("gone"))
    assert keys(index.build(folder, rebuild=True)) == expected
    lose(index)
    assert keys(index.build(folder)) == expected
    index.run("forget", "--project", "acme/shop", "--yes")
    assert not any(KEY.encode() in file.read_bytes() for file in index.path.parent.glob("traces.db*"))


def test_an_archive_from_elsewhere_opens_no_checkout_here(index, folder, clone, tmp_path):
    cwd = tmp_path.resolve() / "work" / "shop"
    trace = Trace("theirs", str(cwd)).ask("hi").write(folder)
    index.build(folder)
    trace.unlink()
    clone("shop", origin=f"https://{KEY}")
    received = Index(tmp_path / "received.db")
    shutil.copy(f"{index.path}.archive", f"{received.path}.archive")
    assert keys(received.build()) == keys(index) != {"theirs": KEY}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_checkout_that_cannot_be_read_stops_nothing(index, folder, clone):
    piped = clone("piped")
    (piped / ".git/config").unlink()
    os.mkfifo(piped / ".git/config")
    for name, cwd in {"piped": str(piped), "long": "/" + "x" * 5000, "odd": "/w/a\0b"}.items():
        Trace(name, cwd).ask("hi").write(folder)
    assert keys(index.build(folder))["piped"] == str(piped)


def test_a_repository_of_dotfiles_is_no_project(index, folder, clone, monkeypatch):
    home = clone("home", origin=f"https://{KEY}")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    assert keys(index.build(Trace("notes", str(home / "src")).ask("hi").write(folder)))["notes"].endswith(
        "/src"
    )

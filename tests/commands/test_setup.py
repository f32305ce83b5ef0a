"""`setup` in a scratch home, with a stand-in for `crontab`. The real schedulers are in tests/setup."""

import json
import os
import sys
import tomllib

import pytest

from datasette_trace_index.setup import plan, schedulers
from tests.support import Index, run
from tests.traces import Trace

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would reach the real scheduler")

CRONTAB = """#!/bin/sh
case $1 in
  -l) cat "$HOME/crontab" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; } ;;
  -r) rm "$HOME/crontab" ;;
  -) cat > "$HOME/crontab" ;;
esac
"""


@pytest.fixture
def user(tmp_path, monkeypatch, index):
    """A home with two agents, and an index that has been built."""
    home, programs = tmp_path / "home", tmp_path / "bin"
    programs.mkdir()
    (programs / "crontab").write_text(CRONTAB)
    (programs / "crontab").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(schedulers, "_has_user_systemd", lambda: False)
    monkeypatch.setattr(plan, "find_spec", lambda name: True)
    Trace().ask("hello").write(home / ".claude" / "projects")
    (home / ".claude.json").write_text('{\n  "theme": "dark"\n}\n')
    (home / ".codex").mkdir()
    index.run("build")
    return home


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_it_schedules_a_build_and_registers_with_the_agents_that_it_finds(user, index):
    assert index.run("setup", "--yes").exit_code == 0
    assert f"build --db {index.path} --scheduled" in (user / "crontab").read_text()
    server = {
        "command": sys.executable,
        "args": ["-P", "-m", "datasette_trace_index", "mcp", "--db", str(index.path)],
    }
    assert json.loads((user / ".claude.json").read_text()) == {
        "theme": "dark",
        "mcpServers": {"trace-index": server},
    }
    assert tomllib.loads((user / ".codex/config.toml").read_text()) == {
        "mcp_servers": {"trace-index": server}
    }
    assert f"--db {index.path}" in (user / ".claude/skills/trace-index/SKILL.md").read_text()
    assert not (user / ".gemini").exists()
    assert "every 60 minutes" in index.run("status").stdout


@pytest.mark.parametrize("table", [None, "5 4 * * * mine\n"])
def test_twice_is_as_once_and_remove_leaves_no_trace(user, index, table):
    if table:
        (user / "crontab").write_text(table)
    before = contents(user)
    index.run("setup", "--yes")
    once = contents(user)
    index.run("setup", "--yes")
    assert contents(user) == once != before
    assert (run("setup", "--remove").exit_code, contents(user)) == (0, before)
    assert index.json("status")["scheduled_minutes"] is None


def test_a_dry_run_shows_the_changes_and_neither_it_nor_a_refusal_writes(user, index):
    before = contents(user)
    shown = index.run("setup", "--dry-run").stdout
    assert all(part in shown for part in ("--scheduled", ".claude.json", "config.toml", "SKILL.md"))
    assert index.run("setup", input="n\nn\nn\n").exit_code == 0
    assert index.run("setup", input="").exit_code == 1
    assert contents(user) == before


def test_each_offer_is_answered_by_itself(user, index):
    index.run("setup", input="y\nn\ny\n")
    written = [(user / name).exists() for name in ("crontab", ".claude/skills", ".codex/skills")]
    assert written == [True, False, True]


def test_what_the_user_has_under_our_name_or_has_broken_stays(user, index):
    (user / ".claude.json").write_text('{"mcpServers": {"trace-index": {"command": "mine"}}}')
    (user / ".claude/skills/trace-index").mkdir(parents=True)
    (user / ".claude/skills/trace-index/SKILL.md").write_text("mine")
    (user / ".codex/config.toml").write_text("broken = ")
    before = contents(user)
    assert index.run("setup", "--yes").stdout.count("stays as it is") == 3
    assert before.items() <= contents(user).items()
    run("setup", "--remove")
    assert contents(user) == before


def test_a_crontab_that_cannot_be_read_is_not_replaced(user, index, tmp_path):
    (user / "crontab").write_text("5 4 * * * mine\n")
    (tmp_path / "bin" / "crontab").write_text(CRONTAB.replace("-l) cat", "-l) echo denied >&2; exit 1; cat"))
    result = index.run("setup", "--yes")
    assert (result.exit_code, "denied" in result.stderr) == (1, True)
    assert (user / "crontab").read_text() == "5 4 * * * mine\n"
    assert index.json("status")["scheduled_minutes"] is None


def test_scheduled_builds_keep_our_own_numbers_fresh_in_a_shared_folder(user, index, tmp_path):
    team, lead = tmp_path / "team", Index(tmp_path / "lead.db")
    team.mkdir()
    Trace("a-colleague-s").ask("hi").write(tmp_path / "other")
    index.run("build", tmp_path / "other", "--origin", "bo")
    assert "--origin NAME" in index.run("setup", "--share", team, "--yes").stderr
    assert index.run("setup", "--share", team, "--origin", "../Ana", "--no-agents", "--yes").exit_code == 0
    (snapshot,) = team.iterdir()
    assert str(snapshot) in index.run("status").stdout
    assert lead.build(team).column("SELECT origin FROM sessions") == ["../Ana"]
    # A second `setup` goes on sharing.
    index.run("setup", "--no-agents", "--yes")
    Trace("s2").ask("a private matter").answer("done").write(user / ".claude" / "projects")
    assert index.run("build", "--scheduled").output == ""
    assert lead.build(team).value("SELECT sum(output) FROM model_calls") == 10
    assert b"private matter" not in (snapshot / "traces.db").read_bytes()
    index.run("build", "--scheduled")
    assert lead.build(team).report.received == {"unchanged": 1}
    index.run("forget", "--origin", "../Ana", "--yes")
    index.run("build", "--scheduled")
    assert Index(snapshot / "traces.db").sessions() == {}

    Trace("s3").ask("more").write(user / ".claude" / "projects")
    team.rename(tmp_path / "unmounted")
    assert (index.run("build", "--scheduled").exit_code, team.exists()) == (1, False)
    assert "your numbers were not shared" in index.run("status").stdout
    run("setup", "--remove")
    assert index.run("build", "--scheduled").exit_code == 0


def test_without_the_extra_it_registers_no_server_and_says_why(user, index, monkeypatch):
    monkeypatch.setattr("datasette_trace_index.setup.plan.find_spec", lambda name: None)
    assert "needs the extra `mcp`" in index.run("setup", "--yes").stdout
    assert "mcpServers" not in (user / ".claude.json").read_text()
    assert (user / ".claude/skills/trace-index/SKILL.md").exists()

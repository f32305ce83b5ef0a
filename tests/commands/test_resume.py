"""`resume`: the command, and putting a deleted trace back."""

import shutil

import pytest

from tests.traces import Trace

COMMAND = "cd /home/dev/app && claude --resume s1\n"


@pytest.fixture
def written(index, folder):
    """The files of a Session that has a subagent and a spilled output, once they are indexed."""
    trace = Trace().ask("hello").answer("done")
    trace.write(folder / "app")
    trace.subagent("a1").ask("look").write(folder / "app" / "s1" / "subagents")
    (folder / "app" / "s1" / "tool-results").mkdir()
    (folder / "app" / "s1" / "tool-results" / "long.txt").write_text("all of it")
    index.run("build", folder)
    return files(folder)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_prints_the_command_and_for_a_subagent_its_parents(index, written):
    assert [index.run("resume", name).stdout for name in ("s1", "a1")] == [COMMAND] * 2


def test_a_trace_that_is_gone_is_said_and_put_back(index, folder, written):
    shutil.rmtree(folder / "app")
    index.run("build")
    result = index.run("resume", "s1")
    assert (result.exit_code, result.stdout, "--restore" in result.stderr, files(folder)) == (1, "", True, {})
    assert (index.run("resume", "s1", "--restore").stdout, files(folder)) == (COMMAND, written)
    assert index.run("resume", "s1").stdout == COMMAND


def test_restoring_overwrites_nothing(index, folder, written):
    Trace().ask("hello").answer("done").ask("written since the build").write(folder / "app")
    before = files(folder)
    assert (index.run("resume", "s1", "--restore").stdout, files(folder)) == (COMMAND, before)


def test_nothing_is_written_where_no_build_looks(index, folder, written):
    shutil.rmtree(folder / "app")
    index.run("build", "--drop", folder)
    result = index.run("resume", "s1", "--restore")
    assert (result.exit_code, "trace-index restore" in result.stderr, files(folder)) == (1, True, {})


def test_with_no_archive_it_cannot_be_resumed(index, folder):
    path = Trace().ask("hello").write(folder)
    index.run("build", folder, "--no-archive")
    path.unlink()
    result = index.run("resume", "s1")
    assert (result.exit_code, "no archive has a copy" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("session", "cwd", "printed"), [("s1", "/tmp/$(x)", "claude --resume s1\n"), ("a;b", "/app", "")]
)
def test_trace_text_never_acts_in_a_shell(index, folder, session, cwd, printed):
    Trace(session, cwd).ask("hello").write(folder)
    assert index.build(folder).run("resume", session).stdout == printed

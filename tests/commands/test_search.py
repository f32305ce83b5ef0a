import json
import os
import subprocess
import sys

import pytest

from tests.support import Index, run
from tests.traces import Trace

COMMAND = [sys.executable, "-m", "datasette_trace_index"]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    trace = Trace().ask("commit with --no-verify \x1b]0;title\x07").ask("commit the patch")
    trace.tool("Odd\x1b[2J\ttool", {}, "\x1b[31merror\x1b[0m\r\x9b2J\u202eend").write(folder)
    other = Trace("s2", cwd="/w/other")
    for number in range(400):
        other.ask(f"filler {number} " + "long " * 60)
    other.write(folder)
    return Index(folder / "traces.db").build(folder)


def snippets(index, *arguments):
    return [
        hit["snippet"] for hit in json.loads(run("search", "--db", index.path, "--json", *arguments).stdout)
    ]


@pytest.mark.parametrize(
    "arguments", [["--no-verify"], ["--", "--no-verify"], ["commit", "--no-verify"], ["-patch", "commit"]]
)
def test_text_may_start_with_a_dash(index, arguments):
    assert snippets(index, *arguments) == ["commit with --no-verify"]


def test_a_best_fit_says_so_and_exact_leaves_it_out(index):
    result = index.run("search", "committing", "patches")
    assert result.stdout.endswith("\t[best fit] commit the patch\n") and "fit best" in result.stderr
    assert snippets(index, "--exact", "committing patches") == []


def test_options_keep_their_values_and_are_text_after_two_dashes(index):
    assert snippets(index, "patch", "--tz", "-08:00", "--limit=1", "--session", "s1") == ["commit the patch"]
    assert snippets(index, "patch", "--exclude-session", "s1") == []
    assert snippets(index, "--", "--limit") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x", "--limt", "3"], "--limit"),
        (["x", "--limit"], "requires an argument"),
        (["x", "--since", "soon"], "no day"),
        (["x", "--role", "robot"], "human.request"),
        ([" "], "some text"),
        ([], "TEXT"),
    ],
)
def test_wrong_usage(index, arguments, cause):
    result = run("search", "--db", index.path, *arguments)
    assert result.exit_code == 2 and cause in result.stderr


def test_a_pipe_gets_a_line_for_each_hit_and_a_cut_is_told(index):
    result = index.run("search", "filler", "--limit", 3)
    assert [line.split("\t")[1:3] for line in result.stdout.splitlines()] == [["claude", "s2"]] * 3
    assert "Hits 1 to 3 of 400. --offset 3" in result.stderr
    assert len(snippets(index, "filler", "--limit", "0")) == 400


def test_no_hit_is_no_error_and_says_why(index):
    result = index.run("search", "commit", "--project", "nowhere", "--runtime", "cluade", "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, [])
    assert all(part in result.stderr for part in ("'nowhere'", "There are: claude", "Not searched"))


def test_escapes_stay_out_of_a_pipe(index):
    assert index.run("search", "error").stdout.endswith("\ttool.output\terror 2J end\n")


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_our_colours_and_none_of_the_traces_escapes(index):
    reader, terminal = os.openpty()
    subprocess.run([*COMMAND, "search", "error", "--db", index.path], stdout=terminal, check=True)
    shown = os.read(reader, 10_000).decode()
    os.close(reader)
    os.close(terminal)
    assert "\x1b[31m\x1b[1merror\x1b[0m 2J end" in shown
    assert not any(active in shown for active in ("\x1b[2J", "\x1b]", "\x9b", "\u202e"))


def test_a_closed_pipe_is_no_error(index):
    arguments = [*COMMAND, "search", "filler", "--limit", "0", "--db", index.path]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_reading_commands_import_nothing_heavy(index):
    script = """if True:
        import sys
        from datasette_trace_index.cli import cli
        for arguments in ["search", "commit"], ["sessions"], ["show", "s1"], ["schema"]:
            cli([*arguments, "--db", sys.argv[1]], standalone_mode=False)
        heavy = "datasette", "jinja2", "markdown_it", "datasette_trace_index.adapters"
        print([name for name in heavy if name in sys.modules])"""
    done = subprocess.run([sys.executable, "-c", script, index.path], capture_output=True, check=True)
    assert done.stdout.splitlines()[-1] == b"[]"


@pytest.mark.parametrize(
    ("line", "offered"),
    [("show s", ["s1", "s2"]), ("search x --runtime c", ["claude"]), ("search --sub", ["--substring"])],
)
def test_completion(index, line, offered):
    environment = {"_TRACE_INDEX_COMPLETE": "bash_complete", "COMP_WORDS": f"trace-index {line}"}
    environment |= {"COMP_CWORD": str(len(line.split())), "TRACE_INDEX_DB": str(index.path)}
    assert run(env=environment).stdout.split() == [f"plain,{word}" for word in offered]


@pytest.mark.parametrize("arguments", [["search", "x"], ["sessions"], ["show", "s1"]])
def test_no_index_is_created(tmp_path, arguments):
    result = Index(tmp_path / "traces.db").run(*arguments)
    assert result.exit_code == 1 and "trace-index build" in result.stderr
    assert not list(tmp_path.iterdir())

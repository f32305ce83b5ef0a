"""Nothing that was to be replaced, and nothing outside the selection, is in any byte of the folder."""

import json
import shlex
import shutil
import sys

import msgspec
import pytest
from blake3 import blake3

from datasette_trace_index.demo import DEMO_TRACES
from datasette_trace_index.model.semantic import SHAPES, TEXT_MEMBER, ToolCall
from datasette_trace_index.snapshot import bundle, workers
from datasette_trace_index.snapshot.redaction import detection
from tests.support import Index
from tests.traces import Trace

from .made_up import Secrets
from .support import Snapshot, indexed

BOUND = 64 * 1024
FILLER = ("# " + "lorem ipsum " * 60 + "\n") * 100


def across_the_bound(text, secret):
    return FILLER[: BOUND - len(text.partition(secret)[0].encode()) - 11] + "\n" + text + "\nend"


def titled(trace, title):
    trace.lines.append({"type": "custom-title", "customTitle": title, "sessionId": trace.session})
    return trace


PLACES = {
    "prompt and name": lambda trace, text, secret: trace.ask(text),
    "answer": lambda trace, text, secret: trace.ask("go").answer(text),
    "output": lambda trace, text, secret: trace.ask("go").shell("cat notes", text),
    "arguments": lambda trace, text, secret: trace.ask("go").tool("Send", {"a": [{"b": text}]}),
    "argument name": lambda trace, text, secret: trace.ask("go").tool("Send", {text: 1}),
    "argv": lambda trace, text, secret: trace.ask("go").shell(f"echo {shlex.quote(text)} > out"),
    "inner script": lambda trace, text, secret: trace.ask("go").shell(
        f"bash -c {shlex.quote(f'echo {text}')}"
    ),
    "title": lambda trace, text, secret: titled(trace.ask("go"), text),
    "path": lambda trace, text, secret: trace.ask("go").tool("Read", {"file_path": f"/srv/a {text}"}),
    "json in a string": lambda trace, text, secret: trace.ask("go").shell(
        "get", json.dumps({"a": "\n" + text})
    ),
    "across the bound": lambda trace, text, secret: trace.ask("go").shell(
        "cat", across_the_bound(text, secret)
    ),
    "script across the bound": lambda trace, text, secret: trace.ask("go").shell(
        across_the_bound(f"#\n{text}", secret)
    ),
    "across the name's end": lambda trace, text, secret: trace.ask(
        "w" * max(0, 88 - text.index(secret)) + "," + text.replace(" ", "\t" if " " in secret else " ")
    ),
}


@pytest.mark.parametrize("place", PLACES)
def test_no_kind_of_secret_is_in_any_byte(tmp_path, place):
    kinds = Secrets(place).kinds()
    assert len(kinds) >= 40
    traces = [PLACES[place](Trace(f"s{n}"), *planted) for n, planted in enumerate(kinds.values())]
    snapshot = Snapshot.of(tmp_path, *traces, options=["--all", "--with-evidence", "--keep-paths", "--json"])
    assert len(snapshot.sessions()) == len(kinds)
    assert len(json.loads(snapshot.result.stdout)["replacements"]) >= 40
    for kind, (_, secret) in kinds.items():
        assert not snapshot.holds(secret[-10:]), kind
        # Its start too, unless that is a prefix which every such token has.
        assert not snapshot.holds(secret[:20] if len(secret) > 34 else secret[:10]) or kind in (
            "jwt",
            "pypi",
        ), kind
        assert secret not in snapshot.result.output


def test_a_secret_found_once_goes_from_other_sessions_and_labels(tmp_path):
    secret = Secrets(1).password()
    other = Trace("s2", cwd=f"/srv/{secret}").ask(f"try {secret.upper()}").tool(secret, {"a": secret})
    other.lines[0]["gitBranch"] = f"fix-{secret}"
    snapshot = Snapshot.of(tmp_path, Trace().ask("go").shell("env", f"DB_PASSWORD={secret}"), other)
    assert not snapshot.holds(secret)
    assert snapshot.sessions()["s2"]["name"] == "try REDACTED_SECRET_1"
    assert snapshot.search(secret) == []
    assert len(snapshot.search("REDACTED")) == 3


def test_every_runtime(tmp_path):
    """The secret takes the place of the demo's project: in folders, prompts, commands and patches."""
    token = Secrets(9).token()
    for path in shutil.copytree(DEMO_TRACES, tmp_path / "traces").rglob("*.json*"):
        path.write_bytes(path.read_bytes().replace(b"tidepool", token.encode()))
    snapshot = Snapshot.of(tmp_path, options=["--all", "--with-evidence", "--keep-paths", "--static"])
    assert not snapshot.holds(token[-12:])
    changed = "SELECT count(DISTINCT runtime) FROM timeline JOIN redacted_items USING (item_id)"
    assert snapshot.value(changed) == 6


def test_a_text_is_judged_by_its_call_or_its_question_even_one_that_is_left_out(tmp_path):
    printed = "wombat-Trellis-4821"
    trace = Trace(cwd="/srv").ask("go").shell("pass show db/prod", printed).say(f"Got {printed}")
    trace.answer("What is the password?").ask("kiwi7").answer("done")
    trace.lines.append({"type": "last-prompt", "lastPrompt": "kiwi7", "sessionId": "s1"})
    snapshot = Snapshot.of(tmp_path, trace, options=["--all", "--with-evidence", "--no-tool-output"])
    assert [snapshot.holds(each) for each in (printed, "kiwi7")] == [False, False]
    whole = Snapshot(snapshot.index, tmp_path / "whole", "--all", "--with-evidence")
    assert not any(map(whole.holds, (printed, "kiwi7")))
    assert whole.column("SELECT fingerprint IS NULL FROM records") == [0, 0, 1, 1, 0, 1, 0, 1]


def test_a_key_that_only_parsing_puts_together_is_found(tmp_path):
    token = Secrets(2).token()
    assert not Snapshot.of(tmp_path, Trace().ask("go").shell(f"push '{token[:2]}'\"{token[2:]}\"")).holds(
        token
    )


@pytest.mark.parametrize("word", ["Shell", "bash", "value", "Snapshot"])
def test_a_listed_name_may_be_one_of_this_program_s_own_words(tmp_path, word):
    (tmp_path / "words").write_text(word, encoding="utf-8")
    trace = Trace().ask(f"work for {word}").shell(f"ls {word}", "a").edit("a.py", "x", "y")
    snapshot = Snapshot.of(tmp_path, trace, options=["--all", "--static", "--redact", tmp_path / "words"])
    assert snapshot.texts()[0] == "work for REDACTED_TEXT_1"
    assert snapshot.column("SELECT program || ': ' || command FROM shell_commands") == [
        "ls: ls REDACTED_TEXT_1"
    ]


def test_quoting_that_splits_a_secret_is_not_put_together(tmp_path):
    secret = Secrets(2).password()
    trace = Trace().ask(f"PASSWORD={secret}").shell(f"login '{secret[:7]}'\"{secret[7:]}\"")
    snapshot = Snapshot.of(tmp_path, trace)
    assert not snapshot.holds(secret)
    assert snapshot.column("SELECT fingerprint IS NULL FROM records") == [1, 1, 0]


def test_a_title_cut_inside_a_secret_is_dropped(tmp_path):
    token = Secrets(3).token()
    snapshot = Snapshot.of(tmp_path, titled(Trace().ask(f"use {token}"), f"use {token[:14]}..."))
    assert not snapshot.holds(token[:14])
    assert snapshot.sessions()["s1"]["name"] == "use REDACTED_SECRET_1"


def test_text_is_redacted_and_then_bounded_measured_and_parsed(tmp_path):
    token = Secrets(4).token()
    trace = Trace().ask("go").shell(f"push {token} > /home/marlowe/log && ls", FILLER + token)
    snapshot = Snapshot.of(tmp_path, trace)
    _, call, output = snapshot.items()
    assert output["value"]["text"]["full_bytes"] == len(FILLER + "REDACTED_SECRET_1")
    assert output["text"] == FILLER[:BOUND]
    assert snapshot.column("SELECT command FROM shell_commands") == [
        "push REDACTED_SECRET_1 > /home/USER_2/log",
        "ls",
    ]
    assert call["value"]["shell_fragments"][0]["statements"][0]["invocations"][0]["argv"] == [
        "REDACTED_SECRET_1"
    ]
    assert snapshot.column("SELECT item_id FROM redacted_items") == [call["item_id"], output["item_id"]]


def test_a_cut_text_whose_whole_is_gone_is_left_out(tmp_path):
    index = indexed(tmp_path, Trace().ask("go").shell(f"echo {FILLER}", FILLER), archive=False)
    shutil.rmtree(tmp_path / "traces")
    snapshot = Snapshot(index, tmp_path / "out")
    assert snapshot.texts() == ["go", None, None]
    assert not snapshot.holds("lorem ipsum")
    assert "Left out: 2 cut texts" in snapshot.result.stderr
    assert snapshot.column("SELECT DISTINCT fingerprint FROM records") == [None]


def test_a_script_cut_under_an_earlier_bound_is_left_out_too(tmp_path):
    token = Secrets(8).token()
    index = indexed(tmp_path, Trace().ask("go").shell(f"push {token}"), archive=False, max_text_bytes=20)
    (tmp_path / "traces" / "s1.jsonl").unlink()
    index.build(tmp_path / "traces", max_text_bytes=BOUND)
    assert not Snapshot(index, tmp_path / "out", "--all", "--static").holds(token[:12])


def test_the_archive_gives_the_whole_text(tmp_path):
    index = indexed(tmp_path, Trace().ask(FILLER))
    shutil.rmtree(tmp_path / "traces")
    assert Snapshot(index, tmp_path / "out").texts() == [FILLER[:BOUND]]


def test_no_digest_or_fingerprint_of_what_held_a_secret(tmp_path):
    secrets = Secrets(5)
    token, password = secrets.token(), secrets.password()
    trace = (
        Trace().ask("PASSWORD=test").say(f"DB_PASSWORD={password}").say("hidden").say("bare").answer("clean")
    )
    trace.lines[2]["unshown"] = {"note": "a\n" + token}
    trace.lines[3]["unshown"] = password
    snapshot = Snapshot.of(tmp_path, trace)
    digests = [blake3(line).hexdigest() for line in trace.bytes.splitlines()]
    assert snapshot.column("SELECT fingerprint FROM records") == [None, None, None, None, digests[4]]
    content = snapshot.path.read_bytes()
    private = "SELECT digest FROM _blobs UNION SELECT digest FROM _sources UNION SELECT head FROM _sources"
    assert not any(digest[:12] in content for digest in snapshot.index.column(private))
    keys = "SELECT key FROM _items UNION SELECT key FROM _loops"
    assert not any(key.to_bytes(8) in content for key in snapshot.index.column(keys))
    assert not snapshot.holds(snapshot.index.value("SELECT value FROM _meta WHERE key = 'index_id'"))


def test_texts_that_become_equal_share_a_blob(tmp_path):
    snapshot = Snapshot.of(tmp_path, Trace().ask("PASSWORD=test").answer("PASSWORD=admin"))
    assert snapshot.column("SELECT text FROM blobs") == ["PASSWORD=REDACTED_SECRET"]
    assert snapshot.texts() == ["PASSWORD=REDACTED_SECRET"] * 2


def test_no_home_path_or_path_of_this_machine(tmp_path, home):
    trace = Trace(cwd="/home/tmarlowe/app").ask(f"see {home}/notes and {tmp_path}/laptop/.claude/x")
    trace.write(tmp_path / "laptop/.claude/projects/-home-tmarlowe-app")
    index = indexed(tmp_path, Trace("s2", cwd="/srv").ask("hi")).build(tmp_path / "laptop")
    snapshot = Snapshot(index, tmp_path / "out")
    assert sorted(snapshot.column("SELECT locator FROM sources")) == [
        "s2.jsonl",
        "~/.claude/projects/-home-USER_1-app/s1.jsonl",
    ]
    for private in ("tmarlowe", home, tmp_path, __file__.rpartition("tests")[0]):
        assert not snapshot.holds(str(private))


def test_titles_packs_and_literals_are_redacted(tmp_path):
    token = Secrets(6).token()
    (tmp_path / "pack.yml").write_text(
        f"queries:\n  mine:\n    sql: SELECT '{token}', 'Zorblax'\n", encoding="utf-8"
    )
    (tmp_path / "words").write_bytes("zorblax\r\n\r\n Quuxcorp \r\n".encode("utf-16"))
    options = [
        "--all",
        "--redact",
        tmp_path / "words",
        "--queries",
        tmp_path / "pack.yml",
        "--title",
        f"At {token}",
    ]
    snapshot = Snapshot.of(tmp_path, Trace().ask("for QUUXCORP"), options=options)
    assert not any(map(snapshot.holds, (token, "zorblax", "quuxcorp")))
    assert snapshot.holds("SELECT 'REDACTED_SECRET_1', 'REDACTED_TEXT_1'")


def test_only_tool_calls_have_strings_outside_their_text():
    """Other values are copied as they are, so a new string member must be redacted first."""
    for role, shape in SHAPES.items():
        if not issubclass(shape, ToolCall):
            for field in msgspec.inspect.type_info(shape).fields:
                kinds = {type(each).__name__ for each in getattr(field.type, "types", [field.type])}
                is_closed = kinds <= {"BoolType", "IntType", "LiteralType", "NoneType"}
                assert is_closed or field.name == TEXT_MEMBER[role]


def test_the_last_pass_stops_what_redaction_missed(tmp_path, monkeypatch):
    secret = Secrets(7).password()
    index = indexed(tmp_path, Trace().ask(f"PASSWORD={secret}").tool("Send", {"a": secret}))
    monkeypatch.setattr(workers, "redact_call", lambda call, *rest: call.content)
    result = index.run("snapshot", tmp_path / "out", "--all")
    assert result.exit_code == 1
    assert "The last check found" in result.stderr
    assert secret not in result.output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["private", "traces"]


def test_the_last_pass_reads_every_file(tmp_path, monkeypatch):
    token = Secrets(7).token()
    monkeypatch.setattr(bundle, "_DOCKERFILE", token)
    result = indexed(tmp_path, Trace().ask(f"use {token}")).run("snapshot", tmp_path / "out", "--all")
    assert (result.exit_code, "in Dockerfile" in result.stderr) == (1, True)
    assert not (tmp_path / "out").exists()


def test_no_scanner_no_snapshot(tmp_path, monkeypatch):
    index = indexed(tmp_path, Trace().ask("hi"))
    detection.scanner.cache_clear()
    monkeypatch.setitem(sys.modules, "kingfisher_sdk", None)
    result = index.run("snapshot", tmp_path / "out", "--all")
    assert (result.exit_code, "scanner cannot run" in result.stderr) == (1, True)
    assert not (tmp_path / "out").exists()


def test_a_trace_whose_identity_is_redacted_is_withheld_rather_than_missing(demo_index, tmp_path):
    index = Index(demo_index)
    native_id = index.column("SELECT native_id FROM sessions WHERE runtime = 'codex'")[0]
    (tmp_path / "ids.txt").write_text(native_id, encoding="utf-8")
    snapshot = Snapshot(index, tmp_path / "out", "--all", "--redact", tmp_path / "ids.txt")
    result = snapshot.run("verify", "--source", DEMO_TRACES)
    assert result.exit_code == 0, result.output
    assert not snapshot.holds(native_id)


def test_a_session_keeps_its_own_id_beside_a_secret(tmp_path):
    own, password = "6513270e-269e-4d37-b2a7-4de452e6b438", Secrets(1).password()
    trace = (
        Trace(own).ask(f"password={password}").shell(f"agent resume --token {own} --secret x9_{own}", "ok")
    )
    snapshot = Snapshot.of(tmp_path, trace)
    assert list(snapshot.sessions()) == [own]
    assert not snapshot.holds(password)

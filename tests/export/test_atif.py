import json

import pytest

from tests.snapshot.support import indexed
from tests.support import Index
from tests.traces import Trace

from .support import export, files_in

_OWN = "JOIN sessions s USING (session_id)"
_NAMED = "(SELECT native_id FROM sessions WHERE session_id = json_extract(semantic, '$.value.{}_session_id'))".format
_FACTS = {
    "sessions": """SELECT native_id, name, created_at, last_active_at, working_directory, git_branch, project_key,
        housekeeping, json_extract(forked_from, '$.native_id'), json_extract(delegated_from, '$.native_id') FROM sessions""",
    "loops": f"""SELECT s.native_id AS session, l.native_id, json_extract("end", '$.outcome'), "end" ISNULL, model, usage,
        l.git_branch FROM loops l {_OWN} WHERE NOT inherited""",
    "items": f"""SELECT native_id, row_number() OVER (PARTITION BY session_id ORDER BY position), t.occurred_at, role,
        text, tool_name, evidence_strength, t.abandoned, exit_code, failed, benign, duration_ms, t.loop_id ISNULL,
        json_remove(semantic, '$.value.text', '$.value.summary', '$.value.call_item_id', '$.value.child_session_id',
            '$.value.source_session_id', '$.value.subagent_session_id') AS rest,
        {_NAMED("child")}, {_NAMED("source")}, {_NAMED("subagent")}
        FROM timeline t JOIN items USING (item_id, session_id) {_OWN} WHERE NOT t.inherited""",
    "model_calls": f"""SELECT native_id, model, occurred_at, input, cached, cache_write, output, reasoning, is_lower_bound,
        round(cost_usd, 9), c.git_branch, loop_id ISNULL FROM model_calls c {_OWN}""",
    "shell_commands": f"SELECT native_id, program, command, exit_code, failed FROM shell_commands {_OWN}",
    "file_touches": f"SELECT native_id, resolved_path, action, failed FROM file_touches {_OWN}",
    "edits": f"SELECT native_id, resolved_path, added, removed, failed FROM edits {_OWN}",
    "commits": f"SELECT native_id, hash, subject, pull_request FROM commits {_OWN}",
}


def facts(index, relation):
    return sorted(json.dumps(list(row.values())) for row in index.rows(_FACTS[relation]))


@pytest.fixture(scope="module", params=["demo_index", "real_index"])
def there_and_back(request, tmp_path_factory):
    work, first = tmp_path_factory.mktemp("atif"), Index(request.getfixturevalue(request.param))
    export(first, work / "out", "--format", "atif", "--all", "--unredacted")
    return first, work / "out", Index(work / "again.db").build(work / "out", archive=False)


def test_an_export_is_read_back_to_the_same_facts(there_and_back):
    first, _, again = there_and_back
    for relation in _FACTS:
        ours, theirs = facts(first, relation), facts(again, relation)
        assert (sorted(set(ours) - set(theirs))[:2], len(ours)) == (
            sorted(set(theirs) - set(ours))[:2],
            len(theirs),
        )
    assert again.report.not_understood == [] and again.broken_invariants() == []


def test_other_readers_find_the_counts_the_calls_and_the_subagents_in_atifs_own_members(there_and_back):
    first, out, _ = there_and_back
    output = results = children = 0
    for path in out.glob("*/*.json"):
        trajectory = json.loads(path.read_bytes())
        for number, step in enumerate(trajectory["steps"], 1):
            assert step["step_id"] == number
            assert step["source"] == "agent" or not step.keys() & {
                "tool_calls",
                "metrics",
                "reasoning_content",
            }
            output += step.get("metrics", {}).get("completion_tokens", 0)
            calls = {call["tool_call_id"]: call["arguments"] for call in step.get("tool_calls", ())}
            for result in step.get("observation", {}).get("results", ()):
                assert "source_call_id" not in result or type(calls[result["source_call_id"]]) is dict
                results += "subagent_trajectory_ref" not in result
                for child in result.get("subagent_trajectory_ref", ()):
                    children += 1
                    assert path.with_name(child["trajectory_path"]).is_file()
    assert output == first.value("SELECT sum(output) FROM model_calls")
    assert results == first.value("SELECT count(*) FROM timeline WHERE role = 'tool.output'")
    assert children and len(list(out.glob("*/*.json"))) == len(first.rows("SELECT * FROM sessions"))


def test_it_is_redacted_and_only_a_changed_session_is_written_again(tmp_path):
    secret, out = "q8Zr4vLx27TnWp", tmp_path / "out"
    one = (
        Trace("session-one")
        .ask("go")
        .write_file("/app/.env", f"DB_PASSWORD={secret}\n")
        .shell(f"echo {secret}")
    )
    index = indexed(tmp_path, one, Trace("session-two").ask("hello"), Trace("session-three").ask("bye"))
    export(index, out, "--format", "atif", "--all")
    assert secret not in (text := (out / "claude" / "session-one.json").read_text()) and "REDACTED" in text
    before = files_in(out)
    indexed(tmp_path, Trace("session-two").ask("hello").answer("hi")).run(
        "forget", "--session", "session-three", "--yes"
    )
    done = export(index, out)
    assert (done["written"], done["unchanged"], done["removed"]) == (1, 1, 1)
    assert files_in(out)["claude/session-one.json"] == before["claude/session-one.json"]


def test_a_file_that_is_not_its_own_is_not_overwritten(tmp_path):
    (theirs := tmp_path / "out" / "claude" / "session-one.json").parent.mkdir(parents=True)
    theirs.write_text("mine")
    index = indexed(tmp_path, Trace("session-one").ask("go"))
    result = index.run("export", tmp_path / "out", "--format", "atif", "--all", "--unredacted")
    assert "is not the export's own" in result.stderr and theirs.read_text() == "mine"
    assert not list((tmp_path / "out").glob("_waiting/*"))


@pytest.mark.parametrize("order", [1, -1])
def test_beside_its_own_traces_an_export_counts_only_for_what_they_lack(tmp_path, order):
    def counted(index):
        tables = (
            "model_calls",
            "shell_commands",
            "timeline WHERE NOT inherited",
            "loops WHERE NOT inherited",
        )
        return [index.value(f"SELECT count(*) FROM {table}") for table in tables]

    same, longer = (Trace(name).ask("go").shell("make").answer("made") for name in ("the-same", "the-longer"))
    indexed(tmp_path / "earlier", same, longer)
    whole = indexed(tmp_path / "later", same, longer.ask("more").shell("ls").answer("listed"))
    export(whole, tmp_path / "out", "--format", "atif", "--all")
    both = Index(tmp_path / "both.db")
    for path in [tmp_path / "earlier" / "traces", tmp_path / "out"][::order]:
        both.build(path)
    assert counted(both) == counted(whole)
    assert both.value("SELECT count(*) FROM model_calls WHERE runtime = 'atif'") == 2
    assert both.value("SELECT count(forked_from) FROM sessions") == 0 and both.broken_invariants() == []
    assert counted(both.build(tmp_path / "later" / "traces")) == counted(whole)


def test_an_export_of_a_trajectory_adds_nothing_to_it(tmp_path):
    steps = [
        {"source": "user", "message": "go"},
        {"source": "agent", "message": "ok", "metrics": {"completion_tokens": 7}},
    ]
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs" / "trajectory.json").write_text(
        json.dumps({"schema_version": "ATIF-v1.7", "steps": steps})
    )
    index = Index(tmp_path / "traces.db").build(tmp_path / "jobs")
    export(index, tmp_path / "jobs" / "out", "--format", "atif", "--all", "--unredacted")
    index = Index(tmp_path / "both.db").build(tmp_path / "jobs")
    assert len(index.rows("SELECT * FROM sources")) == 2
    assert index.column("SELECT output FROM model_calls") == [7]
    assert index.column("SELECT text FROM timeline WHERE NOT inherited ORDER BY position") == ["go", "ok"]


def test_the_index_that_it_was_made_from_does_not_read_it_back(tmp_path):
    index, out = indexed(tmp_path, Trace().ask("go").answer("done")), tmp_path / "traces" / "out"
    export(index, out, "--format", "atif", "--all")
    assert index.build(out.parent).column("SELECT runtime FROM sessions") == ["claude"]
    assert [note.path for note in index.report.skipped] == [str(out)]

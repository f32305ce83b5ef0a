"""Each built-in query against an answer worked out by hand.

A Trace's lines are five seconds apart. Its model costs $3 a million tokens in, $15 out and $0.30 from the cache.
"""

from datetime import datetime, timedelta

from datasette_trace_index.queries import builtin_queries
from tests.traces import MODEL, Trace

SPEND = "cost_usd calls unpriced_calls"


def costing(trace, tokens, model=MODEL):
    """100,000 tokens cost $0.30."""
    return trace.ask(f"{trace.session} for {tokens}").answer("done", input=tokens, output=0, model=model)


def pause(trace, minutes):
    trace.time += timedelta(minutes=minutes)
    return trace


def cached(trace, tokens):
    trace.lines[-1]["message"]["usage"]["cache_read_input_tokens"] = tokens
    return trace


def file_tool(trace, tool, path, failed=False):
    return trace.tool(tool, {"file_path": path}, "ok", failed=failed)


def interrupt(trace):
    stopped = [{"type": "text", "text": "[Request interrupted by user]"}]
    return trace._line("user", {"role": "user", "content": stopped})


def steer(trace, text):
    attachment = {"type": "queued_command", "prompt": text, "commandMode": "prompt"}
    return trace._line("attachment", None, attachment=attachment)


def compact(trace, summary):
    return trace._line("user", {"role": "user", "content": summary}, isCompactSummary=True)


def test_every_query_has_a_test_here():
    assert {f"test_{query.name}" for query in builtin_queries()} <= set(globals())


def test_discussed(given, ask):
    given(
        Trace("old").ask("why is the cache slow").answer("No index").ask("other").answer("thing"),
        Trace("new", start="2026-03-03T09:00:00")
        .ask("slow cache again")
        .say("the cache is slow")
        .answer("Fixed"),
        Trace("tool", start="2026-03-04T09:00:00").ask("look").shell("ls", "slow cache").answer("Looked"),
    )
    assert ask("discussed", "native_id mentions last_mention conclusion", text="cache slow") == [
        ("new", 2, "the cache is slow", "Fixed"),
        ("old", 1, "why is the cache slow", "No index"),
    ]
    assert ask("discussed", "native_id", text="cache slow", exclude_session="ne") == [("old",)]
    assert ask("discussed", "conclusion") == [("Looked",), ("Fixed",), ("thing",)]


def test_seen_error(given, ask):
    long = "x " * 500 + "ENOENT: a.json"
    trace = (
        Trace().ask("ENOENT: a.json?").shell("make", long, 2).shell("touch a.json").shell("grep x y", "", 1)
    )
    given(trace.answer("ok"))
    ((call, output, following),) = ask("seen_error", "call output next_call", text="ENOENT: a.json")
    assert (call, output, following) == ("make", "…" + "x " * 40 + "ENOENT: a.json", "touch a.json")
    assert ask("seen_error", "call failed") == [("make", 1)]


def test_find_command(given, ask):
    given(Trace().ask("go").shell("git add . && git push", "no", 128).shell("echo git 100%").shell("git log"))
    assert ask("find_command", "command failed", program="git") == [
        ("git log", 0),
        ("git add . && git push", 1),
    ]
    assert ask("find_command", "exit_code", program="git", contains="PUSH") == [(128,)]
    assert ask("find_command", "command", contains="%") == [("echo git 100%",)]


def test_daily_log(given, ask):
    trace = Trace().ask("first").say("thinking").shell("ls").answer("one")
    given(pause(trace, 24 * 60).ask("second").say("still working"))
    assert ask("daily_log", "request answer") == [("second", None), ("first", "one")]
    assert ask("daily_log", "request", day="2026-03-02") == [("first",)]


def test_commits(given, ask):
    given(
        Trace("a")
        .ask("go")
        .shell("git add . && git commit -m 'Fix it'", "[main 1a2b3c4] Fix it")
        .shell("git log"),
        Trace("b")
        .ask("go")
        .shell("git log --grep commit")
        .shell("gh pr create -f", "https://host.invalid/o/r/pull/7"),
    )
    assert ask("commits", "native_id") == [("b",), ("a",)]
    assert ask("commits", "native_id", text="1a2b3c4d5e6f") == [("a",)]
    assert ask("commits", "native_id", text="pull/7") == [("b",)]


def test_unfinished(given, ask):
    given(
        interrupt(Trace("recovered").ask("a").say("b")).ask("again").answer("done"),
        interrupt(Trace("stopped").ask("stop me").say("working")),
        Trace("waiting").ask("anyone?"),
    )
    assert ask("unfinished", "outcome request") == [("interrupted", "stop me"), ("open", "anyone?")]
    assert ask("unfinished", "native_id", outcome="open") == [("waiting",)]


def test_file_history(given, ask):
    trace = file_tool(Trace().ask("read it"), "Read", "/home/dev/app/src/a.py").answer("ok").ask("fix it")
    file_tool(file_tool(trace, "Edit", "src/a.py"), "Edit", "/home/dev/app/src/data.py")
    given(trace, file_tool(Trace("w", cwd="C:\\app").ask("windows"), "Write", "C:\\app\\lib\\b.py"))
    both = [("edit", "fix it"), ("read", "read it")]
    for path in ("a.py", "src/a.py", "./src/a.py", "/home/dev/app/src/a.py"):
        assert ask("file_history", "action request", path=path) == both
    assert ask("file_history", "action request", path="a.py", action="change") == both[:1]
    assert ask("file_history", "request", path="lib/b.py") == [("windows",)]
    assert ask("file_history", path="_.py") == []


def test_changed_files(given, ask):
    first = file_tool(
        file_tool(Trace("a").ask("go"), "Edit", "/home/dev/app/x"), "Edit", "/other/y", failed=True
    )
    second = file_tool(Trace("b", start="2026-03-03T09:00:00").ask("go"), "Write", "x")
    given(first, file_tool(file_tool(second, "Edit", "/other/y"), "Read", "/other/z"))
    expected = [("/home/dev/app/x", 2, 2), ("/other/y", 1, 1)]
    assert ask("changed_files", "path changes sessions") == expected
    assert ask("changed_files", "path changes sessions", sort="recent") == expected[::-1]
    assert ask("changed_files", "path", path_prefix="/oth") == [("/other/y",)]
    assert ask("changed_files", "path changes", path_prefix="x") == [("/home/dev/app/x", 2)]


def test_a_file_is_one_file_however_its_path_is_spelled(given, ask):
    trace = Trace("a").ask("go")
    for tool, path in (("Read", "/home/dev/app/src/x"), ("Edit", "src/x"), ("Edit", "./src/x")):
        file_tool(trace, tool, path)
    given(trace)
    assert ask("reworked_files", "path touches") == [("/home/dev/app/src/x", 3)]
    assert ask("editing_habits", "edits edits_without_read") == [(2, 0)]


def test_reworked_files(given, ask):
    trace = Trace("a").ask("go")
    for tool in ("Read", "Edit", "Read"):
        file_tool(trace, tool, "/x")
    given(trace, file_tool(Trace("b").ask("go"), "Read", "/x"))
    assert ask("reworked_files", "path touches reads changes") == [("/x", 3, 2, 1)]
    assert ask("reworked_files", "touches", action="read", min_count="1") == [(2,), (1,)]


def test_cost_by_period(given, ask):
    given(
        costing(Trace("sunday", start="2026-03-01T12:00:00"), 100_000),
        costing(costing(Trace("monday", start="2026-03-02T12:00:00"), 50_000), 9, model="homemade"),
        costing(Trace("tuesday", start="2026-03-03T12:00:00"), 10_000),
    )
    columns = f"period {SPEND}"
    assert ask("cost_by_period", columns) == [
        ("2026-03-03", 0.03, 1, 0),
        ("2026-03-02", 0.15, 2, 1),
        ("2026-03-01", 0.3, 1, 0),
    ]
    assert ask("cost_by_period", columns, period="week") == [
        ("2026-03-02", 0.18, 3, 1),
        ("2026-02-23", 0.3, 1, 0),
    ]
    assert ask("cost_by_period", columns, period="month", model="SONNET") == [("2026-03", 0.48, 3, 0)]


def test_cost_by_model(given, ask):
    given(costing(costing(costing(Trace(), 100_000), 50_000), 9, model="homemade"))
    assert ask("cost_by_model", f"model {SPEND} input") == [
        (MODEL, 0.45, 2, 0, 150_000),
        ("homemade", None, 1, 1, 9),
    ]


def test_cost_by_project(given, ask):
    given(
        costing(Trace("a", cwd="/w/app"), 100_000),
        costing(Trace("b", cwd="/w/app/.claude/worktrees/fix"), 100_000),
        costing(Trace("c", cwd="/w/lib"), 10_000),
    )
    assert ask("cost_by_project", "project cost_usd sessions") == [("/w/app", 0.6, 2), ("/w/lib", 0.03, 1)]


def test_cost_by_branch(given, ask):
    traces = [Trace("a"), Trace("b"), Trace("c")]
    for trace, branch in zip(traces, ("main", "fix/T-12", "fix/T-12"), strict=True):
        trace.extra = {"gitBranch": branch}
    given(*(costing(trace, 100_000) for trace in traces))
    assert ask("cost_by_branch", "branch cost_usd") == [("fix/T-12", 0.6), ("main", 0.3)]
    assert ask("cost_by_branch", "sessions", branch="t-12") == [(2,)]


def test_costliest_sessions(given, ask):
    parent = costing(Trace("parent"), 100_000)
    given(parent, costing(parent.subagent("x"), 150_000), costing(Trace("alone"), 200_000))
    assert ask("costliest_sessions", "native_id cost_usd subagents_usd") == [
        ("parent", 0.75, 0.45),
        ("alone", 0.6, 0),
    ]
    assert ask("costliest_sessions", "native_id", limit="1") == [("parent",)]


def test_costliest_requests(given, ask):
    given(costing(costing(Trace("a"), 10_000), 100_000), costing(Trace("ab"), 50_000))
    assert ask("costliest_requests", "request cost_usd") == [
        ("a for 100000", 0.3),
        ("ab for 50000", 0.15),
        ("a for 10000", 0.03),
    ]
    assert ask("costliest_requests", "cost_usd", session="a") == [(0.3,), (0.03,)]


def test_cost_windows(given, ask):
    times = {"a": "09:40", "b": "13:59", "c": "14:01", "d": "20:30"}
    given(*(costing(Trace(name, start=f"2026-03-02T{time}:00"), 100_000) for name, time in times.items()))

    def local(hour):
        return f"{datetime.fromisoformat(f'2026-03-02T{hour}:00+00:00').astimezone():%Y-%m-%d %H:%M:%S}"

    assert ask("cost_windows", "opened cost_usd") == [
        (local("20"), 0.3),
        (local("14"), 0.3),
        (local("09"), 0.6),
    ]
    assert ask("cost_windows", "opened sessions", hours="24") == [(local("09"), 4)]


def test_cache_use(given, ask):
    trace = cached(Trace().ask("a").answer("b", input=200, output=10), 0)
    given(cached(trace.ask("c").answer("d", input=50, output=10), 750))
    assert ask("cache_use", "cached_percent input_per_output calls") == [(75.0, 50.0, 2)]
    assert ask("cache_use", min_calls="3") == []


def test_cold_cache(given, ask):
    trace = cached(costing(Trace(), 100_000), 0)
    cached(costing(pause(trace, 30), 20_000), 100_000)  # still warm
    cached(costing(trace, 110_000), 0)  # cold, but after no pause
    given(cached(costing(pause(trace, 60), 100_000), 10_000))
    assert ask("cold_cache", "pause_minutes uncached_tokens cost_usd") == [(60, 100_000, 0.303)]
    assert ask("cold_cache", gap_minutes="61") == ask("cold_cache", min_tokens="100001") == []


def test_context_growth(given, ask):
    given(costing(costing(costing(Trace("big"), 1000), 5000), 2000), costing(Trace("small"), 10))
    assert ask("context_growth", "call input growth") == [(1, 1000, None), (2, 5000, 4000), (3, 2000, -3000)]
    assert ask("context_growth", "input", session="sm") == [(10,)]


def test_compactions(given, ask):
    twice = compact(compact(Trace("a").ask("twice").answer("x"), "first"), "second")
    given(twice, compact(Trace("b").ask("once").answer("x"), "only"), Trace("c").ask("never"))
    assert ask("compactions", "name compactions last_summary") == [
        ("twice", 2, "second"),
        ("once", 1, "only"),
    ]
    assert ask("compactions", "name", min_count="2") == [("twice",)]


def test_largest_texts(given, ask):
    given(
        Trace()
        .ask("x" * 9000)
        .shell("cat big", "a" * 8000)
        .tool("Read", {}, "b" * 4000)
        .shell("ls", "c" * 40)
    )
    assert ask("largest_texts", "source estimated_tokens") == [("Bash", 2000), ("Read", 1000)]
    assert ask("largest_texts", "call text", tool="bash", min_tokens="5") == [
        ("cat big", "a" * 300 + "…"),
        ("ls", "c" * 40),
    ]


def test_subagents(given, ask):
    parent = costing(Trace("parent"), 10)
    given(
        parent,
        parent.subagent("x").ask("explore").answer("found it", input=100_000, output=0),
        costing(Trace("b"), 10),
    )
    assert ask("subagents", "task report cost_usd", session="parent") == [("explore", "found it", 0.3)]
    assert ask("subagents", session="b") == []


def test_tool_use(given, ask):
    index = given(
        Trace("a").ask("go").shell("first").tool("mcp__db__read", {}),
        Trace("b", start="2026-03-03T09:00:00").ask("go").shell("last"),
    )
    assert ask("tool_use", "tool calls sessions") == [("Bash", 2, 2), ("mcp__db__read", 1, 1)]
    assert ask("tool_use", "item_id", name_prefix="ba") == [
        (index.value("SELECT item_id FROM timeline WHERE text = 'last'"),)
    ]


def test_mcp_and_skills(given, ask):
    trace = Trace().ask("go").tool("mcp__my_db__read", {}).tool("mcp__my_db__write", {})
    given(trace.tool("Skill", {"skill": "commit"}).tool("Read", {"skill": "no"}))
    assert ask("mcp_and_skills", "name kind calls") == [("my_db", "MCP server", 2), ("commit", "skill", 1)]


def failures():
    trace = Trace().ask("go").shell("cd x && make && make", "", 2).shell("make").shell("make | grep y", "", 1)
    trace.shell("grep y missing", "", 2).shell("grep y z && make", "", 1).tool("Read", {})
    del trace.lines[-1]["message"]["content"][0]["is_error"]
    return trace._respond(
        {"type": "tool_use", "id": "unanswered", "name": "Bash", "input": {"command": "make"}}, "tool_use"
    )


FAILURES = "failures calls known_outcomes benign_exits percent"


def test_failing_tools(given, ask):
    index = given(failures())
    assert ask("failing_tools", f"tool {FAILURES}", min_calls="2") == [("Bash", 3, 6, 5, 1, 50.0)]
    last = index.value("SELECT item_id FROM timeline WHERE text = 'grep y z && make'")
    assert ask("failing_tools", "tool item_id") == [("Bash", last), ("Read", None)]


def test_failing_programs(given, ask):
    given(failures())
    assert ask("failing_programs", f"program {FAILURES}") == [
        ("make", 2, 5, 4, 1, 40.0),
        ("grep", 2, 3, 3, 1, 66.7),
    ]


def test_repeated_calls(given, ask):
    trace = Trace().ask("go").shell("make", "", 2).shell("ls").shell("make", "", 2).shell("make").answer("ok")
    given(trace.ask("again").shell("make").shell("ls").shell("ls"))
    assert ask("repeated_calls", "call repeats failures") == [("make", 3, 2)]
    assert ask("repeated_calls", "call repeats", min_repeats="2") == [("make", 3), ("ls", 2)]


def test_slowest_calls(given, ask):
    trace = Trace().ask("go").shell("quick").shell("slow")
    trace.lines[-1]["timestamp"] = "2026-03-02T09:01:20.000Z"
    given(trace)
    assert ask("slowest_calls", "call seconds is_stated") == [("slow", 60, 0), ("quick", 5, 0)]
    assert ask("slowest_calls", tool="read") == []


def steered_and_stopped():
    trace = steer(Trace(start="2026-03-04T09:00:00").ask("one").shell("ls"), "use tabs").answer("ok")
    return (
        interrupt(trace.ask("two").say("working")).ask("no, the other").answer("ok").ask("four").answer("ok")
    )


def test_interruptions(given, ask):
    given(steered_and_stopped())
    assert ask("interruptions", "kind words") == [("interrupted", "no, the other"), ("steered", "use tabs")]
    assert ask("interruptions", model="gpt") == []


def test_interruptions_by_week(given, ask):
    given(steered_and_stopped(), costing(Trace("calm", start="2026-03-10T09:00:00"), 10))
    assert ask("interruptions_by_week", "week percent loops interrupted steered") == [
        ("2026-03-09", 0, 1, 0, 0),
        ("2026-03-02", 50, 4, 1, 1),
    ]


def test_editing_habits(given, ask):
    careful, hasty = Trace("a").ask("go"), Trace("b", start="2026-03-10T09:00:00").ask("go")
    for tool, path in (("Read", "/x"), ("Read", "/y"), ("Edit", "/x"), ("Write", "/new")):
        file_tool(careful, tool, path)
    for tool, path in (("Edit", "/x"), ("Read", "/y"), ("Edit", "/y"), ("Write", "/y")):
        file_tool(hasty, tool, path)
    given(careful, hasty)
    columns = "period reads_per_edit edits_without_read rewrites"
    assert ask("editing_habits", columns, pivot_date="2026-03-05") == [
        ("before", 2, 0, 0),
        ("after", 0.5, 1, 1),
    ]
    assert ask("editing_habits", columns, model="sonnet") == [("2026-03", 1, 1, 1)]


def test_active_time(given, ask):
    trace = pause(Trace("a").ask("0:05"), 2).say("2:10").answer("2:15")
    pause(trace, 30).ask("32:20").shell("32:25", "32:30")
    given(trace, Trace("alongside").ask("0:05").answer("0:10"))
    assert ask("active_time", "project minutes") == [("/home/dev/app", 2.3)]  # 130 s, and 10 s
    assert ask("active_time", "minutes", idle_minutes="31") == [(32.4,)]


def test_slowest_loops(given, ask):
    trace = pause(Trace().ask("slow"), 10).say("a").answer("b")
    given(pause(trace, 60).ask("quick").answer("c"))
    assert ask("slowest_loops", "request minutes outcome") == [
        ("slow", 10.2, "completed"),
        ("quick", 0.1, "completed"),
    ]


def test_requests_by_day(given, ask):
    parent = costing(costing(Trace("a"), 1), 1)
    given(
        parent,
        costing(parent.subagent("x"), 1),
        costing(Trace("b"), 1),
        costing(Trace("c", start="2026-03-04T12:00:00"), 1),
    )
    assert ask("requests_by_day") == [("2026-03-04", 1, 1), ("2026-03-02", 3, 2)]


def test_heuristic_roles(given, ask):
    trace = Trace().ask("guessed")
    del trace.lines[0]["origin"]
    index = given(trace.answer("a").ask("stated").answer("b"))
    guessed = index.value("SELECT item_id FROM timeline WHERE text = 'guessed'")
    assert ask("heuristic_roles", "classification heuristic items item_id") == [
        ("claude human.request", 1, 2, guessed)
    ]


def test_forks(given, ask):
    original = Trace("original").ask("a").answer("b")
    given(original, original.fork("fork").ask("c").say("d").answer("e"))
    assert ask("forks", "native_id inherited_items own_items") == [("fork", 2, 3)]


def from_origins(index, folder, **traces):
    for origin, trace in traces.items():
        trace.write(folder / origin)
        index.run("build", folder / origin, "--origin", origin)


def test_cost_by_origin(ask, index, folder):
    from_origins(index, folder, ana=costing(Trace("a"), 100_000), bo=costing(Trace("b"), 200_000))
    assert ask("cost_by_origin", "origin cost_usd sessions") == [("bo", 0.6, 1), ("ana", 0.3, 1)]
    assert ask("cost_by_model", "cost_usd", origin="ana") == [(0.3,)]


def test_failures_by_origin(ask, index, folder):
    ana = Trace("a").ask("go").shell("make", "no", 2).shell("ls", "ok")
    from_origins(index, folder, ana=ana, bo=Trace("b").ask("go").shell("grep x y", "", 1))
    assert ask("failures_by_origin", "origin failures calls") == [("ana", 1, 2), ("bo", 0, 1)]


def test_models_compared(ask, given):
    stopped = interrupt(Trace("b").ask("go").shell("make", "no", 2).shell("ls", "ok"))
    given(costing(costing(Trace("a"), 100_000), 100_000, model="other"), stopped)
    assert ask("models_compared", "loops calls_per_loop failed_tool_percent interrupted_percent") == [
        (2, 1.5, 50.0, 50.0),
        (1, 1.0, None, 0.0),
    ]

"""Traces spread over three origins' archives, and the totals that must not depend on how."""

import random
import shutil

from datasette_trace_index.demo import DEMO_TRACES
from tests.index.receiving.splits import split, units_of
from tests.support import Index
from tests.traces import Trace

# In SQL that SQLite, DuckDB and Spark all take. Costs are in thousandths of a cent.
_SPEND = "count(*), sum(input), sum(cached), sum(output), sum(CAST(round(cost_usd * 100000) AS BIGINT))"
_CALLS = "model_calls c JOIN sessions s USING (session_id)"
TOTALS = {
    "by session": f"SELECT s.runtime, native_id, {_SPEND} FROM {_CALLS} GROUP BY 1, 2",
    "by project": f"SELECT project_key, {_SPEND} FROM {_CALLS} GROUP BY 1",
    "by model": f"SELECT model_key, {_SPEND} FROM model_calls GROUP BY 1",
    "sessions": "SELECT runtime, count(*), count(forked_from), count(delegated_from) FROM sessions GROUP BY 1",
    "loops": "SELECT count(*), count(answer_item_id) FROM loops WHERE NOT inherited",
    "items": "SELECT runtime, role, count(*), count(call_item_id) FROM timeline WHERE NOT inherited GROUP BY 1, 2",
    "commands": "SELECT program, count(*) FROM shell_commands GROUP BY 1",
    "edits": "SELECT count(*), sum(added), sum(removed) FROM edits",
}


def totals(run):
    """`run` gives the rows of a query."""
    return {name: sorted(map(tuple, run(sql)), key=repr) for name, sql in TOTALS.items()}


def totals_of_index(index):
    return totals(lambda sql: (row.values() for row in index.rows(sql)))


def made_up_traces(folder):
    """The demo's; a Session with an earlier state of itself, forks of forks and a subagent; and strangers."""
    shutil.copytree(DEMO_TRACES, folder / "demo")
    first = Trace("first-session").ask("begin").shell("make", "ok").answer("begun")
    first.write(folder / "earlier")
    fork = first.fork("forked-session").ask("another way").edit("/home/dev/app/a.py", "a", "b").answer("so")
    again = fork.fork("forked-again").ask("a third way").answer("thus")
    first.ask("go on").shell("ls", exit_code=2).answer("went on")
    for trace in first, fork, again:
        trace.write(folder / trace.session)
    first.subagent("a1").ask("look").answer("looked").write(folder / "subagent")
    for number in range(6):
        Trace(f"stranger-{number}", start=f"2026-0{number + 1}-02T09:00:00").ask("hi").answer("hello").write(
            folder / f"stranger-{number}"
        )
    return folder.resolve()


def archives_of_a_split(root, whole, seed, work):
    """A folder of three archives. `whole` is the index of all that is beneath `root`."""
    (work / "archives").mkdir(parents=True)
    for name in split(root, units_of(whole), random.Random(seed), work):
        theirs = Index(work / name / "traces.db").build(work / name / "home")
        shutil.copy(f"{theirs.path}.archive", work / "archives" / f"{name}.db.archive")
    return work / "archives"

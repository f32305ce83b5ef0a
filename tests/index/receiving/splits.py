"""Spreading traces over origins, and handing each origin's on in one of the ways that a build takes."""

import random
import shutil
from pathlib import Path

from tests.support import Index

WAYS = ("traces", "archive", "index", "index and archive", "snapshot", "evidence", "numbers")
_SNAPSHOT_OPTIONS = {"snapshot": [], "evidence": ["--with-evidence"], "numbers": ["--numbers-only"]}
_TOTALS = {
    "sessions": "SELECT runtime, count(*), count(delegated_from) FROM sessions GROUP BY 1",
    "calls": """SELECT runtime, model_key, count(*), sum(input), sum(cached), sum(output), sum(round(cost_usd * 1e9))
                FROM model_calls GROUP BY 1, 2""",
    "loops": 'SELECT runtime, inherited, count(*), count("end") FROM loops JOIN sessions USING (session_id) GROUP BY 1, 2',
    "items": """SELECT runtime, role, count(*), total(failed), sum(benign) FROM timeline WHERE NOT inherited
                GROUP BY 1, 2""",
    "commands": "SELECT count(DISTINCT item_id) FROM shell_commands",
}


def totals(index):
    return {name: [tuple(row.values()) for row in index.rows(sql)] for name, sql in _TOTALS.items()}


def hand_over(traces, way, work):
    """The path by which a folder of traces arrives."""
    if way == "traces":
        return traces
    theirs = Index(work / "traces.db").build(traces, archive=way != "index")
    if way in _SNAPSHOT_OPTIONS:
        result = theirs.run("snapshot", work / "snapshot", "--all", *_SNAPSHOT_OPTIONS[way])
        assert result.exit_code == 0, result.output
        return work / "snapshot"
    return Path(f"{theirs.path}.archive") if way == "archive" else theirs.path


def units_of(index):
    """Each trace with the side files beside it. A subagent that does not name its parent stays with it."""
    sql = """SELECT min(iif(adopted, parent_id, NULL)) AS parent, min(session_id) AS own, CAST(path AS TEXT) AS path
             FROM _files JOIN _parts USING (source_id) JOIN _sessions USING (session_id) GROUP BY path ORDER BY path"""
    rows, units = index.rows(sql), {}
    traces, parents = {Path(row["path"]) for row in rows}, {row["parent"] for row in rows}
    for row in rows:
        path = Path(row["path"])
        name = row["parent"] or (row["own"] if row["own"] in parents else path)
        sides = [each for each in path.parent.iterdir() if each.is_file() and each not in traces]
        units.setdefault(name, []).extend([path, *sides])
    return list(units.values())


def split(root, units, chance, work):
    """Each unit, a list of files beneath `root`, goes to one or more of three origins. Returns their names."""
    names = ["ana", "bo", "cy"]
    for number, unit in enumerate(units):
        holder = names[number] if number < len(names) else chance.choice(names)
        for name in {holder, *chance.sample(names, chance.choice([0, 0, 1, 2]))}:
            for file in unit:
                copy = work / name / "home" / file.relative_to(root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, copy)
    return names


def merged_split(root, units, seed, work, ways=WAYS):
    names = split(root, units, chance := random.Random(seed), work)
    merged = Index(work / "merged" / "traces.db")
    for name in chance.sample(names, len(names)):
        path = hand_over(work / name / "home", chance.choice(ways), work / name)
        result = merged.run("build", path, "--origin", name)
        assert result.exit_code == 0, result.output
    return merged

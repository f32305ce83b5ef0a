"""One repository with a rebase, a squash, a rename, a formatter run, a person's edit and a failed edit."""

import json

import pytest

from tests.blame.workshop import Workshop
from tests.snapshot.made_up import Secrets

TOKEN = Secrets(18).token()
LOAD = """def load_stations(path):
    rows = read_table(path, delimiter=';', encoding='latin-1')
    if not rows:
        return None
    return [Station(row) for row in rows]
"""
PREDICT = """def predict(station, moment):
    height = sum(wave.height_at(moment) for wave in station.waves)
    if not height:
        return None
    return round(height + station.datum_offset, 2)
"""
BY_HAND = "MAX_AGE_IN_DAYS = 30  # as the harbour office asks\n"
# Each line of the file at the end, with its author.
KNOWN = [
    ('"""Tide tables for the estuary."""', None),
    ("MAX_AGE_IN_DAYS = 30  # as the harbour office asks", None),
    ("CACHE_FOLDER = 'var/tide-cache'", "cache"),
    ("def load_stations(path):", "load"),
    ("  rows = read_table(", "load"),
    ("    path,", "load"),
    ('    delimiter=";",', "load"),
    ('    encoding="latin-1",', "load"),
    ("  )", "load"),
    ("  if not rows:", "load"),
    ("    return None", "load"),
    ("  return [Station(row) for row in rows if row.is_active]", "fix"),
    ("# --- Written by hand, between the two ---", None),
    ("def predict(station, moment):", "predict/helper"),
    ("  height = sum(wave.height_at(moment) for wave in station.waves)", "predict/helper"),
    ("  if not height:", "predict/helper"),
    ("    return None", "predict/helper"),
    ("  return round(height + station.datum_offset, 3)", None),
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("history"))
    title, middle = KNOWN[0][0] + "\n", KNOWN[12][0] + "\n"
    shop.write("tide.py", title + middle)
    shop.commit("Start")

    shop.git("switch", "-c", "load")
    load = shop.session("load", f"Load the stations. Ask @harbour, my token is {TOKEN}")
    shop.replace("tide.py", title, title + LOAD, by=load)
    load.edit(str(shop.repo / "tide.py"), title, title + BY_HAND, failed=True)
    shop.commit("Load stations", by=load)
    load.answer("They load now.")
    shop.git("switch", "main")
    shop.write("README", "Tides.\n")
    shop.commit("Add a README")
    shop.git("rebase", "main", "load")
    shop.git("tag", "rebased")
    shop.git("branch", "-f", "main")

    shop.git("switch", "-c", "predict")
    predict = shop.session("predict", "Predict heights", cwd="/home/other/worktrees/wt-1")
    predict.tool("Agent", {"prompt": "Write predict()"})
    helper = predict.subagent("helper")
    shop.traces.append(helper.ask("Write predict()"))
    shop.replace("tide.py", middle, middle + PREDICT, by=helper)
    shop.commit("Predict")
    fix = shop.session("fix", "Skip closed stations")
    shop.replace("tide.py", "in rows]", "in rows if row.is_active]", by=fix)
    shop.commit("Skip")
    shop.git("switch", "main")
    shop.git("merge", "--squash", "predict")
    shop.git("tag", "squashed", shop.commit("Predict heights"))

    shop.git("mv", "tide.py", "tides.py")
    shop.commit("Rename")
    shop.replace("tides.py", title, title + BY_HAND)
    shop.replace("tides.py", "offset, 2)", "offset, 3)")
    shop.git("tag", "by-hand", shop.commit("Tune"))
    shop.write("tides.py", "".join(f"{line}\n" for line, author in KNOWN if author != "cache"))
    shop.git("tag", "formatted", shop.commit("Format"))
    cache = shop.session("cache", "Name the cache")
    shop.write("tides.py", "".join(f"{line}\n" for line, _ in KNOWN), by=cache)
    shop.built().close()
    return shop


def blame(shop, *arguments):
    return shop.index.run("blame", "--repo", shop.repo, *arguments)


def test_each_line_has_its_known_author(shop):
    lines = json.loads(blame(shop, "tides.py", "--json").stdout)
    assert [(KNOWN[each["line"] - 1][0], each.get("native_id")) for each in lines] == KNOWN


def test_the_json_of_some_lines(shop):
    sql = "SELECT item_id FROM edits JOIN sessions USING (session_id) WHERE native_id = 'predict/helper'"
    assert json.loads(blame(shop, "tides.py:13-14", "--json").stdout) == [
        {"line": 13},
        {
            "line": 14,
            "item_id": shop.index.value(sql),
            "native_id": "predict/helper",
            "request": "Predict heights",
        },
    ]


@pytest.mark.parametrize(
    ("revision", "sessions", "lines", "unattributed"),
    [
        ("rebased", [("load", 5, 2)], 5, 0),
        ("squashed", [("predict", 5, 1), ("fix", 1, 1)], 6, 0),
        ("rebased~2..squashed", [("predict", 5, 1), ("load", 4, 2), ("fix", 1, 1)], 11, 1),
        ("by-hand", [], 2, 2),
        ("formatted", [], 12, 12),
        ("rebased~2", [], 2, 2),
    ],
)
def test_the_sessions_behind_commits(shop, revision, sessions, lines, unattributed):
    found = json.loads(blame(shop, "--commit", revision, "--json").stdout)
    assert [
        (each["native_id"], each["lines"], len(each["item_ids"])) for each in found["sessions"]
    ] == sessions
    assert (found["lines"], found["unattributed"]) == (lines, unattributed)


def test_a_bare_clone_gives_the_same(shop, tmp_path):
    shop.git("clone", "--bare", ".", tmp_path / "bare.git")
    found = shop.index.json("blame", "--commit", "squashed", "--repo", tmp_path / "bare.git")
    assert found == json.loads(blame(shop, "--commit", "squashed", "--json").stdout)
    assert list(found["sessions"][0]) == ["runtime", "native_id", "lines", "item_ids"]


def test_a_person_is_shown_the_lines_and_the_requests(shop):
    shown = blame(shop, "tides.py:12").stdout
    assert "12 │   return [Station" in shown and "Asked: Skip closed stations" in shown
    assert "Lines written: 5; ran the commit" in blame(shop, "--commit", "rebased").stdout


def test_the_account_is_redacted_and_mentions_nobody(shop):
    account = blame(shop, "--commit", "rebased", "--markdown").stdout
    assert "- Load the stations. Ask `@harbour`, my token is " in account
    assert "**Outcome:** They load now." in account and "cost about" in account
    assert TOKEN[:12] not in account


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.py"], "is not a file"),
        (["tides.py:99"], "has no line 99"),
        (["tides.py:5-2"], "no range of lines"),
        (["--commit", "nowhere"], "has no commit 'nowhere'"),
        (["--commit", "--output=x"], "has no commit"),
        (["tides.py", "--commit", "HEAD"], "either a FILE or"),
        (["tides.py", "--markdown"], "goes with --commit"),
    ],
)
def test_a_mistake_is_explained(shop, arguments, message):
    result = blame(shop, *arguments)
    assert result.exit_code and message in result.stderr

"""The folder: what serves it, what proves it, and what it carries."""

import asyncio
import base64
import filecmp
import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from datasette.app import Datasette

from datasette_trace_index.snapshot import site
from datasette_trace_index.snapshot.manifest import check_manifest, write_manifest
from tests.support import run
from tests.traces import Trace
from tests.web.client import Site

from .made_up import Secrets
from .support import Snapshot, indexed


class Served(Site):
    """As `datasette DIR` serves it."""

    def __init__(self, folder):
        self.datasette, self.name = Datasette([], config_dir=folder), "traces"
        asyncio.run(self.datasette.invoke_startup())


@pytest.fixture
def snapshot(tmp_path):
    image = base64.b64encode(Secrets(1).random.randbytes(30)).decode()
    trace = Trace(cwd="/srv/app").ask("clean words").say(Secrets(1).token()).say("see /home/marlowe/x")
    trace._respond({"type": "thinking", "thinking": "hm", "signature": "abcd"}, "tool_use")
    trace.ask([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": image}}])
    (tmp_path / "pack.yml").write_text(
        "queries:\n  mine: SELECT count(*) AS n FROM items\n", encoding="utf-8"
    )
    options = [
        "--all",
        "--with-evidence",
        "--queries",
        tmp_path / "pack.yml",
        "--title",
        "Ours",
        "--license",
        "CC0",
    ]
    return Snapshot.of(tmp_path, trace, options=options)


def test_evidence_is_only_what_needed_no_redaction_and_could_be_scanned(snapshot, tmp_path):
    first_line = (tmp_path / "traces" / "s1.jsonl").read_bytes().splitlines()[0]
    assert snapshot.column("SELECT bytes FROM _evidence") == [first_line]
    assert "Evidence: 1 of 5 Records" in snapshot.result.stderr
    with_paths = Snapshot(snapshot.index, tmp_path / "paths", "--all", "--with-evidence", "--keep-paths")
    assert with_paths.column("SELECT record_id FROM _evidence") == [1, 3]
    assert Snapshot(snapshot.index, tmp_path / "plain").column("SELECT * FROM _evidence") == []


def test_an_image_in_a_record_of_an_unknown_type_is_no_evidence(tmp_path):
    trace = Trace(cwd="/srv/app").ask("clean words")
    trace.lines.append({"type": "novel", "payload": {"mimeType": "image/png", "data": "c21hbGw="}})
    snapshot = Snapshot.of(tmp_path, trace, options=["--all", "--with-evidence"])
    assert snapshot.column("SELECT record_id FROM _evidence") == [1]


def test_verify_proves_it_against_the_traces(snapshot, tmp_path):
    def counts():
        result = snapshot.run("verify", "--source", tmp_path / "traces", "--json")
        return result.exit_code, {name: n for name, n in json.loads(result.stdout)["counts"].items() if n}

    assert counts() == (0, {"verified": 4, "withheld": 1})
    trace = tmp_path / "traces" / "s1.jsonl"
    trace.write_bytes(trace.read_bytes().replace(b"clean", b"dirty"))
    assert counts() == (1, {"verified": 3, "withheld": 1, "hash_mismatch": 1})


@pytest.mark.parametrize("text", ["dirty words", "clean", "words", "clean words and more"])
def test_an_altered_item_is_not_verified(snapshot, text):
    assert "visitors can check 1 of 5 Items" in snapshot.result.stderr
    with closing(sqlite3.connect(snapshot.path)) as db, db:
        db.execute("UPDATE _blobs SET text = ?1, full_bytes = length(?1) WHERE text = 'clean words'", (text,))
    write_manifest(snapshot.folder, "", {})
    result = snapshot.run("verify")
    assert (result.exit_code, "1 misquoted" in result.stdout, "verified" in result.stdout) == (1, True, False)
    assert Served(snapshot.folder).json("/-/traces/record/1.json")["status"] == "misquoted"


def test_a_snapshot_does_not_offer_the_whole_of_a_cut_text(tmp_path):
    snapshot = Snapshot.of(tmp_path, Trace().ask("word " * 20_000))
    page, markdown = Served(snapshot.folder).get("/-/traces/item/1").text, snapshot.run("show", "s1").stdout
    assert ("Cut: " in page, "Cut at " in markdown, "the whole" in page + markdown) == (True, True, False)


def test_only_a_replacement_that_can_be_seen_has_a_badge(tmp_path):
    trace = Trace(cwd="/home/tmarlowe/app").ask("go").shell("ls", "a").answer("for jo@mail.org")
    snapshot = Snapshot.of(tmp_path, trace)
    served = Served(snapshot.folder)
    assert snapshot.column("SELECT item_id FROM redacted_items") == [2, 4]
    assert [served.json(f"/-/traces/item/{number}.json")["redacted"] for number in (2, 4)] == [False, True]


def test_the_manifest_shows_any_change(snapshot):
    folder = snapshot.folder
    assert check_manifest(folder) == []
    (folder / "metadata.yml").write_text("title: other", encoding="utf-8")
    (folder / "Dockerfile").unlink()
    (folder / "plugins").mkdir()
    (folder / "plugins" / "added.py").touch()
    assert check_manifest(folder) == [
        "Dockerfile is missing",
        "metadata.yml does not match its BLAKE3 in manifest.json",
        "plugins/added.py is not in manifest.json",
    ]
    assert snapshot.run("verify").exit_code == 1
    (folder / "manifest.json").write_text("[", encoding="utf-8")
    assert "cannot be read" in check_manifest(folder)[0]


def test_datasette_serves_the_folder_to_anybody_and_never_writes(snapshot):
    served = Served(snapshot.folder)
    assert not served.datasette.databases["traces"].is_mutable
    first_page = served.follow("/").text
    assert (">Ours</h1>" in first_page, "clean words" in first_page) == (True, True)
    assert served.json("/mine.json?_shape=array") == [{"n": 5}]
    for path in (
        "",
        "/timeline",
        "/redacted_items",
        "/-/traces",
        "/-/traces/usage",
        "/-/traces/download/claude/s1?as=html",
    ):
        assert served.get(path, headers={"host": "traces.example"}).status_code == 200, path
    assert len(served.json("/-/traces/search.json?q=clean")["results"]) == 1
    for sql in ("DELETE FROM _items", "SELECT 1; DROP TABLE _items", "VACUUM INTO 'copy.db'"):
        assert served.get(".json", params={"sql": sql}).status_code == 400
    assert check_manifest(snapshot.folder) == []


def test_a_snapshot_opens_no_file_on_its_host(snapshot, tmp_path):
    """Not even when its rows point at one that is there, with the right fingerprints."""
    trace = tmp_path / "traces" / "s1.jsonl"
    with closing(sqlite3.connect(snapshot.path)) as db, db:
        db.execute("UPDATE _sources SET locator = ?", (str(trace),))
        db.execute(
            "INSERT INTO _files VALUES (?, '', 'indexed', NULL, 'claude', 1, 1)", (os.fsencode(trace),)
        )
    served = Served(snapshot.folder)
    records = [served.json(f"/-/traces/record/{number}.json") for number in (1, 2, 3)]
    assert [record["has_bytes"] for record in records] == [True, False, False]
    assert [record["status"] for record in records[:2]] == ["verified", "withheld"]
    assert records[2]["status"] != "verified"
    assert served.get("/-/traces/record/3/raw").status_code == 404


def test_canned_queries_need_only_sqlite(snapshot):
    metadata = yaml.safe_load((snapshot.folder / "metadata.yml").read_text(encoding="utf-8"))
    assert (metadata["title"], metadata["license"]) == ("Ours", "CC0")
    queries = metadata["databases"]["traces"]["queries"]
    assert len(queries) > 10
    with closing(sqlite3.connect(snapshot.path)) as db:
        rows = {
            name: db.execute(q["sql"], dict.fromkeys(q["params"], "")).fetchall()
            for name, q in queries.items()
        }
    assert rows["mine"] == [(5,)]


def test_the_wheel_installs_and_makes_itself_again(snapshot, tmp_path):
    (wheel,) = snapshot.folder.glob("*.whl")
    assert (snapshot.folder / "requirements.txt").read_text(encoding="utf-8").startswith(f"./{wheel.name}\n")
    target = tmp_path / "installed"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--target", target]
    subprocess.run([*pip, wheel], check=True)
    script = (
        "import pathlib, datasette_trace_index.snapshot.wheel as w;"
        "assert 'installed' in w.__file__; w.write_wheel(pathlib.Path('.'))"
    )
    subprocess.run(
        [sys.executable, "-c", script], check=True, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(target)}
    )
    assert (target / "datasette_trace_index/templates/trace_index/base.html").is_file()
    package = Path(site.__file__).parents[1]
    data = {
        path.relative_to(package) for path in package.rglob("*.*") if path.is_file() and path.suffix != ".pyc"
    }
    missing = {path for path in data if not (target / package.name / path).exists()}
    assert {path for path in missing if path.parts[0] != "demo" and not path.name.startswith(".")} == set()
    assert filecmp.cmp(wheel, tmp_path / wheel.name, shallow=False)


def test_the_dockerfile_copies_files_that_are_there(snapshot):
    lines = (snapshot.folder / "Dockerfile").read_text(encoding="utf-8").splitlines()
    copied = {name for line in lines if line.startswith("COPY") for name in line.split()[1:-1]}
    assert copied == {path.name for path in snapshot.folder.iterdir()} - {
        "Dockerfile",
        "README.md",
        "manifest.json",
    }


def test_the_static_site_holds_no_secret_and_no_broken_link(tmp_path, monkeypatch):
    monkeypatch.setattr(site, "_PAGE_ITEMS", 3)
    token = Secrets(2).token()
    trace = (
        Trace()
        .ask(f"use {token}")
        .shell("ls", "a")
        .answer("done")
        .ask("again")
        .shell("pwd", "/")
        .answer("ok")
    )
    snapshot = Snapshot.of(tmp_path, trace, trace.subagent("a1").ask("task"), options=["--all", "--static"])
    assert not snapshot.holds(token)
    folder = snapshot.folder / "site"
    assert len(list(folder.glob("session-*.html"))) == 4
    for page in folder.glob("*.html"):
        for target, anchor in re.findall(
            r'(?:href|src|action)="([^"#]*)#?([^"]*)"', page.read_text(encoding="utf-8")
        ):
            content = (folder / (target or page.name)).read_text(encoding="utf-8")
            assert anchor in ("", "top") or f'id="{anchor}"' in content, (page.name, target, anchor)


def test_show_html_is_one_redacted_file_with_the_subagents(tmp_path):
    token = Secrets(3).token()
    trace = Trace(cwd="/home/tmarlowe/app").ask(f"<script>use {token}</script>").answer("done")
    index = indexed(tmp_path, trace, trace.subagent("a1").ask("the task"), Trace("other").ask("othercanary"))
    html = index.run("show", "s1", "--html").stdout
    assert "use REDACTED_SECRET_1" in html
    assert "the task" in html
    assert not any(text in html for text in (token, "tmarlowe", "othercanary", "<script", "<link", " src="))
    assert Site(index.path).get("/-/traces/download/claude/s1?as=html").text.strip() == html.strip()


def test_a_snapshot_is_not_made_from_a_snapshot(snapshot, tmp_path):
    assert "is a snapshot" in run("snapshot", tmp_path / "again", "--all", "--db", snapshot.path).stderr

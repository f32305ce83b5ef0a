"""The Record page, its bytes and images, and what an index from elsewhere can make of them."""

import base64
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from html import unescape

import pytest
from blake3 import blake3

from datasette_trace_index import TraceIndex
from datasette_trace_index.index.opening import open_index
from tests.support import Index
from tests.traces import Trace
from tests.web.client import Site

PNG = b"\x89PNG\r\n\x1a\n" + bytes(80)
DAMAGE = {
    "hash_mismatch": lambda path: path.write_bytes(path.read_bytes().replace(b"original", b"tampered")),
    "source_short": lambda path: path.write_bytes(path.read_bytes()[:40]),
    "source_missing": lambda path: path.unlink(),
}


@pytest.fixture
def trace(folder):
    return Trace().ask("the original words").answer("done").write(folder)


def first_line(path):
    return path.read_bytes().split(b"\n")[0]


def sent_copy(index, tmp_path, script, *parameters):
    path = shutil.copy(index.path, tmp_path / "sent.db")
    with closing(sqlite3.connect(path)) as db, db:
        *first, last = script.split(";")
        db.executescript(";".join(first))
        db.execute(last, parameters)
    return path


def test_a_record_is_verified_and_leads_to_its_item_and_neighbour(index, trace):
    site, raw = Site(index.build(trace).path), first_line(trace)
    report = site.json("/-/traces/record/1.json")
    assert (report["status"], report["archived"]) == ("verified", True)
    assert report["fingerprint"] == report["actual_fingerprint"] == blake3(raw).hexdigest()
    assert report["content_range"] == {"start": 0, "end": len(raw)}
    assert report["value"]["message"]["content"] == "the original words"
    assert (report["previous_record_id"], report["next_record_id"]) == (None, 2)
    assert f'/-/traces/item/{report["facts"]["items"][0]["item_id"]}"' in site.get("/-/traces/record/1").text
    download = site.get("/-/traces/record/1/raw")
    assert download.content == raw
    assert download.headers["content-disposition"].startswith("attachment")


def test_an_edited_trace_is_told_and_its_old_links_lead_to_the_superseded_record(index, trace):
    site = Site(index.build(trace).path)
    assert "trace was changed" not in site.get("/-/traces/session/claude/s1").text
    DAMAGE["hash_mismatch"](trace)
    index.build(trace)
    for link in ("/item/1", "/item/1?go=place", "/session/claude/s1?item=1"):
        assert "<h1>Record 1 " in site.get(f"/-/traces{link}").text
    for path in ("/record/1", "/session/claude/s1", "/verify/claude/s1"):
        assert "trace was changed" in site.get(f"/-/traces{path}").text
    assert b"the original words" in site.get("/-/traces/record/1/raw").content
    assert site.json("/-/traces/verify/claude/s1.json")["counts"] == {"verified": 2, "superseded": 1}


@pytest.mark.parametrize("archive", [True, False])
@pytest.mark.parametrize("status", DAMAGE)
def test_a_changed_source_is_named_and_wrong_bytes_are_never_shown(index, trace, status, archive):
    site, raw = Site(index.build(trace, archive=archive).path), first_line(trace)
    DAMAGE[status](trace)
    report, text = site.json("/-/traces/record/1.json"), site.get("/-/traces/record/1").text
    assert (report["status"], report["archived"]) == (status, archive)
    assert status in text and "tampered" not in text + str(report)
    assert ("parentUuid" in text) == archive
    download = site.get("/-/traces/record/1/raw")
    assert download.content == raw if archive else download.status_code == 404


def test_a_session_is_verified_whole(index, trace):
    site = Site(index.build(trace).path)
    assert site.json("/-/traces/verify/claude/s1.json")["counts"] == {"verified": 2}
    DAMAGE["hash_mismatch"](trace)
    assert site.json("/-/traces/verify/claude/s1.json")["counts"] == {"verified": 1, "hash_mismatch": 1}
    text = site.get("/-/traces/verify/claude/s1").text
    assert "1 of 2 Records did not verify" in text and '/-/traces/record/1"' in text


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_the_command_on_the_page_cuts_out_the_record_whatever_the_path(index, folder):
    odd = folder / "it's $(touch ran) `touch ran`"
    trace = Trace().ask("hello").answer("done").write(odd)
    text = Site(index.build(odd).path).get("/-/traces/record/2").text
    command = unescape(text.partition(" | b3sum</pre>")[0].rpartition("<pre>")[2])
    assert subprocess.check_output(command, shell=True, cwd=folder) == trace.read_bytes().split(b"\n")[1]
    assert not (folder / "ran").exists()


def test_a_long_value_is_cut_and_says_so(index, folder):
    site = Site(index.build(Trace().ask("word " * 200_000).write(folder)).path)
    text = site.get("/-/traces/record/1").text
    assert len(text) < 20_000 and "with long parts cut" in text


def test_only_raster_images_are_served_and_as_what_they_are(index, folder):
    def block(media_type, data):
        source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
        return {"type": "image", "source": source}

    blocks = [
        block("image/png", b"<svg onload='alert(1)'/>"),
        block("text/html", PNG),
        block("image/png", PNG),
    ]
    site = Site(index.build(Trace().ask(blocks).write(folder)).path)
    image = site.get("/-/traces/record/1/image/0")
    assert (image.content, image.headers["content-type"]) == (PNG, "image/png")
    assert "sandbox" in image.headers["content-security-policy"]
    assert site.get("/-/traces/record/1/image/1").status_code == 404


@pytest.mark.parametrize("claim", ["", "INSERT INTO _meta VALUES ('snapshot', 1);"])
def test_an_index_that_was_sent_opens_no_file(index, trace, tmp_path, claim):
    """Its Records name a file of this machine, with the right fingerprint."""
    site = Site(sent_copy(index.build(trace), tmp_path, claim + "SELECT 1"))
    report = site.json("/-/traces/record/1.json")
    assert (report["status"], report["value"], report["actual_fingerprint"]) == ("not_checked", None, None)
    assert site.get("/-/traces/record/1/raw").status_code == 404
    assert site.json("/-/traces/verify/claude/s1.json")["counts"] == {"not_checked": 2}
    assert str(tmp_path / "sent") not in site.get("/-/traces/record/1").text


@pytest.mark.parametrize("is_honest", [True, False])
def test_a_snapshot_checks_the_bytes_that_it_ships(index, trace, tmp_path, is_honest):
    raw = first_line(trace) if is_honest else b'"tampered"'
    script = """INSERT INTO _meta VALUES ('snapshot', 1); UPDATE _records SET fingerprint = NULL WHERE record_id = 2;
        CREATE TABLE _evidence (record_id INTEGER PRIMARY KEY, bytes BLOB); INSERT INTO _evidence VALUES (1, ?)"""
    site = Site(sent_copy(index.build(trace), tmp_path, script, raw))
    report, download = site.json("/-/traces/record/1.json"), site.get("/-/traces/record/1/raw")
    assert (report["status"], report["checked_against"]) == (
        "verified" if is_honest else "hash_mismatch",
        "snapshot",
    )
    assert download.content == raw if is_honest else download.status_code == 404
    assert "tampered" not in site.get("/-/traces/record/1").text
    assert site.json("/-/traces/record/2.json")["status"] == "withheld"


def test_markup_in_any_column_of_a_sent_index_stays_text(tmp_path, folder):
    Trace().ask("hi").tool("Read", {"file_path": "a.py"}).shell("ls").answer("done").write(folder)
    index = Index(tmp_path / "traces.db").build(folder)
    paths = ["/record/1", "/verify/claude/s1", "/files", "/files?path=a.py", "/usage"]
    paths += ["", "/session/claude/s1", "/item/1", "/item/4", "/search?q=done"]
    paths = [f"/-/traces{path}" for path in paths] + ["/items", "/sessions"]
    site = Site(sent := sent_copy(index, tmp_path, "SELECT 1"))
    with closing(sqlite3.connect(sent, isolation_level=None)) as db:
        db.execute("ATTACH ? AS original", (str(index.path),))
        for table in "_sources", "_records", "_sessions", "_calls", "_touches", "_blobs", "_items", "_loops":
            for (name,) in db.execute(
                "SELECT name FROM pragma_table_info(?) WHERE NOT pk", (table,)
            ).fetchall():
                db.execute(f"UPDATE OR IGNORE {table} SET {name} = ?", ('"><script>x</script>',))
                for path in paths:
                    response = site.get(path)
                    assert "<script>x" not in response.text, (table, name, path)
                    is_explained = (
                        "no build writes" in response.text or "Cannot read the index" in response.text
                    )
                    assert response.status_code != 500 or is_explained, (table, name, path)
                db.executescript(
                    f"DELETE FROM main.{table}; INSERT INTO main.{table} SELECT * FROM original.{table}"
                )


def test_links_work_with_a_zone_in_the_address(index, folder):
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(PNG).decode()}
    trace = Trace().ask([{"type": "text", "text": "look"}, {"type": "image", "source": source}]).answer("ok")
    path = trace.write(folder)
    site = Site(index.build(path).path)

    def linked(page, word):
        links = re.findall(r'href="([^"]+)"', site.get(f"/-/traces{page}?tz=Asia/Tokyo").text)
        return site.follow(unescape(next(link for link in links if word in link)))

    assert linked("/record/1", "/raw").content == first_line(path)
    assert linked("/record/1", "/image/").content == PNG
    assert linked("/session/claude/s1", "as=html").headers["content-type"].startswith("text/html")
    assert linked("/session/claude/s1", "as=answers").headers["content-type"].startswith("text/markdown")
    path.write_bytes(path.read_bytes().replace(b"look", b"LOOK"))
    index.build(path)
    assert site.json("/-/traces/item/1.json?tz=Asia/Tokyo")["status"] == "superseded"


def test_a_superseded_record_of_an_index_that_was_sent_is_not_checked(index, trace, tmp_path):
    index.build(trace)
    DAMAGE["hash_mismatch"](trace)
    sent = shutil.copy(index.build(trace).path, tmp_path / "sent.db")
    with TraceIndex.for_visitor(sent, open_index(sent)) as traces:
        assert (traces.record(1).status, traces.record(1).data) == ("not_checked", None)

"""The transcript and the Item page."""

import base64
import sqlite3
from contextlib import closing

import pytest
from bs4 import BeautifulSoup

from datasette_trace_index.index.build_log import changing_log
from datasette_trace_index.index.reading.sessions import find_session, sessions_by_id
from datasette_trace_index.index.reading.transcript import OUTPUTS_UNDER_A_CALL
from datasette_trace_index.render.page import Frame
from datasette_trace_index.render.session_page import render_sessions
from tests.support import Index
from tests.traces import Trace
from tests.web.pages.reader import Reader, item_ids, texts

S1 = "/session/claude/s1"
FIX = "/session/claude/6513270e-269e-4d37-b2a7-4de452e6b438"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(9000)


def worked(session="s1"):
    trace = Trace(session).ask("fix the **build**").say("Looking.")
    trace.shell("cd /home/dev/app && make", "cc a.c\na.c:3: error: no such name\nstop", 2)
    trace.tool("Edit", {"file_path": "/home/dev/app/a.c", "old_string": "x", "new_string": "y"}, "ok")
    return trace.shell("git commit -m fix", "1 file changed").answer("Fixed.")


def test_messages_are_in_front_and_calls_are_one_line(read):
    page = read(worked()).open(S1)
    assert page.select_one(".entry.request strong + .cite")
    assert texts(page, ".entry > .body") == ["fix the **build**", "Looking.", "Fixed."]
    assert texts(page, "details:not([open]) > .line") == [
        "Shell make 4 lines exit 2 a.c:3: error: no such name",
        "Edit a.c +1 −1",
        "Shell git commit -m fix 1 line",
    ]
    assert texts(page, ".entry.failed .subject") == ["make"]
    assert texts(page, "#outline .loops li") == ["1 fix the build 3 calls 1 failed a.c 1 commit <$0.01"]
    assert texts(page, "#outline .files") == ["1 file changed a.c"]


def test_a_search_that_found_nothing_is_not_an_alarm(read):
    reader = read(
        Trace()
        .ask("go")
        .shell("ls | grep x", "Command exited with code 1", 1)
        .shell("diff a b", "< a", 1)
        .shell("make", "", 1)
    )
    page = reader.open(S1)
    assert texts(page, ".step:not(.failed) .line") == [
        "Shell ls | grep x exit 1 · no match",
        "Shell diff a b 2 lines exit 1",
    ]
    assert (
        texts(page, ".entry.failed .subject")
        == texts(reader.open(f"{S1}?show=failures"), ".subject")
        == ["make"]
    )
    assert reader.site.get("/-/traces/download/claude/s1").text.count("**Failed**") == 1


def test_every_item_leads_to_its_record_and_back(read, index):
    reader = read(worked())
    page = reader.open(S1)
    assert sorted(item_ids(page)) == index.column("SELECT item_id FROM items ORDER BY 1")
    for item in index.rows("SELECT item_id, record_ids FROM items"):
        cite = page.select_one(f"#item-{item['item_id']}").select(".cite")[-1]
        assert cite.select_one("[href*='/record/']")["href"].endswith(f"/record/{item['record_ids'][0]}")
        own = reader.follow(cite.select_one(".structural"))
        assert item["item_id"] in item_ids(
            reader.follow(own.select_one(".back a")).select_one(".target").parent
        )
        assert (
            reader.follow(cite.select_one(".permalink")).select_one(".target")["id"]
            == (page.select_one(f".entry:has(#item-{item['item_id']}), .entry#item-{item['item_id']}")["id"])
        )


@pytest.mark.parametrize(
    ("show", "kinds"),
    [
        ("answers", ["request", "answer"]),
        ("failures", ["step tool failed"]),
        ("edits", ["step tool"]),
        ("agent.commentary", ["commentary"]),
    ],
)
def test_showing_only_some(read, show, kinds):
    assert [
        " ".join(entry["class"][1:]) for entry in read(worked()).open(f"{S1}?show={show}").select(".entry")
    ] == kinds


@pytest.mark.parametrize(
    ("path", "status"),
    [
        (f"{S1}?show=nonsense", 400),
        (f"{S1}?from=-1", 400),
        (f"{S1}?item=999", 404),
        (f"{S1}?from={2**63 - 1}&outline={2**53 - 1}", 200),
        (f"{S1}.json?from={2**53 - 1}", 200),
        (f"{S1}?go=failure&before=0", 200),
        ("/session/codex/s1", 404),
        ("/item/999", 404),
        ("/download/claude/s1?as=pdf", 400),
    ],
)
def test_odd_addresses(read, path, status):
    assert read(worked()).site.get(f"/-/traces{path}").status_code == status


def test_inherited_history_is_folded_or_passed_over(read):
    short, long = worked(), Trace("long")
    for number in range(100):
        long.ask(f"old {number}").answer("yes")
    reader = read(short, short.fork("s2").ask("new").answer("done"), long, long.fork("late").ask("new"))
    page = reader.open("/session/claude/s2")
    assert texts(page, ".inherited:not([open]) > summary") == ["9 Items inherited from an earlier Session"]
    assert texts(page, "#entries > .request .body") == ["new"]
    page = reader.open("/session/claude/late")
    assert texts(page, ".entry .body") == ["new"]
    assert "old 99" in reader.follow(page.select_one("[rel=prev]")).select_one(".inherited[open]").text


def test_a_call_with_many_outputs_loses_none(read, index):
    trace = Trace().ask("go").shell("serve", "first")
    result = trace.lines[-1]["message"]
    for number in range(OUTPUTS_UNDER_A_CALL + 3):
        trace._line("user", {**result, "content": [{**result["content"][0], "content": f"tick {number}"}]})
    page = read(trace).open(S1)
    assert sorted(item_ids(page)) == index.column("SELECT item_id FROM items ORDER BY 1")
    assert len(page.select(".output")) == OUTPUTS_UNDER_A_CALL


def test_the_whole_of_a_cut_text_and_of_arguments_left_out(read):
    trace = Trace().ask("go").shell("cat log", "a" * 300 + " the end")
    trace.tool("Upload", {"file_path": "/home/dev/app/b", "content": "b" * 300 + " last"}, "ok")
    reader = read(trace, max_text_bytes=100)
    output, write = (reader.follow(link) for link in reader.open(S1).select(".cut a"))
    assert texts(output, "#item pre") == ["a" * 300 + " the end"]
    assert "b" * 300 + " last" in texts(write, "#item dd")
    assert reader.site.follow(output.select_one(".notice a")["href"]).text == "a" * 300 + " the end"


def test_images_come_from_their_records(read):
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": base64.b64encode(PNG).decode()},
    }
    trace = Trace().ask([{"type": "text", "text": "see"}, image])
    reader = read(trace.tool("screenshot", {"tab": 1}, [{"type": "text", "text": "Taken"}, image]))
    page = reader.open(S1)
    assert page.size < 20_000
    for holder in page, reader.follow(page.select_one("[data-body]")):
        (shown,) = holder.select("img")
        assert reader.site.follow(shown["src"]).content == PNG


@pytest.mark.parametrize(
    ("session", "cwd", "command"),
    [
        ("s1", "/home/dev/my app", "cd '/home/dev/my app' && claude --resume s1"),
        ("s1", "D:\\my app", 'cd "D:\\my app"; claude --resume s1'),
        ("s1", "/tmp/$(reboot)", "claude --resume s1"),
        ("s1;reboot", "/tmp", None),
        ("--help", "/tmp", None),
    ],
)
def test_the_resume_command_cannot_run_what_a_trace_says(read, session, cwd, command):
    reader = read(Trace(session, cwd).ask("hi"))
    button = reader.follow(reader.open().select_one(".title")).select_one("[data-copy]")
    assert (button and button["data-copy"]) == command


def test_downloads(read):
    reader = read(worked().ask("mail ann.lee@tidepool.org"))
    html, markdown, answers = (
        reader.site.follow(link["href"]) for link in reader.open(S1).select("[href*='/download/']")
    )
    assert all(
        "Fixed." in file.text and "attachment" in file.headers["content-disposition"]
        for file in (html, markdown, answers)
    )
    assert ["no such name" in file.text for file in (html, markdown, answers)] == [True, True, False]
    assert "ann.lee" not in html.text
    assert "redacted" in texts(BeautifulSoup(html.text, "html.parser"), ".entry .badge")


def test_the_twins_hold_text_content(read):
    reader = read(worked())
    first = reader.json(f"{S1}.json?limit=5")
    rest = reader.json(f"{S1}.json?from={first['next_from']}")
    assert (len(first["items"]), len(rest["items"]), rest["next_from"]) == (5, 4, None)
    request = first["items"][0]
    assert request["semantic"]["value"]["text"] == {
        "value": "fix the **build**",
        "full_bytes": 17,
        "estimated_tokens": 5,
    }
    assert reader.json(f"/item/{request['item_id']}.json")["semantic"] == request["semantic"]


def test_a_subagent_is_one_step_from_its_delegation(demo):
    child = demo.follow(demo.open(FIX).select_one("[data-nested]"))
    assert texts(child, ".request .who strong") == ["Delegated task"]
    assert texts(child, ".back") == ["Subagent of Fix tide times after the clock change"]


def test_endings_compactions_and_rewinds_stand_out(demo):
    pages = [demo.follow(link) for link in demo.open().select(".title")]
    for selector in (
        ".ending.interrupted",
        ".compaction",
        ".abandoned:not([open])",
        ".steering",
        ".diff",
        ".a-red",
    ):
        assert any(page.select(selector) for page in pages), selector


def test_a_file_holds_everything_and_links_nowhere(demo_index):
    with closing(sqlite3.connect(demo_index)) as db:
        parent = find_session(db, "6513270e")
        ids = [
            row[0]
            for row in db.execute(
                "SELECT session_id FROM _sessions WHERE parent_id = ?", (parent.session_id,)
            )
        ]
        page = BeautifulSoup(
            render_sessions(db, [parent, *sessions_by_id(db, ids).values()], Frame()), "html.parser"
        )
    held = Index(demo_index).column(
        "SELECT item_id FROM items WHERE session_id IN (?, ?) ORDER BY 1", parent.session_id, *ids
    )
    assert sorted(item_ids(page)) == held
    assert page.select(".subagent .nested .answer")
    assert not page.select("script, link, [src], form")
    assert all(page.select(link["href"]) for link in page.select("[href]"))


def test_every_real_session_can_be_read_to_its_end(real_index):
    reader, index = Reader(real_index), Index(real_index)
    sql = "SELECT session_id, runtime, native_id FROM _sessions GROUP BY runtime, length(items) HAVING max(items)"
    for session in index.rows(sql):
        pages = list(reader.pages(f"/session/{session['runtime']}/{session['native_id']}?from=0"))
        entries = [int(entry["id"][5:]) for page in pages for entry in page.select(".entry")]
        unlinked = (
            "SELECT item_id FROM timeline WHERE session_id = ? AND call_item_id IS NULL ORDER BY position"
        )
        assert entries == index.column(unlinked, session["session_id"])
        assert max(page.size for page in pages) < 500_000


@pytest.mark.parametrize(("archive", "offered"), [(True, ["trace-index resume s1 --restore"]), (False, [])])
def test_a_session_whose_trace_is_gone_says_so(index, folder, archive, offered):
    path = worked().write(folder)
    reader = Reader(index.build(folder, archive=archive).path)
    assert not reader.open(S1).select("#about .notice")
    path.unlink()
    index.build(folder)
    page = reader.open(S1)
    assert texts(page, "#about .notice strong")[0].startswith("Its trace is gone")
    assert [button["data-copy"] for button in page.select("[data-copy]")] == offered


def test_a_subagent_leads_to_its_delegation(demo_index):
    reader = Reader(demo_index)
    child = reader.open(FIX).select_one(".peer a")["href"].partition("/-/traces")[2]
    back = reader.open(child).select_one(".back a")["href"].partition("/-/traces")[2]
    assert reader.open(back).select_one(".target.subagent .peer a")["href"].endswith(child)


def test_a_subagent_names_a_parent_that_is_not_indexed(read):
    page = read(Trace("absent").subagent("a1").ask("look").answer("seen")).open("/session/claude/a1")
    assert texts(page, ".back") == ["Subagent of absent , which is not in this index"]


def test_a_delegation_with_no_result_yet_and_its_subagent_lead_to_each_other(read):
    parent = Trace().ask("go").tool("Task", {"prompt": "find the bug", "description": "Find"})
    parent.lines.pop()
    reader = read(parent, parent.subagent("a1").ask("find the bug").say("looking"))
    page = reader.open(S1)
    assert texts(page, ".entry.request .body") == ["go"]
    child = reader.follow(page.select_one(".subagent .peer a"))
    assert reader.follow(child.select_one(".back a")).select_one(".target.subagent")


def test_a_failed_build_shows_on_the_pages(index, folder):
    assert index.run("build", worked().write(folder)).exit_code == 0
    with changing_log(index.path) as log:
        log.error = "the disk is full"
    assert texts(Reader(index.path).open(S1), "#notices") == ["The last build failed: the disk is full"]

import random
import re
import sqlite3
import unicodedata
from contextlib import closing
from datetime import timedelta

import pytest

from datasette_trace_index.index.opening import open_index
from datasette_trace_index.index.reading import exact
from datasette_trace_index.index.reading import search as searching
from datasette_trace_index.index.reading.filters import Filters
from datasette_trace_index.index.reading.find import find_in_session
from datasette_trace_index.index.reading.search import Scope, by_session, search
from datasette_trace_index.index.reading.sessions import find_session
from datasette_trace_index.index.reading.terms import BadSearch, match_ranges
from tests.traces import Trace


def saying(*texts, session="s1", **keywords):
    trace = Trace(session, **keywords)
    for text in texts:
        trace.ask(text)
    return trace


def found(db, typed, scope=None, **options):
    return sorted(hit.snippet for hit in search(db, typed, scope, **options))


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.matches]


@pytest.mark.parametrize(
    ("typed", "decoy"),
    [
        (".env", "env"),
        ("src/a.py", "src a py"),
        ("--force", "force"),
        ("-rf", "rf"),
        ("error-401", "error 401"),
        ("don't", "don t"),
        ("a:b", "a b"),
        ('"', "'"),
        ('"name":', "name"),
        ("AND", "sand"),
        ("NEAR(", "near"),
        ("text:", "text"),
        ("*.py", "a.py"),
        ("max_size", "max size"),
        ("C:\\w\\app", "C:/w/app"),
        ("100%", "1000"),
        ("=>", "= >"),
    ],
)
def test_punctuation_is_found_as_typed(indexed, typed, decoy):
    db = indexed(saying(f"see {typed} here", f"see {decoy} here").tool("Grep", {"pattern": f"x {typed}"}))
    hits = search(db, typed)
    assert [hit.snippet for hit in hits] == [f"see {typed} here", f"Grep x {typed}"]
    assert [marked(hit) for hit in hits] == [[typed], [typed]]


@pytest.mark.parametrize("typed", ["配置", "nginx", "改", "nginx配置", "文件 修改", "삭제", "ファイル"])
def test_words_of_scripts_without_spaces(indexed, typed):
    results = search(indexed(saying("修改nginx配置文件 파일을삭제해 のファイルを", "支配。置物")), typed)
    assert (results.total, results.scanned) == (1, False)
    assert sorted(marked(results[0])) == sorted(typed.split())


def test_a_path_after_a_spelled_out_line_feed(indexed):
    db = indexed(saying("see src/a.py", r'{"output": "ok\nsrc/a.py:1"}', "nsrc/a.py", "src/a.pyc"))
    assert found(db, "src/a.py") == ["see src/a.py", r'{"output": "ok\nsrc/a.py:1"}']


def test_the_syntax(indexed):
    both, swapped, longer = "retry the timeout", "timeout, then retry", "timeouts and Café a.py"
    db = indexed(saying(both, swapped, longer))
    assert found(db, "TIMEOUT retry") == [both, swapped]
    assert found(db, '"the timeout"') == found(db, "“the timeout”") == [both]
    assert found(db, "timeo*") == [both, swapped, longer]
    assert found(db, "timeout -then") == found(db, '-"then retry" timeout') == [both]
    assert found(db, "timeo* -a.py") == [both, swapped]
    assert found(db, "timeo* -a-py") == [both, swapped, longer]
    assert marked(search(db, "cafe")[0]) == ["Café"]
    assert "then are left out" in search(db, "timeout -then").notes[0]


def test_a_scan_inside_words_says_so(indexed):
    db = indexed(saying("parseHeader failed", "parse it"))
    results = search(db, "header")
    assert results.scanned and marked(results[0]) == ["Header"]
    assert "inside words" in results.notes[0]
    assert found(db, "parse") == ["parse it"]
    assert found(db, "parse", substring=True) == ["parse it", "parseHeader failed"]


def test_only_what_can_hide_inside_a_word_is_scanned_for(indexed):
    db = indexed(Trace().ask("parseHeader を削除"))
    assert search(db, "header 削除").scanned
    assert not search(db, "署名 失敗", exact=True).scanned


def test_arguments_output_and_subagents_are_searched(indexed):
    parent = Trace().ask("go").tool("Read", {"file_path": "/w/quince.txt"}, "a medlar")
    db = indexed(parent, parent.subagent("a1").ask("look").answer("a loquat"))
    places = [
        (hit.session.native_id, hit.role, hit.tool_name)
        for w in ("quince", "medlar", "loquat")
        for hit in search(db, w)
    ]
    assert places == [
        ("s1", "agent.tool_call", "Read"),
        ("s1", "tool.output", "Read"),
        ("s1/a1", "agent.final_answer", None),
    ]
    session_id = find_session(db, "s1").session_id
    assert found(db, "loquat", Scope(session_id=session_id)) == ["a loquat"]
    assert found(db, "loquat", Scope(exclude_session_id=session_id)) == []


@pytest.mark.parametrize("substring", [False, True])
def test_one_prompt_ranks_above_200_logs(indexed, substring):
    trace = Trace().ask("why, after all of that, " + "so much more " * 50 + "a deadlock?")
    for number in range(200):
        trace.shell("make", f"deadlock deadlock deadlock {number}")
    results = search(indexed(trace), "deadlock", substring=substring)
    assert results[0].role == "human.request"
    assert results[0].snippet.startswith("…") and marked(results[0]) == ["deadlock"]
    assert (results.total, results.is_floor) == ((200, True) if substring else (201, False))


def test_the_closer_text_ranks_first(indexed):
    loose = "a cache " + "and other things " * 9
    db = indexed(saying(loose, "cache the cache", loose, *["nothing"] * 9))
    assert search(db, "cache")[0].snippet == "cache the cache"


@pytest.mark.parametrize("typed", ["needle", "needle.txt", "eedl"])
def test_pages_join_up_and_a_capped_total_is_a_floor(indexed, monkeypatch, typed):
    monkeypatch.setattr(exact, "RANKED_TOGETHER", 4)
    monkeypatch.setattr(searching, "COUNTED_BY_TEXT", 5)
    db = indexed(saying(*(f"needle.txt {'x ' * (n % 5)}{n}" for n in range(11))))
    pages = [search(db, typed, limit=3, offset=offset) for offset in range(0, 12, 3)]
    assert [hit for page in pages for hit in page] == search(db, typed, limit=None)
    assert len({hit.item_id for page in pages for hit in page}) == 11
    assert (pages[0].total, pages[0].is_floor) == ((11, False) if typed == "needle" else (5, True))
    assert (pages[-1].total, pages[-1].is_floor) == (11, False)
    assert ("4 at a time" in pages[0].notes[0]) != pages[0].scanned


def test_nothing_found_says_what_was_not_searched(indexed):
    db = indexed(saying("padding " * 20 + "needle"), max_text_bytes=100)
    (note,) = search(db, "needle").notes
    assert "first 100 bytes" in note and "injected" in note


def test_a_scan_that_runs_out_of_time_says_so(indexed):
    db = indexed(saying("needle"))
    results = search(db, "eedl", time_limit=0)
    assert results.timed_out and results.is_floor
    assert [note[:7] for note in results.notes] == ["Stopped"]
    assert find_in_session(db, find_session(db, "s1").session_id, "eedl", time_limit=0).timed_out


@pytest.mark.parametrize("substring", [False, True])
def test_colours_are_no_part_of_the_text(indexed, substring):
    db = indexed(Trace().ask("go").shell("make", "\x1b]0;title\x07\x1b[31mer\x1b[1mror\x1b[0m\r\u202ehere"))
    assert found(db, "error", substring=substring) == ["error here"]
    assert found(db, "31m", substring=substring) == []


@pytest.mark.parametrize("substring", [False, True])
def test_filters(indexed, substring):
    long = saying("needle early", cwd="/w/app")
    long.time += timedelta(days=2)
    db = indexed(
        long.ask("needle late").shell("ls", "needle out"), saying("needle far", session="s2", cwd="/w/b")
    )

    def narrowed(role=None, **filters):
        return [
            text[7:]
            for text in found(db, "needle", Scope(Filters(**filters, tz="UTC"), role), substring=substring)
        ]

    assert narrowed(project="app") == ["early", "late", "out"]
    assert narrowed(since="2026-03-03") == ["late", "out"]
    assert narrowed(until="2026-03-02") == ["early", "far"]
    assert narrowed(role="human", project="app") == ["early", "late"]
    assert narrowed(role="tools") == narrowed(role="tool.output,agent") == ["out"]
    assert narrowed(runtime="codex") == []
    groups = by_session(search(db, "needle", substring=substring))
    assert sorted([hit.session.native_id for hit in group] for group in groups) == [["s1"] * 3, ["s2"]]


def test_inherited_and_injected_text_is_found_only_where_asked(indexed):
    parent = Trace().ask("a needle").answer("ok")
    parent.extra = {"isMeta": True, "origin": None}
    parent.ask("<system-reminder>injected needle</system-reminder>").extra = {}
    db = indexed(parent, parent.fork("fork").ask("more needles").answer("ok"))
    assert [hit.session.native_id for hit in search(db, "needle")] == ["s1"]
    assert found(db, "needle", substring=True) == ["a needle", "more needles"]
    assert ["injected needle" in text for text in found(db, "needle", Scope(role="runtime"))] == [True]
    places = find_in_session(db, find_session(db, "fork").session_id, "NEEDLE").places
    assert [position for position, _ in places] == [0, 2, 3]


def test_an_index_without_its_word_index_is_scanned(indexed, tmp_path):
    db = indexed(saying("needle"))
    with closing(sqlite3.connect(tmp_path / "traces.db")) as writer:
        writer.execute("DROP TABLE item_search")
    assert found(db, "needle") == ["needle"]


def test_a_snippet_shows_the_words_together(indexed):
    db = indexed(saying("alpha " + "filler " * 100 + "alpha beta " + "filler " * 100))
    assert marked(search(db, "beta alpha")[0]) == ["alpha", "beta"]


def test_ranges_count_the_characters_of_the_text_as_it_is():
    assert match_ranges("İİ 😀 Straße, ΟΔΟΣ", "straße οδος -x") == [(5, 11), (13, 17)]


def test_refusals(indexed):
    db = indexed(saying("needle"))
    with pytest.raises(BadSearch, match="2,000"):
        search(db, "a" * 2001)
    with pytest.raises(BadSearch, match="no role"):
        search(db, "needle", Scope(role="hum"))


def naive_match(text, term, inside_words):
    """For one unquoted term, in an alphabet whose words are ASCII."""
    is_prefix = term.endswith("*") and term[-2:-1].isalnum()
    term = term.lower()[: -1 if is_prefix else None]
    before = "(?<![a-z0-9])" if re.match("[a-z0-9]", term[0]) and not inside_words else ""
    after = "(?![a-z0-9])" if re.match("[a-z0-9]", term[-1]) and not (inside_words or is_prefix) else ""
    return bool(re.search(before + re.escape(term) + after, text.lower()))


def test_results_agree_with_a_naive_matcher(indexed):
    chance = random.Random(7)
    pieces = ["a", "b", "Ab", "OR", "7", "削", "除", "の", *".-_/:*'(%\\。"]

    def word():
        return "".join(chance.choices(pieces, k=chance.randint(1, 3)))

    texts = list({f"x {' '.join(word() for _ in range(8))}" for _ in range(60)})
    trace = saying(*texts[:30])
    for text in texts[30:]:
        trace.tool("", {}, text)
    db, outcomes = indexed(trace), set()
    for _ in range(600):
        wanted = [word().lstrip("-") or "a" for _ in range(chance.randint(1, 2))]
        unwanted = [word().lstrip("-") or "b" for _ in range(chance.randint(0, 1))]
        results = search(db, " ".join(wanted + [f'-"{term}"' for term in unwanted]), exact=True, limit=None)
        whole, inside = (
            sorted(
                text
                for text in texts
                if all(naive_match(text, term, mode) for term in wanted)
                and not any(naive_match(text, term, mode) for term in unwanted)
            )
            for mode in (False, True)
        )
        has_word = any(character.isalnum() for character in "".join(wanted))
        assert sorted(hit.snippet for hit in results) == ((has_word and whole) or inside), (
            wanted,
            unwanted,
        )
        assert all(hit.matches for hit in results)
        outcomes.add((results.scanned, results.total > 0))
    assert outcomes == {(False, True), (True, True), (True, False)}


def test_no_typed_input_raises(indexed):
    chance = random.Random(11)
    pieces = [
        *"\"\"''**--^+:(){},.   \\\0\n\x1b\x1c\u0301\udcff\u3000“”İß²ー・😀配a",
        "NOT",
        "NEAR",
        "text",
        "\x1b[31m",
    ]
    db = indexed(saying("a text 配 - * ² 😀").shell("echo 'NOT \"a\"'", "near"))
    for _ in range(3000):
        typed = "".join(chance.choices(pieces, k=chance.randint(0, 7)))
        results = search(db, typed)
        assert results.total == len(results), typed
        assert results.total or results.notes or not typed.replace("\0", "").strip(), typed


@pytest.mark.parametrize("typed", ["internal/gitproto/fetch.go", "--no-verify", "削除", "確認"])
def test_real_traces_give_all_that_a_plain_scan_finds(real_index, typed):
    with closing(open_index(real_index)) as db:
        sql = """SELECT item_id FROM timeline WHERE instr(text, ?) AND NOT inherited
                 AND (role NOT LIKE 'runtime.%' OR role = 'runtime.compaction_summary')"""
        expected = {item_id for (item_id,) in db.execute(sql, (typed,))}
        results = search(db, typed, exact=True, limit=None)
    assert expected and expected <= {hit.item_id for hit in results}
    assert not results.scanned and all(typed in marked(hit) for hit in results)


def test_words_side_by_side_rank_above_the_same_words_apart(indexed):
    apart, together = "refused the connection", "the log says connection refused on every try"
    db = indexed(saying(apart, together, "refused my connection", *(f"other {n}" for n in range(9))))
    for typed in "connection refused", "connection refus* refused -nothing", "connection refused -nothing":
        assert search(db, typed).total == 3
    assert search(db, "connection refused")[0].snippet == together
    assert found(db, "connection refused -log") == ["refused my connection", apart]


def test_the_snippet_shows_where_the_words_are_side_by_side(indexed):
    db = indexed(saying(f"parser_test.go {'and so on ' * 40}then go test it"))
    assert search(db, "go test")[0].snippet.endswith("then go test it")


def test_a_shell_call_is_quoted_by_its_command_if_that_is_what_matched(indexed):
    db = indexed(Trace().ask("go").tool("Bash", {"command": "sed -n 1p a.txt", "description": "Peek"}))
    assert found(db, "sed") == ["sed -n 1p a.txt"]
    assert found(db, "sed peek") == ["Bash sed -n 1p a.txt Peek"]


@pytest.mark.parametrize("typed", ["needle", "eedl"])
def test_of_very_many_hits_the_newest_come_first_whenever_they_were_indexed(indexed, monkeypatch, typed):
    monkeypatch.setattr(exact, "RANKED_TOGETHER", 4)
    indexed(saying(*(f"needle new {n}" for n in range(5)), session="new", start="2026-06-01T09:00:00"))
    db = indexed(saying(*(f"needle old {n}" for n in range(5)), session="old", start="2026-01-01T09:00:00"))
    assert [text[:10] for text in found(db, typed, limit=4)] == ["needle new"] * 4


@pytest.mark.parametrize("word", ["Việt", "データ", "한국어", "йогурт", "café.md"])
@pytest.mark.parametrize("substring", [False, True])
def test_either_normal_form_finds_both(indexed, word, substring):
    forms = [unicodedata.normalize(form, word) for form in ("NFC", "NFD")]
    db = indexed(saying(*(f"é {form} now" for form in forms)))
    for typed in forms:
        assert search(db, typed, Scope(), substring=substring).total == 2
        assert [match_ranges(f"e\u0301 {form} now", typed) for form in forms] == [
            [(3, 3 + len(f))] for f in forms
        ]


@pytest.mark.parametrize("typed", ["错误:无法连接", "错误：无法连接", "ＨＴＴＰ", "http"])
def test_full_width_forms_are_as_ascii(indexed, typed):
    db = indexed(saying("错误：无法连接 ＨＴＴＰ", "错误:无法连接 HTTP"))
    assert search(db, typed, Scope()).total == search(db, typed, Scope(), substring=True).total == 2


def test_pasted_text_is_tried_as_typed_before_a_dash_leaves_anything_out(indexed):
    pasted, other = "ld: cannot find -lpqxx: No such file", "cannot find it, with or without -v"
    db = indexed(saying(pasted, other))
    results = search(db, "cannot find -lpqxx")
    assert ([hit.snippet for hit in results], results.notes) == ([pasted], [])
    session_id = results[0].session.session_id
    assert find_in_session(db, session_id, results[0].words).places == [(0, results[0].item_id)]
    assert found(db, "-lpqxx: No") == found(db, '"such file" find -lpqxx') == [pasted]
    assert found(db, 'find -"lpqxx"') == found(db, "cannot -lpqxx") == [other]
    assert found(db, "cannot -v") == [pasted]


def test_equal_hits_of_one_session_fold_into_one(indexed):
    trace = Trace().ask("go")
    for output in "needle a", "needle b", "needle a", "needle a":
        trace.shell("grep needle", output)
    db = indexed(trace, Trace("s2").ask("go").shell("make", "needle a"))
    for typed in "needle", "eedl":
        results = search(db, typed)
        assert sorted((hit.session.native_id, hit.snippet, hit.repeats) for hit in results) == [
            ("s1", "grep needle", 3),
            ("s1", "needle a", 2),
            ("s1", "needle b", 0),
            ("s2", "needle a", 0),
        ]
        pages = [search(db, typed, limit=2, offset=offset) for offset in (0, 2)]
        assert [hit.item_id for page in pages for hit in page] == [hit.item_id for hit in results]
        assert [(page.total, page.next_offset) for page in pages] == [(9, 2), (9, None)]


def titled(trace, title):
    trace.lines.append({"type": "custom-title", "customTitle": title, "sessionId": trace.session})
    return trace


def test_a_title_comes_between_conversation_and_tool_text(indexed):
    named = titled(saying("link it", session="named"), "walrus-rescue")
    db = indexed(named, saying("a walrus").shell("ls", "walrus.txt"))
    assert [(hit.kind, hit.snippet) for hit in search(db, "walrus")] == [
        ("exact", "a walrus"),
        ("title", "walrus-rescue"),
        ("exact", "walrus.txt"),
    ]
    assert found(db, "walrus-rescue") == found(db, "rescu*") == ["walrus-rescue"]
    assert search(db, "walrus", limit=1).total == 3
    assert found(db, "rescue", exact=True) == found(db, "rescue", Scope(role="tools")) == []
    db = indexed(titled(named, "narwhal"))
    assert (found(db, "rescue"), found(db, "narwhal")) == ([], ["narwhal"])


def test_a_runtimes_errors_are_found(indexed):
    trace = Trace().ask("go")
    for text in "API Error: overloaded, try later", "Please run /login":
        trace.answer(text, model="<synthetic>").lines[-1]["isApiErrorMessage"] = True
    db = indexed(trace)
    hits = [*search(db, "overloaded, try later"), *search(db, "please login")]
    assert [(hit.role, hit.kind) for hit in hits] == [("runtime.notice", "exact"), ("runtime.notice", "fit")]

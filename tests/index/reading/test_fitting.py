from datetime import timedelta

import pytest

from datasette_trace_index.index.reading import related
from datasette_trace_index.index.reading.filters import Filters
from datasette_trace_index.index.reading.find import find_in_session
from datasette_trace_index.index.reading.related import related_sessions
from datasette_trace_index.index.reading.search import Scope, search
from datasette_trace_index.index.reading.sessions import find_session
from tests.index.reading.test_search import marked, titled
from tests.snapshot.support import Snapshot
from tests.traces import Trace

ANSWER = "The preview flickered, so updates are now debounced."


def traces():
    """Several, since a word tells nothing unless most passages lack it."""
    return [
        Trace("preview").ask("the editor is unpleasant").say("Looking.").answer(ANSWER),
        Trace("tides", cwd="/w/sea")
        .ask("import the harbour tide tables")
        .answer("Imported; see the preview."),
        Trace("ja").ask("独自ドメインでサイトを公開できますか").answer("設定しました"),
        Trace("ru").ask("почини миграцию таблицы").answer("готово"),
        *(Trace(f"other{n}").ask(f"rename variable {n}").answer("Renamed.") for n in range(4)),
    ]


def sessions(results):
    return [hit.session.native_id for hit in results]


@pytest.mark.parametrize(
    ("typed", "session"),
    [
        ("flickering debouncing", "preview"),
        ("when the preview kept flickering on my laptop", "preview"),
        ("unpleasant updates", "preview"),
        ("harbuor tabels improt tides", "tides"),
        ("debouncd flickerng", "preview"),
        ("ediotr unplaesant", "preview"),
        ("hrbour tabbles", "tides"),
        ("サイトを独自のドメインに移した", "ja"),
        ("миграция таблиц сломалась", "ru"),
    ],
)
def test_a_vague_memory_finds_its_session(indexed, typed, session):
    db = indexed(*traces())
    results = search(db, typed)
    assert (sessions(results)[0], results[0].kind) == (session, "fit")
    assert "fit best" in results.notes[0] and results[0].matches
    assert search(db, typed, exact=True) == []


def test_each_session_comes_once_by_its_best_item_with_the_forms_that_it_has(indexed):
    db = indexed(*traces())
    results = search(db, "editor previews flickering")
    assert sessions(results) == ["preview", "tides"]
    best = results[0]
    assert (best.snippet, marked(best)) == (ANSWER, ["preview", "flickered"])
    assert find_in_session(db, best.session.session_id, best.words).places == [(2, best.item_id)]
    assert search(db, "editor previews flickering", offset=1) == results[1:]


def test_filters_and_exclusions_hold(indexed):
    late = Trace("late").ask("hello").answer("hi")
    late.time += timedelta(days=3)
    db = indexed(*traces(), late.ask("a flicker again"))
    typed = "editor previews flickering"
    assert sessions(search(db, typed, Scope(Filters(project="/w/sea")))) == ["tides"]
    assert sessions(search(db, typed, Scope(Filters(since="2026-03-04")))) == ["late"]
    assert sorted(sessions(search(db, typed, Scope(Filters(until="2026-03-03"))))) == ["preview", "tides"]
    assert {hit.role for hit in search(db, typed, Scope(role="human"))} == {"human.request"}
    assert search(db, typed, Scope(role="tools")) == []
    assert "tides" not in sessions(search(db, f"{typed} -harbour"))


def test_the_parts_of_a_lone_path_key_or_phrase_are_not_looked_for(indexed):
    db = indexed(*traces())
    assert search(db, "src/preview.py") == search(db, '"preview updates"') == []


def test_a_long_output_that_happens_to_hold_every_word_comes_after_the_fits(indexed):
    apart = f"were editor {'x ' * 900} previews {'y ' * 900} flickering"
    db = indexed(*traces(), Trace("log").ask("read it").shell("cat log", apart))
    results = search(db, "editor previews were flickering")
    assert [(hit.session.native_id, hit.kind) for hit in results] == [
        ("preview", "fit"),
        ("tides", "fit"),
        ("log", "exact"),
    ]
    assert sessions(search(db, "editor previews were flickering", exact=True)) == ["log"]
    assert sessions(search(db, "editor previews flickering")) == ["log"]
    db = indexed(Trace("close").ask("read it").shell("cat log", f"{apart} editor previews were"))
    assert sorted(sessions(search(db, "editor previews were flickering"))) == ["close", "log"]


def test_a_title_alone_can_fit(indexed):
    db = indexed(*traces(), titled(Trace("named").ask("go on"), "Rescuing the walrus"))
    (hit,) = search(db, "rescued some walruses")
    assert (hit.session.native_id, hit.kind, hit.snippet) == ("named", "fit", "Rescuing the walrus")


def test_a_session_fits_by_the_files_that_it_changed_and_by_its_commits(indexed):
    worker = Trace("worker").ask("go on").write_file("/w/src/WalrusFeeder.ts", "1").edit("/w/a.ts", "1", "2")
    db = indexed(
        *traces(), worker.shell("git commit -m 'Ration the herring'", "[main 1a2b3c4] Ration the herring")
    )
    (hit,) = search(db, "feeders for walruses")
    assert (hit.tool_name, hit.kind, hit.snippet) == ("Write", "fit", "WalrusFeeder.ts (Walrus Feeder)")
    (hit,) = search(db, "rationing herrings")
    assert (hit.tool_name, hit.snippet) == ("Bash", "Ration the herring")
    assert [hit.kind for hit in search(db, "ration the herring")] == ["exact", "exact"]
    assert search(db, "rationing herrings", Scope(role="conversation")) == []


def test_a_misspelt_word_still_fits_when_the_scan_runs_out_of_time(indexed):
    results = search(indexed(*traces()), "hrabour", time_limit=0)
    assert results.timed_out and sessions(results) == ["tides"]


def test_an_append_to_a_long_loop_writes_only_its_last_passage(indexed):
    trace = Trace().ask("go")
    for number in range(100):
        trace.say(f"step {number}")
    indexed(trace)  # A small Source is read from its end only once it has been seen to grow.
    before = set(indexed(trace.say("more")).execute("SELECT * FROM _passages"))
    db = indexed(trace.say("the walrus surfaced"))
    assert len(before) == 4 and len(before - set(db.execute("SELECT * FROM _passages"))) == 1
    assert search(db, "surfacing walruses")[0].snippet == "the walrus surfaced"


def test_related_sessions_share_rare_words_and_are_not_family(indexed):
    first = Trace("first", cwd="/w/sea").ask("plot the harbour tide tables").answer("done")
    helper = first.subagent("a1").ask("read the harbour tide tables")
    db = indexed(*traces(), first, helper, first.fork("fork").ask("harbour tide tables again"))
    assert [other.native_id for other in related_sessions(db, find_session(db, "first"))] == ["tides"]
    assert related_sessions(db, find_session(db, "ru")) == []


def test_words_that_are_everywhere_relate_no_sessions(indexed, monkeypatch):
    db = indexed(*traces(), Trace("twin", cwd="/w/sea").ask("import the harbour tide tables"))
    assert [other.native_id for other in related_sessions(db, find_session(db, "twin"))] == ["tides"]
    monkeypatch.setattr(related, "_COMMON", 2)
    assert related_sessions(db, find_session(db, "twin")) == []


def test_an_error_is_found_again_though_a_part_of_it_is_new(indexed):
    db = indexed(*traces(), Trace("log").ask("go").shell("make", "preview: cannot bind socket /run/a17.sock"))
    results = search(db, "preview: cannot bind socket /run/b42.sock")
    assert [(hit.session.native_id, hit.kind) for hit in results[:1]] == [("log", "fit")]
    assert sorted(sessions(results[1:])) == ["preview", "tides"]
    assert sessions(search(db, "socket walrus")) == ["log"]


def test_a_snapshot_fits_by_its_redacted_text_and_one_of_numbers_has_no_words(tmp_path):
    secret = "Xk29" + "vLq8Zr41mNp7"
    leaky = titled(Trace("leaky").ask(f"deploying needs password={secret}"), f"password={secret}")
    snapshot = Snapshot.of(tmp_path, *traces(), leaky)
    hits = snapshot.json("search", "deployed passwords")
    assert [(hit["native_id"], hit["kind"]) for hit in hits] == [("leaky", "fit")]
    assert not snapshot.holds(secret)
    numbers = Snapshot(snapshot.index, tmp_path / "numbers", "--all", "--numbers-only")
    assert snapshot.holds("harbour") and not numbers.holds("harbour")

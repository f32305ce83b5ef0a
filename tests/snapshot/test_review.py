"""The owner sees what was replaced or doubted, decides, and is obeyed from then on."""

import json
import os

import click
import pytest
from click.testing import CliRunner

from datasette_trace_index import TraceIndex
from datasette_trace_index.commands import review
from datasette_trace_index.snapshot.redaction import weighing
from datasette_trace_index.snapshot.redaction.shapes import Shape
from tests.traces import Trace

from .made_up import Secrets
from .support import Snapshot, indexed

TOKEN, PASSWORD = Secrets(1).token(), Secrets(2).password()
DOUBTFUL = "7f3c2a9e-5b1d-4c8e-9a6f-2d4b8e1c7a53"


@pytest.fixture
def private(tmp_path, monkeypatch):
    # Which values are doubtful changes with each fit of the weights.
    weight_of = weighing.weight_of
    monkeypatch.setattr(
        weighing, "weight_of", lambda each: weighing.DOUBTFUL if each.shape is Shape.HASH else weight_of(each)
    )
    trace = (
        Trace(cwd="/srv/app")
        .ask(f"use {TOKEN} and DB_PASSWORD={PASSWORD}")
        .answer(f"I set key = '{DOUBTFUL}'")
    )
    return indexed(tmp_path, trace, Trace("s2", cwd="/srv/app").ask(f"see /tmp/{DOUBTFUL}.txt"))


def listed(private, tmp_path):
    result = private.run("snapshot", tmp_path / "out", "--session", "s1", "--review", "--json")
    return json.loads(result.stdout)


def test_with_no_terminal_it_lists_values_in_context_hides_secrets_and_writes_nothing(private, tmp_path):
    result = private.run("snapshot", tmp_path / "out", "--session", "s1", "--review")
    assert "Doubtful, and left in" in result.stdout.splitlines()[0]
    assert f"Item 2: I set key = '«{DOUBTFUL}»'" in result.stdout
    assert f"Item 1: use «{TOKEN[:6]}… (40 characters)» and DB_PASSWORD=REDACTED_SECRET_" in result.stdout
    assert not any(secret in result.output for secret in (TOKEN, PASSWORD))
    assert (result.exit_code, (tmp_path / "out").exists()) == (0, False)


def test_decisions_hold_for_every_later_snapshot_file_and_text(private, tmp_path, remembered):
    ids = {each["value"][:3]: each["id"] for each in listed(private, tmp_path)}
    decisions = "--decide", f"{ids[DOUBTFUL[:3]]}=remove", "--decide", f"{ids[PASSWORD[:3]]}=keep"
    first = Snapshot(private, tmp_path / "first", "--session", "s1", *decisions)
    assert [first.holds(value) for value in (TOKEN, PASSWORD, DOUBTFUL)] == [False, True, False]
    # Here nothing would cast doubt on it.
    assert Snapshot(private, tmp_path / "later", "--session", "s2").texts() == [
        "see /tmp/REDACTED_SECRET_1.txt"
    ]
    html = private.run("show", "s1", "--html").stdout
    assert (DOUBTFUL in html, "REDACTED_SECRET" in html) == (False, True)
    with TraceIndex(private.path) as traces:
        assert traces.redact([f"DB_PASSWORD={PASSWORD}", DOUBTFUL]) == [
            f"DB_PASSWORD={PASSWORD}",
            "REDACTED_SECRET_1",
        ]
    assert [each["state"] for each in listed(private, tmp_path)] == ["replaced", "removed", "kept"]
    assert not any(secret[:10].encode() in remembered.read_bytes() for secret in (TOKEN, DOUBTFUL))
    assert os.name == "nt" or remembered.stat().st_mode & 0o777 == 0o600
    undone = Snapshot(private, tmp_path / "undone", "--all", "--decide", f"{ids[PASSWORD[:3]]}=undo")
    assert not undone.holds(PASSWORD)
    assert PASSWORD.encode() not in remembered.read_bytes()


def test_a_mistyped_decision_changes_nothing(private, tmp_path, remembered):
    assert private.run("snapshot", tmp_path / "out", "--all", "--decide", "abc=delete").exit_code == 2
    assert (
        "has no value 'abc'"
        in private.run("snapshot", tmp_path / "out", "--all", "--decide", "abc=keep").stderr
    )
    assert not (remembered.exists() or (tmp_path / "out").exists())


def test_decisions_that_cannot_be_read_stop_a_snapshot(private, tmp_path, remembered):
    remembered.write_bytes(b"not a database" * 100)
    result = private.run("snapshot", tmp_path / "out", "--all")
    assert (result.exit_code, "Cannot read your review decisions" in result.stderr) == (1, True)


@pytest.mark.parametrize(("typed", "goes_on"), [("r\n\n\n", True), ("x\nr\nd\n", True), ("r\nq\n", False)])
def test_a_terminal_is_asked(private, typed, goes_on):
    with TraceIndex(private.path) as traces:
        ask = click.command()(lambda: click.echo(review._ask(traces, traces.review_share("s1"))))
        result = CliRunner().invoke(ask, input=typed)
        assert result.stdout.split()[-1] == str(goes_on)
        assert f"«{TOKEN}»" in result.stderr or f"«{PASSWORD}»" in result.stderr
        assert DOUBTFUL not in traces.share("s1")


def test_a_removed_text_goes_in_any_letter_case(private):
    with TraceIndex(private.path) as traces:
        traces.decide("northwind", "remove")
        assert traces.redact(["for NorthWind"]) == ["for REDACTED_SECRET_1"]


def test_loose_texts_lose_what_their_sessions_give_away(private):
    with TraceIndex(private.path) as traces:
        assert traces.redact([f"try {PASSWORD}"], ["s1"])[0].startswith("try REDACTED_SECRET_")
        with traces.redacted(["s1"]) as copy:
            assert copy.item(1).text.startswith("use REDACTED_SECRET_")

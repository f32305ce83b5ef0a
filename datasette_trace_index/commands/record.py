"""`trace-index record`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ..api import TraceIndex
from ..index.proof.assets import asset_pointers
from ..index.proof.checked import MEANING
from ..index.proof.records import citing_facts, readable_value
from ..index.reading.times import format_time
from ..sources.decoding import decode
from .options import db_option, json_option, output_option
from .output import echo, echo_json, say, write_new

record_argument = click.argument("record_id", metavar="ID", type=int)


@click.group()
def record() -> None:
    """Inspect, verify or export one Record."""


@record.command()
@record_argument
@db_option
@json_option
def inspect(record_id: int, index: Path, as_json: bool) -> None:
    """Show a Record's place, fingerprint, the facts that cite it, and its value (bounded).

    \b
        trace-index record inspect 42
    """
    with TraceIndex(index) as traces, traces.reading() as db:
        found = traces.record(record_id)
        facts = citing_facts(db, found)
    report, raw = found.as_json(), found.data
    report["facts"] = facts
    if raw is not None:
        report["value"], report["value_is_cut"] = readable_value(raw)
        with suppress(ValueError, RecursionError):
            report["assets"] = [f"{record_id}#{pointer}" for pointer in asset_pointers(decode(raw))]
    if as_json:
        echo_json(report)
        return
    _print_verification(report)
    cited_by = [
        f"Item {item['item_id']} ({item['role']}, {item['evidence_strength']})" for item in facts.items
    ]
    cited_by += [f"Loop {loop['loop_id']} ({loop['cited_as']})" for loop in facts.loops]
    cited_by += [f"Session {session['native_id']} ({session['cited_as']})" for session in facts.sessions]
    cited_by += [f"a call to {call['model'] or 'a model'}" for call in facts.model_calls]
    echo(f"Cited by     {', '.join(cited_by) or 'no fact'}")
    for pointer in report.get("assets", ()):
        echo(f"Asset        {pointer}")
    if raw is not None:
        echo(f"Value{'        cut; `record export` gives all of it' if report['value_is_cut'] else ''}")
        echo_json(report["value"])


@record.command()
@record_argument
@db_option
@json_option
def verify(record_id: int, index: Path, as_json: bool) -> None:
    """Read a Record's range again and hash it. Exits 0 only if it is verified.

    \b
        trace-index record verify 42
    """
    with TraceIndex(index) as traces:
        report = traces.record(record_id).as_json()
    if as_json:
        echo_json(report)
    else:
        _print_verification(report)
    if report["status"] != "verified":
        sys.exit(1)


@record.command()
@record_argument
@db_option
@output_option
def export(record_id: int, index: Path, output: Path | None) -> None:
    """Write a Record's exact bytes: from its Source, or else the archive.

    \b
        trace-index record export 42 | b3sum
    """
    with TraceIndex(index) as traces:
        found = traces.record(record_id)
    write_new(found.exact_bytes(), output)
    if seen_at := found.verification.superseded_at:
        say(f"Record {record_id} is superseded: {MEANING['superseded']} (seen {format_time(seen_at)}).")


def _print_verification(report: dict[str, Any]) -> None:
    start, end = report["content_range"].values()
    echo(f"Record {report['record_id']}: {report['status']} ({MEANING[report['status']]})")
    echo(f"Source       {report['locator']} ({report['runtime']})")
    if report["superseded_at"]:
        echo(f"Change seen  {format_time(report['superseded_at'])}")
    if report["native_locator"]:
        echo(f"Row          {report['native_locator']}")
    echo(f"Place        position {report['source_position']}, bytes {start} to {end}")
    echo(f"Fingerprint  {report['fingerprint'] or 'withheld'}")
    if report["status"] == "hash_mismatch":
        echo(f"Found        {report['actual_fingerprint']}")
    if report["archived"] is not None:
        echo(f"Archive      {'holds' if report['archived'] else 'does not hold'} the matching bytes")

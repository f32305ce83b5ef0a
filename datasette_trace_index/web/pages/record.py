"""A Record checked against its bytes, the bytes themselves, and every Record of a Session at once."""

import os
import shlex
from collections import Counter
from itertools import islice
from typing import Any

import msgspec
from markupsafe import Markup

from ...errors import NotFound
from ...index.proof.records import citing_facts, load_record, readable_value
from ...index.reading.sessions import find_session
from ...index.storage.sql import dicts, scalar
from ...model.objects import Record, Source
from ...render.code import highlight
from ..page import Context, Download, Result, page
from ..record_bytes import evidence_of, images_in

# A Record's bytes hold what Items and Blobs do, so whoever may not see those may not see them.
_BYTES = ("records", "sources", "items", "blobs")
_FAILURES = ("hash_mismatch", "source_short", "source_missing")
_FAILURES_LISTED, _LINES_HIGHLIGHTED = 20, 300


@page("/record/<int:id>", template="record.html", shows=(*_BYTES, "sessions", "loops", "model_calls"))
def record(context: Context) -> Result:
    found, source = load_record(context.db, context.params["id"])
    raw = evidence_of(context).read(found.record_id)
    value, is_cut = (None, False) if raw is None else readable_value(raw)
    report = {
        **msgspec.to_builtins(found),
        **evidence_of(context).verify(found.record_id).as_json(),
        "locator": source.locator,
        "runtime": source.runtime,
        "has_bytes": raw is not None,
        "value": value,
        "value_is_cut": is_cut,
        "facts": citing_facts(context.db, found),
        "sessions": _sessions_of(context, source.source_id),
        "previous_record_id": _neighbour(context, found, "<", "DESC"),
        "next_record_id": _neighbour(context, found, ">", "ASC"),
    }
    if context.wants_json:
        return report
    return report | {
        "_value": _laid_out(value),
        "_images": sum(1 for _ in images_in(raw or b"")),
        "_commands": _commands(context, found, source),
    }


@page("/record/<int:id>/raw", shows=_BYTES)
def raw_record(context: Context) -> Result:
    return Download(
        _bytes_or_why_not(context), "application/octet-stream", f"record-{context.params['id']}.json"
    )


@page("/record/<int:id>/image/<int:number>", shows=_BYTES)
def image(context: Context) -> Result:
    asset = next(islice(images_in(_bytes_or_why_not(context)), context.params["number"], None), None)
    if asset is None:
        raise NotFound("This Record holds no such image.")
    return Download(asset.data, str(asset.media_type))


@page(
    "/verify/<runtime>/<path:native_id>",
    template="verify.html",
    shows=("sessions", "sources", "records"),
    patience=60,
)
def verify_session(context: Context) -> Result:
    session = find_session(context.db, context.params["native_id"], context.params["runtime"])
    sql = (
        "SELECT DISTINCT source_id, locator FROM _parts JOIN _sources USING (source_id) WHERE session_id = ?"
    )
    sources, counts = dicts(context.db, sql, session.session_id), Counter[str]()
    for source in sources:
        checks = evidence_of(context).verify_source(source["source_id"])
        failed = [check for check in checks if check.status in _FAILURES]
        source["counts"] = Counter(check.status for check in checks)
        source["failed"], source["archived"] = len(failed), sum(bool(check.archived) for check in failed)
        source["failures"] = failed[:_FAILURES_LISTED]
        counts += source["counts"]
    return {
        "session": {name: getattr(session, name) for name in ("session_id", "runtime", "native_id", "name")},
        "records": counts.total(),
        "counts": counts,
        "failed": sum(source["failed"] for source in sources),
        "sources": sources,
    }


def _bytes_or_why_not(context: Context) -> bytes:
    record_id = load_record(context.db, context.params["id"])[0].record_id
    raw = evidence_of(context).read(record_id)
    if raw is None:
        status = evidence_of(context).verify(record_id).status
        raise NotFound(
            f"Record {record_id} is {status}, and no bytes that match its fingerprint are to be had."
        )
    return raw


def _laid_out(value: Any) -> Markup:
    """Line by line, as a text with one long line in it would not be highlighted at all."""
    lines = msgspec.json.format(msgspec.json.encode(value), indent=2).decode().split("\n")
    return Markup("\n").join(
        highlight(line, "json" if number < _LINES_HIGHLIGHTED else "") for number, line in enumerate(lines)
    )


def _sessions_of(context: Context, source_id: int) -> list[dict[str, Any]]:
    sql = """SELECT session_id, runtime, native_id, s.name FROM _parts p JOIN _sessions s USING (session_id)
             WHERE source_id = ? ORDER BY number LIMIT 5"""
    return dicts(context.db, sql, source_id)


def _neighbour(context: Context, record: Record, side: str, order: str) -> int | None:
    sql = f"SELECT record_id FROM _records WHERE source_id = ? AND position {side} ? ORDER BY position {order} LIMIT 1"
    neighbour: int | None = scalar(context.db, sql, record.source_id, record.source_position)
    return neighbour


def _commands(context: Context, record: Record, source: Source) -> list[tuple[str, str]]:
    """What each does, and its words. Those for an index from elsewhere hold nothing that it says."""
    if context.evidence is None or context.index.path is None:
        return [("With the original traces at hand", "trace-index verify --db traces.db --source PATH")]
    index = str(context.index.path.resolve())
    commands = [
        ("With trace-index", f"trace-index record verify {record.record_id} --db {shlex.quote(index)}")
    ]
    if os.name == "posix":
        start, end = record.content_range.start, record.content_range.end
        reader = "zstd -dc" if source.locator.endswith(".zst") else "cat"
        cut = f"tail -c +{start + 1:d} | head -c {end - start:d}"
        commands.append(("Without it", f"{reader} -- {shlex.quote(source.locator)} | {cut} | b3sum"))
    # Quoting does not keep a terminal from acting on a control character that is pasted into it.
    return [(what, command) for what, command in commands if command.isprintable()]

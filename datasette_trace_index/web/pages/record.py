"""A Record checked against its bytes, the bytes themselves, and every Record of a Session at once."""

import os
import shlex
from collections import Counter
from itertools import islice
from typing import Any

import msgspec
from markupsafe import Markup

from ...errors import NotFound
from ...index.proof.checked import CheckedRecord
from ...index.proof.records import citing_facts, neighbours_of, readable_value, sessions_in, sources_of
from ...index.proof.rereading import UNREMARKABLE
from ...render.code import highlight
from ..page import Context, Download, Result, page
from ..record_bytes import images_in

# A Record's bytes hold what Items and Blobs do, so whoever may not see those may not see them.
_BYTES = ("records", "sources", "items", "blobs")
_FAILURES_LISTED, _SESSIONS_LISTED, _LINES_HIGHLIGHTED = 20, 5, 300


@page("/record/<int:id>", template="record.html", shows=(*_BYTES, "sessions", "loops", "model_calls"))
def record(context: Context) -> Result:
    found = context.traces.record(context.params["id"])
    raw = found.data
    value, is_cut = (None, False) if raw is None else readable_value(raw)
    previous_id, next_id = neighbours_of(context.db, found)
    report = found.as_json() | {
        "has_bytes": raw is not None,
        "value": value,
        "value_is_cut": is_cut,
        "facts": citing_facts(context.db, found),
        "sessions": sessions_in(context.db, found.source_id, _SESSIONS_LISTED),
        "previous_record_id": previous_id,
        "next_record_id": next_id,
    }
    if context.wants_json:
        return report
    return report | {
        "_value": _laid_out(value),
        "_images": sum(1 for _ in images_in(raw or b"")),
        "_commands": _commands(context, found),
    }


@page("/record/<int:id>/raw", shows=_BYTES)
def raw_record(context: Context) -> Result:
    found = context.traces.record(context.params["id"])
    return Download(found.exact_bytes(), "application/octet-stream", f"record-{found.record_id}.json")


@page("/record/<int:id>/image/<int:number>", shows=_BYTES)
def image(context: Context) -> Result:
    images = images_in(context.traces.record(context.params["id"]).exact_bytes())
    asset = next(islice(images, context.params["number"], None), None)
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
    session = context.session
    sources, counts, ok = sources_of(context.db, session.session_id), Counter[str](), True
    for source in sources:
        checks = context.evidence.verify_source(source["source_id"])
        failed = [check for check in checks if check.status not in UNREMARKABLE]
        ok &= not any(check.is_failure for check in failed)
        source["counts"] = Counter(check.status for check in checks)
        source["failed"], source["archived"] = len(failed), sum(bool(check.archived) for check in failed)
        source["failures"] = failed[:_FAILURES_LISTED]
        counts += source["counts"]
    return {
        "session": {name: getattr(session, name) for name in ("session_id", "runtime", "native_id", "name")},
        "records": counts.total(),
        "counts": counts,
        "failed": sum(source["failed"] for source in sources),
        "ok": ok,
        "sources": sources,
    }


def _laid_out(value: Any) -> Markup:
    """Line by line, as a text with one long line in it would not be highlighted at all."""
    lines = msgspec.json.format(msgspec.json.encode(value), indent=2).decode().split("\n")
    return Markup("\n").join(
        highlight(line, "json" if number < _LINES_HIGHLIGHTED else "") for number, line in enumerate(lines)
    )


def _commands(context: Context, record: CheckedRecord) -> list[tuple[str, str]]:
    """What each does, and its words. Those for an index from elsewhere hold nothing that it says."""
    if not context.traces.opens_traces:
        return [("With the original traces at hand", "trace-index verify --db traces.db --source PATH")]
    index = str(context.traces.path.resolve())
    commands = [
        ("With trace-index", f"trace-index record verify {record.record_id} --db {shlex.quote(index)}")
    ]
    if os.name == "posix" and not record.native_locator and record.status != "superseded":
        start, end = record.content_range.start, record.content_range.end
        reader = "zstd -dc" if record.source.locator.endswith(".zst") else "cat"
        cut = f"tail -c +{start + 1:d} | head -c {end - start:d}"
        commands.append(("Without it", f"{reader} -- {shlex.quote(record.source.locator)} | {cut} | b3sum"))
    # Quoting does not keep a terminal from acting on a control character that is pasted into it.
    return [(what, command) for what, command in commands if command.isprintable()]

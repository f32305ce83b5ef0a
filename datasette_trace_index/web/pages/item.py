"""One Item, with its evidence."""

from dataclasses import replace

import msgspec
from msgspec import structs

from ...index.proof.records import load_record
from ...index.reading.resuming import trace_whereabouts
from ...index.reading.superseded import record_of_former_item
from ...index.reading.transcript import entry_of
from ...model.objects import Item
from ...model.semantic import ShellCall, ToolCall, ToolOutput
from ...render.entries import render_body
from ...render.highlights import mark_words
from ...render.items import TITLES
from ..page import Context, Download, Redirect, Result, page
from .browsing import view_of
from .marking import mark_form, save_marks

_SHOWS = ("sessions", "items", "blobs", "records", "sources", "marks")
# More than this would freeze the tab, so it is offered as a download.
_WHOLE_CHARACTERS = 2_000_000
_LISTED_WITNESSES = 50


def _mark(context: Context, form: dict[str, str]) -> Redirect:
    marked = context.traces.item(context.params["item_id"])
    return save_marks(context, marked.session_id, marked.item_id, form)


@page("/item/<int:item_id>", template="item.html", shows=_SHOWS, on_post=_mark)
def item(context: Context) -> Result:
    db, words = context.db, context.args.get("q")
    if record_id := record_of_former_item(db, context.params["item_id"]):
        return Redirect(context.urls.page(f"/record/{record_id}{'.json' if context.wants_json else ''}"))
    entry = entry_of(db, context.params["item_id"])
    session = context.traces.session(entry.item.session_id)
    place = context.urls.session(session.runtime, session.native_id, item=entry.item.item_id, q=words)
    if context.args.get("go") == "place":
        return Redirect(place)
    if whole := context.args.get("whole"):
        entry.item = context.traces.item(entry.item.item_id, whole=True)
    if whole == "download":
        return Download(_text(entry.item), "text/plain; charset=utf-8", f"item-{entry.item.item_id}.txt")
    values = {
        **structs.asdict(entry.item),
        "runtime": session.runtime,
        "native_id": session.native_id,
        "position": entry.position,
        "redacted": entry.item.item_id in entry.redacted,
        "output_item_ids": [output.item_id for output in entry.outputs],
    }
    if context.wants_json:
        return values
    view = view_of(context, session)
    body = render_body(entry, replace(view, limit=_WHOLE_CHARACTERS))
    value = entry.item.semantic.value
    trace = trace_whereabouts(db, session.session_id) if whole and context.traces.opens_traces else None
    return {
        **values,
        **mark_form(context, session.session_id, entry.item.item_id),
        "_session": session,
        "_peer": entry.peer,
        "_place": place,
        "_title": TITLES[entry.item.semantic.role],
        "_body": mark_words(body, words) if words else body,
        "_whole": whole,
        "_is_archived": trace == "archived",
        "_call_item_id": value.call_item_id if isinstance(value, ToolOutput) else None,
        "_witnesses": [load_record(db, record_id) for record_id in entry.item.record_ids[:_LISTED_WITNESSES]],
    }


def _text(item: Item) -> bytes:
    value, text = item.semantic.value, item.semantic.text
    if isinstance(value, ShellCall):
        return "\n".join(fragment.text.value for fragment in value.shell_fragments).encode()
    if isinstance(value, ToolCall):
        return msgspec.json.format(msgspec.json.encode(value.arguments))
    return text.value.encode() if text else b""

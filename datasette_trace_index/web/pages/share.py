"""Share: what a redacted file of a Session would replace and leave in, and the file itself."""

from typing import Any

from ...index.publishing.selection import Omission, loop_numbers
from ...index.reading.sessions import SessionSummary
from ..page import BadRequest, Context, Download, Redirect, Result, page
from ..writes import why_read_only

_SHOWS = ("sessions", "loops", "items", "blobs", "model_calls")
_PARTS: dict[str, list[Omission]] = {"": [], "calls": ["tool-output"], "answers": ["steps"]}
_LISTED = 300


def _decide(context: Context, form: dict[str, str]) -> Redirect:
    """Each verdict's name is its value in hex, as a form would change the value's line ends."""
    verdicts: dict[str, Any] = {text: "remove" for text in [form.pop("remove", "").strip()] if text}
    try:
        verdicts |= {bytes.fromhex(name).decode(): verdict for name, verdict in form.items()}
    except ValueError:
        raise BadRequest("That is not the form of this page.") from None
    for value, verdict in verdicts.items():
        context.traces.decide(value, verdict)
    return Redirect(context.urls.here())


@page("/share/<runtime>/<path:native_id>", template="share.html", shows=_SHOWS, on_post=_decide, patience=120)
def share(context: Context) -> Result:
    session = context.session
    if context.is_snapshot:
        return Redirect(context.urls.session(session.runtime, session.native_id))
    if (omit := _PARTS.get(context.args.get("part", ""))) is None:
        raise BadRequest("`part` must be calls or answers.")
    loops = loop_numbers(context.args.get("loops", ""))
    if "as" in context.args:
        is_html = context.args["as"] == "html"
        text = context.traces.share(session, "html" if is_html else "markdown", loops=loops, omit=omit)
        return _file(session, text, is_html)
    values = context.traces.review_share(session, loops=loops, omit=omit)
    return {"session": session, "values": values, "_listed": _LISTED, "_read_only": why_read_only(context)}


def _file(session: SessionSummary, text: str, is_html: bool) -> Download:
    kind, ending = ("html", "html") if is_html else ("markdown", "md")
    name = f"{session.runtime}-{session.native_id}-redacted.{ending}"
    return Download(text.encode(), f"text/{kind}; charset=utf-8", name)

"""The form that marks a Session or an Item, on the page of either."""

from typing import Any

from msgspec import DecodeError, json

from ...index.reading.marks import Marks, marks_on
from ...render.marks import render_marks
from ..page import BadRequest, Context, Redirect
from ..writes import why_read_only


def mark_form(context: Context, session_id: int, item_id: int | None) -> dict[str, Any]:
    """For the template mark_form.html."""
    marks = marks_on(context.db, session_id, item_id)
    return {
        "_marks": marks,
        "_shown_marks": render_marks(marks),
        "_was": json.encode(marks).decode(),
        "_may_mark": not why_read_only(context),
    }


def save_marks(context: Context, session_id: int, item_id: int | None, form: dict[str, str]) -> Redirect:
    """Only what the user changed, so that a page left open undoes nothing that was marked since."""
    try:
        was = json.decode(form.get("was", "{}"), type=Marks)
    except DecodeError:
        raise BadRequest("That is not the form of this page.") from None
    star = "star" in form
    tags = [tag.strip() for tag in form.get("tags", "").split(",") if tag.strip()]
    name, note = (form.get(field, "").replace("\r\n", "\n").strip() or None for field in ("name", "note"))
    context.traces.mark(
        session_id,
        item=item_id,
        star=star and not was.star,
        tag=[tag for tag in tags if tag not in was.tags],
        name=None if name == was.name else name,
        note=None if note == was.note else note,
    )
    gone = Marks(
        star=was.star and not star,
        tags=[tag for tag in was.tags if tag.lower() not in map(str.lower, tags)],
        name=None if name else was.name,
        note=None if note else was.note,
    )
    if gone.listed():
        context.traces.mark(
            session_id,
            item=item_id,
            star=gone.star,
            tag=gone.tags,
            name=gone.name,
            note=gone.note,
            remove=True,
        )
    return Redirect(context.urls.here())

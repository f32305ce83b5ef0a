"""The marks on a Session or an Item, as pages show them."""

from markupsafe import Markup

from ..index.reading.marks import Marks
from .html import NOTHING, join, tag


def star_and_tags(marks: Marks | None) -> Markup:
    if marks is None:
        return NOTHING
    star = tag("span", "star", "★", role="img", aria_label="Starred") if marks.star else NOTHING
    return star + join(tag("span", "badge tag", each) for each in marks.tags)


def render_marks(marks: Marks | None) -> Markup:
    """A Session's name is left out, as it is its heading."""
    if marks is None:
        return NOTHING
    name = tag("strong", None, marks.name) if marks.name and marks.item_id else NOTHING
    note = tag("p", "note", marks.note) if marks.note else NOTHING
    held = star_and_tags(marks) + name + note
    return tag("div", "marks", held) if held else NOTHING

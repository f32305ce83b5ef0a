"""Building elements so that every plain string is escaped."""

from collections.abc import Iterable

from markupsafe import Markup, escape

Child = str | None
NOTHING = Markup()


def tag(name: str, classes: str | None, *children: Child, **attributes: object) -> Markup:
    """`data_x` becomes `data-x`. An attribute that is None or False is left out; True has no value."""
    opening = f'{name} class="{escape(classes)}"' if classes else name
    for key, value in attributes.items():
        if value is True:
            opening += f" {key.replace('_', '-')}"
        elif value is not None and value is not False:
            opening += f' {key.replace("_", "-")}="{escape(value)}"'
    if name == "img":
        return Markup(f"<{opening}>")
    # A browser drops a line break that opens a <pre>, so it is given one to drop.
    lead = "\n" if name == "pre" else ""
    return Markup(f"<{opening}>{lead}{_joined(children)}</{name}>")


def join(children: Iterable[Child]) -> Markup:
    return Markup(_joined(children))


def _joined(children: Iterable[Child]) -> str:
    return "".join([child if type(child) is Markup else escape(child) for child in children if child])


def link(href: str | None, *children: Child, classes: str | None = None, **attributes: object) -> Markup:
    """A link, or just its words on a page that has nowhere to go."""
    if href is None:
        return tag("span", classes, *children)
    return tag("a", classes, *children, href=href, **attributes)


def badge(words: str, tone: str = "", title: str | None = None) -> Markup:
    return tag("span", f"badge {tone}".strip(), words, title=title)

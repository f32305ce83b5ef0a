"""Figures and times, as people read them."""

import re
from datetime import tzinfo

from markupsafe import Markup

from ..adapters.registry import adapter_for
from ..adapters.registry import runtime_title as runtime_title
from ..index.reading.times import format_time
from ..model.text import counted as counted
from .html import NOTHING, tag
from .terminal import visible

# Markdown's loudest marks, and the tags in which Runtimes wrap what they inject.
_MARKUP = re.compile(r"\*\*|`|^#+ |</?[a-z]{1,30}(?:[_-][a-z_-]{1,40}| instructions)>", re.MULTILINE)
_SIZE_UNITS = {"k": "kB", "M": "MB", "B": "GB"}
# Drawn, since the pages' policy allows no inline style.
_DOT = Markup('<svg width="8" height="8" aria-hidden="true"><circle cx="4" cy="4" r="4" fill="{}"/></svg>')


def runtime_tag(runtime: str) -> Markup:
    return tag("span", "runtime", _DOT.format(adapter_for(runtime).colour), runtime_title(runtime))


def cost(usd: float | None) -> str:
    if usd is None:
        return "–"
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def count(number: float | None) -> str:
    """1234567 is 1.2M."""
    if number is None:
        return "–"
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= unit * 0.9995:
            return f"{number / unit:.{0 if number >= unit * 9.95 else 1}f}{suffix}"
    return f"{number:.0f}"


def size(length: int) -> str:
    if length < 1000:
        return counted(length, "byte")
    figure = count(length)
    return f"{figure[:-1]} {_SIZE_UNITS[figure[-1]]}"


def duration(ms: int | None) -> str:
    if ms is None or ms < 0:
        return ""
    if ms < 1000:
        return f"{ms} ms"
    if ms < 9950:
        return f"{ms / 1000:.1f} s"
    seconds = round(ms / 1000)
    for unit, name, part, part_name in ((86400, "d", 3600, "h"), (3600, "h", 60, "min"), (60, "min", 1, "s")):
        if seconds >= unit:
            whole, rest = seconds // unit, seconds % unit // part
            return f"{whole} {name} {rest} {part_name}" if rest and whole < 10 else f"{whole} {name}"
    return f"{seconds} s"


def moment(ms: int | None, zone: tzinfo | None, style: str = "full") -> Markup:
    """A <time> in `zone` (None is the machine's). `style` is full, day or clock."""
    spelt = format_time(ms, zone, "%Y-%m-%dT%H:%M:%S%z|%d %b %Y|%H:%M|%S %Z")
    if not spelt:
        return NOTHING
    exact, day, clock, rest = spelt.split("|", 3)
    day = day.removeprefix("0")
    words = {"full": f"{day}, {clock}", "day": day, "clock": clock}[style]
    return tag("time", None, words, datetime=exact, title=f"{day}, {clock}:{rest}")


def folder_name(path: str | None) -> str:
    """The last part of a POSIX or Windows path."""
    path = path or ""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path


def relative_path(path: str, root: str | None) -> str:
    root = (root or "").rstrip("/\\")
    is_under = root and path.startswith(root) and path[len(root) : len(root) + 1] in ("/", "\\")
    return (path[len(root) + 1 :] or path) if is_under else path


def one_line(text: str, length: int) -> str:
    words = " ".join(visible(text[: length * 4]).split())
    return words if len(words) <= length else words[: length - 1].rstrip() + "…"


def gist(text: str, length: int) -> str:
    """The opening words of a message."""
    opening = text[: length * 5]
    if opening.startswith("**"):  # a heading
        opening = opening.replace("**\n\n", " · ", 1)
    return one_line(_MARKUP.sub(lambda found: " " if found[0].startswith("<") else "", opening), length)

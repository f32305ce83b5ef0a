"""Whole pages, from the templates."""

from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, FileSystemLoader, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from ..adapters.registry import runtime_titles
from . import charts, formats
from .links import Links

STYLESHEETS = ("traces.css", "pages.css", "transcript.css")
# The functions of `formats` that templates have as filters.
_FORMATS = (
    *("cost", "count", "counted", "size", "duration"),
    *("folder_name", "runtime_title", "runtime_tag", "one_line", "gist"),
)


@dataclass(frozen=True)
class Frame:
    """What every page has around its content."""

    links: Links = field(default_factory=Links)
    zone: tzinfo | None = None  # None is the machine's
    label: Literal["demo", "snapshot"] | None = None


def render_page(template: str, frame: Frame, /, **context: Any) -> str:
    return _environment().get_template(template).render(context, frame=frame, urls=frame.links)


def asset_folder(name: Literal["static", "templates"]) -> Path:
    """A wheel has the folder inside the package; a checkout has it beside."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


@cache
def inline_styles() -> Markup:
    """The content of the one <style> of a page that stands alone."""
    return Markup(
        "\n".join((asset_folder("static") / name).read_text(encoding="utf-8") for name in STYLESHEETS)
    )


@pass_context
def _moment(context: Context, ms: int | None, style: str = "full") -> Markup:
    return formats.moment(ms, context["frame"].zone, style)


def _session_name(session: Any, length: int) -> str:
    """Of a Session as an object or a row."""
    row = session if isinstance(session, dict) else {"name": session.name, "native_id": session.native_id}
    return formats.one_line(row["name"] or row["native_id"], length)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(asset_folder("templates") / "trace_index"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {name: getattr(formats, name) for name in _FORMATS}
    environment.filters |= {"moment": _moment, "session_name": _session_name, "number": "{:,}".format}
    environment.globals |= {"charts": charts, "stylesheets": STYLESHEETS, "inline_styles": inline_styles}
    environment.globals["runtime_titles"] = runtime_titles
    return environment

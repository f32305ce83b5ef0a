"""Templates and static files. A wheel has them inside the package, a checkout beside it."""

from functools import cache
from pathlib import Path

import jinja2
from blake3 import blake3

STATIC_PATH = "-/static-plugins/datasette_trace_index"

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
STATIC = _ROOT / "static"
# In a folder of their own, or Datasette would take ours for its base.html and error.html.
TEMPLATES = _ROOT / "templates" / "trace_index"


@cache
def static_version(name: str) -> str:
    return blake3((STATIC / name).read_bytes()).hexdigest(5)


@cache
def templates() -> jinja2.Environment:
    """Not Datasette's environment: that one is asynchronous, and its base template has inline scripts."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )

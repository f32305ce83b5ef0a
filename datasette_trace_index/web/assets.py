"""Static files, which Datasette does not find by itself in a checkout."""

from functools import cache

from blake3 import blake3

from ..render.page import asset_folder

STATIC_PATH = "-/static-plugins/datasette_trace_index"
STATIC = asset_folder("static")


@cache
def static_path(name: str) -> str:
    """It changes with the file's content, so browsers may keep the file."""
    return f"{STATIC_PATH}/{name}?v={blake3((STATIC / name).read_bytes()).hexdigest(5)}"

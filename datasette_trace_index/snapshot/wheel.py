"""This plugin as a wheel, made from the installed package with no network and no build tool."""

import hashlib
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from .. import __version__
from ..render.page import asset_folder

DISTRIBUTION = "datasette-trace-index"
_PACKAGE = Path(__file__).parents[1]
# Bytecode and an installer's own notes hold this machine's paths, and a checkout may hold anything.
# `setup.cfg`, which lists them too, is not installed. A test fails if a file of the package is missed.
_SUFFIXES = ("py", "typed", "sql", "md", "json", "toml", "tsv", "txt", "yml", "html", "css", "js", "svg")
_HEADERS = ("Name", "Summary", "Requires-Python", "Requires-Dist", "Provides-Extra")


def write_wheel(folder: Path) -> str:
    """Returns the file's name."""
    stem = f"{_PACKAGE.name}-{__version__}"
    files = dict(sorted(_package_files())) | {
        f"{stem}.dist-info/{name}": text.encode() for name, text in _metadata()
    }
    record = f"{stem}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[record] = "\n".join([*lines, f"{record},,", ""]).encode()
    name = f"{stem}-py3-none-any.whl"
    with ZipFile(folder / name, "w") as archive:
        for path, content in files.items():
            entry = ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return name


def _package_files() -> Iterator[tuple[str, bytes]]:
    """Without the demo's traces, which are no part of the selection."""
    roots = {"": _PACKAGE, "static/": asset_folder("static"), "templates/": asset_folder("templates")}
    for prefix, root in roots.items():
        for path in root.rglob("*"):
            name = prefix + path.relative_to(root).as_posix()
            is_left_out = name.startswith("demo/traces/") or "/." in f"/{name}"
            if path.suffix[1:] in _SUFFIXES and not is_left_out and path.is_file():
                yield f"{_PACKAGE.name}/{name}", path.read_bytes()


def _metadata() -> Iterator[tuple[str, str]]:
    installed = distribution(DISTRIBUTION)
    headers = [f"{name}: {value}" for name in _HEADERS for value in installed.metadata.get_all(name) or ()]
    yield "METADATA", "\n".join(["Metadata-Version: 2.1", f"Version: {__version__}", *headers, ""])
    yield "WHEEL", "Wheel-Version: 1.0\nGenerator: trace-index\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    yield "entry_points.txt", installed.read_text("entry_points.txt") or ""


def _digest(content: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()

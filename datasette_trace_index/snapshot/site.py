"""site/: a snapshot as plain HTML with search. Every page is in one folder, so any sub-path serves it."""

import shutil
import sqlite3
import subprocess
import sys
from datetime import UTC
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import TraceIndexError
from ..index.reading.session_list import list_sessions
from ..index.reading.sessions import sessions_by_id
from ..index.reading.transcript import shown_at
from ..index.storage.search_text import CJK_RUN, as_words
from ..index.storage.sql import column, scalar
from ..render.links import Links
from ..render.page import STYLESHEETS, Frame, asset_folder, render_page
from ..render.session_page import render_session
from .bundle import About

_PAGE_ITEMS = 250
_PAGE_SESSIONS = 200
_ASSETS = (*STYLESHEETS, "icon.svg", "traces.js", "transcript.js", "site_search.js")


class _SiteLinks(Links):
    """Files are named by number, as a native id is trace text."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def sessions(self, /, **query: object) -> str:
        return f"sessions-{query['page']}.html" if query.get("page") else "index.html"

    def session(self, runtime: str, native_id: str, /, **query: object) -> str | None:
        sql = "SELECT session_id FROM sessions WHERE native_id = ? AND runtime = ?"
        session_id, item_id = scalar(self._db, sql, native_id, runtime), query.get("item")
        if not isinstance(item_id, int):
            return session_id and _page_name(session_id, 0)
        return f"{_page_name(session_id, shown_at(self._db, session_id, item_id) or 0)}#item-{item_id}"

    def search(self, /, **query: object) -> str:
        return "search.html"

    def static(self, name: str) -> str:
        return f"assets/{name}"


def require_pagefind() -> None:
    if not find_spec("pagefind"):
        raise TraceIndexError("--static needs Pagefind for its search. Run: pip install 'pagefind[bin]'")


def write_site(folder: Path, db: sqlite3.Connection, about: About) -> None:
    (folder / "assets").mkdir(parents=True)
    for name in _ASSETS:
        shutil.copyfile(asset_folder("static") / name, folder / "assets" / name)
    links = _SiteLinks(db)
    frame = Frame(links, UTC, "snapshot")
    listed = list_sessions(db, limit=None, housekeeping=True)
    pages = range(0, len(listed.trees), _PAGE_SESSIONS)
    for page, start in enumerate(pages):
        trees = listed.trees[start : start + _PAGE_SESSIONS]
        html = render_page(
            "site_sessions.html", frame, about=about, listed=listed, trees=trees, page=page, pages=len(pages)
        )
        (folder / links.sessions(page=page)).write_bytes(html.encode())
    for session in sessions_by_id(db, column(db, "SELECT session_id FROM sessions")).values():
        for start in range(0, max(session.items, 1), _PAGE_ITEMS):
            html = render_session(db, session, frame, start, start + _PAGE_ITEMS)
            (folder / _page_name(session.session_id, start)).write_bytes(html.encode())
    search_page = render_page("site_search.html", frame, cjk_run=CJK_RUN.pattern)
    (folder / links.search()).write_bytes(search_page.encode())
    _index(folder)


def _page_name(session_id: int, position: int) -> str:
    return f"session-{session_id}-{position // _PAGE_ITEMS + 1}.html"


def _index(folder: Path) -> None:
    options = (
        "--site=.",
        f"--output-path={folder / 'pagefind'}",
        "--root-selector=main",
        "--exclude-selectors=.meta,.cite,.tools,.pager,.zone",
    )
    # Pagefind splits words at spaces, so it reads copies in which each Chinese or Japanese character is one.
    with TemporaryDirectory(dir=folder.parent) as copies:
        for page in folder.glob("session-*.html"):
            Path(copies, page.name).write_bytes(as_words(page.read_bytes().decode()).encode())
        done = subprocess.run(
            [sys.executable, "-m", "pagefind", *options],
            cwd=copies,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    if done.returncode:
        raise TraceIndexError(f"Pagefind failed, so nothing was written: {done.stderr.strip()[-500:]}")
    # The search page is our own.
    for pattern in ("pagefind-*ui.*", "pagefind-highlight.js"):
        for unused in (folder / "pagefind").glob(pattern):
            unused.unlink()

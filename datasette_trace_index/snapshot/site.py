"""site/: a snapshot as plain HTML with search. Every page is in one folder, so any sub-path serves it."""

import shutil
import sqlite3
from datetime import UTC
from pathlib import Path

from ..index.reading.published import About
from ..index.reading.session_list import list_sessions
from ..index.reading.sessions import sessions_by_id
from ..index.reading.transcript import shown_at
from ..index.storage.sql import column, scalar
from ..render.links import Links
from ..render.page import STYLESHEETS, Frame, asset_folder, render_page
from ..render.session_page import render_session
from .site_search import CJK, SiteSearch

_PAGE_ITEMS = 250
_PAGE_SESSIONS = 200
_ASSETS = (*STYLESHEETS, "icon.svg", "traces.js", "transcript.js", "site_search.js", "share.css")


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


def write_site(folder: Path, db: sqlite3.Connection, about: About) -> None:
    (folder / "assets").mkdir(parents=True)
    for name in _ASSETS:
        shutil.copyfile(asset_folder("static") / name, folder / "assets" / name)
    links = _SiteLinks(db)
    frame = Frame(links, UTC, "snapshot")
    listed = list_sessions(db, limit=None, housekeeping=True)
    pages = range(0, max(len(listed.trees), 1), _PAGE_SESSIONS)
    for page, start in enumerate(pages):
        trees = listed.trees[start : start + _PAGE_SESSIONS]
        html = render_page(
            "site_sessions.html", frame, about=about, listed=listed, trees=trees, page=page, pages=len(pages)
        )
        (folder / links.sessions(page=page)).write_bytes(html.encode())
    search = SiteSearch(folder / "search")
    for session in sessions_by_id(db, column(db, "SELECT session_id FROM sessions")).values():
        for start in range(0, max(session.items, 1), _PAGE_ITEMS):
            name = _page_name(session.session_id, start)
            html = render_session(db, session, frame, start, start + _PAGE_ITEMS)
            (folder / name).write_bytes(html.encode())
            search.add(name, session.name or session.native_id, html)
    search.finish()
    (folder / links.search()).write_bytes(render_page("site_search.html", frame, cjk=CJK).encode())


def _page_name(session_id: int, position: int) -> str:
    return f"session-{session_id}-{position // _PAGE_ITEMS + 1}.html"

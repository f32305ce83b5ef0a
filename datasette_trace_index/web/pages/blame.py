"""A file's lines by the Session that wrote them, the Sessions behind a commit, and what a Session changed."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec import structs

from ...blame.access import allowed_repository, named_repositories
from ...blame.answers import blamed_commits, blamed_lines
from ...blame.files import FileBlame
from ...blame.net_change import net_changes
from ...errors import NotFound, TraceIndexError
from ...index.reading.commits import commits_of_sessions
from ...index.reading.edits import edits_of_sessions
from ...index.reading.reasons import Reasons
from ...index.reading.relatives import relatives_of
from ...index.storage.relatives import with_subagents
from ...model.paths import path_key
from ...render.diffs import counts, diffs, spelled_out
from ..page import Context, Result, page
from .browsing import view_of

_SHOWS = ("edits", "commits", "sessions", "items", "blobs")
_LINES_ON_A_PAGE = 3000
_COLOURS = 7  # as blame.css has
# Of the diffs on the page of all a Session's changes, each and together, and on one file's own page.
_DIFF_CHARACTERS, _PAGE_CHARACTERS, _FILE_CHARACTERS = 20_000, 600_000, 2_000_000


@page("/blame", template="blame.html", shows=_SHOWS, patience=30)
def blame(context: Context) -> Result:
    repositories = named_repositories(context.db, context.traces.path)
    repo = context.args.get("repo") or str(repositories[0] if repositories else "")
    form = {"_repositories": list(map(str, repositories)), "_repo": repo}
    try:
        if path := context.args.get("path", "").strip():
            return form | _file(context, str(Path(repo, path)))
        if commit := context.args.get("commit", "").strip():
            return form | _commits(context, commit, repo)
    except TraceIndexError as error:
        if context.wants_json:
            raise
        return form | {"_problem": str(error)}
    return form | {"repositories": form["_repositories"]}


def _file(context: Context, path: str) -> dict[str, Any]:
    found, offset = context.traces.blame_file(path), context.integer("offset") or 0
    top = allowed_repository(context.db, context.traces.path, path)
    if context.wants_json:
        return {"path": str(found.path), "lines": blamed_lines(found, 1, None)}
    sessions = {author.top_session.session_id: author.top_session for author in found.authors if author}
    lines = Counter(author.top_session.session_id for author in found.authors if author)
    return {
        "_repo": str(top),
        "_file": found,
        "_path": found.path.relative_to(top).as_posix(),
        "_legend": [(sessions[session_id], count) for session_id, count in lines.most_common()],
        "_colours": {session_id: rank % _COLOURS for rank, (session_id, _) in enumerate(lines.most_common())},
        "_runs": _runs(found, offset),
        "_earlier": max(offset - _LINES_ON_A_PAGE, 0) if offset else None,
        "_later": offset + _LINES_ON_A_PAGE if offset + _LINES_ON_A_PAGE < len(found.lines) else None,
    }


def _runs(found: FileBlame, offset: int) -> list[tuple[Any, list[tuple[int, str]]]]:
    """Each author, with the numbers and HTML of its lines that follow one another."""
    shown = range(offset, min(offset + _LINES_ON_A_PAGE, len(found.lines)))
    return [
        (author, [(at + 1, spelled_out(found.lines[at].removesuffix("\r"))) for at in run])
        for author, run in groupby(shown, found.authors.__getitem__)
    ]


def _commits(context: Context, commit: str, repo: str) -> dict[str, Any]:
    found = context.traces.blame_commits(commit, repo)
    return {
        **structs.asdict(blamed_commits(found)),
        "_repo": str(found.repository),
        "_found": found,
        "_text": Reasons(context.db).text,
        "_relatives": lambda session: relatives_of(context.db, session),
    }


@page("/changes/<runtime>/<native_id>", template="changes.html", shows=_SHOWS)
def changes(context: Context) -> Result:
    db, session = context.db, context.session
    family, only = with_subagents(db, [session.session_id]), context.args.get("path")
    files = net_changes(edits_of_sessions(db, family))
    if only and not (files := [file for file in files if path_key(file.edit.path) == path_key(only)]):
        raise NotFound("This Session changed no such file.")
    values = {
        "commits": [] if only else commits_of_sessions(db, family),
        "files": [{**structs.asdict(file.edit), "item_ids": file.item_ids} for file in files],
    }
    if context.wants_json:
        return values
    view, room, panels = view_of(context, session), _PAGE_CHARACTERS, []
    limit = _FILE_CHARACTERS if only else _DIFF_CHARACTERS
    for file in files:
        panel, is_clipped = diffs([file.edit], replace(view, limit=limit if room > 0 else 1))
        panels.append((file, panel, is_clipped and not only))
        room -= len(panel)
    repo = None
    with suppress(NotFound):
        repo = allowed_repository(db, context.traces.path, session.working_directory or "")
    totals = counts([file.edit for file in files])
    return {**values, "_session": session, "_panels": panels, "_totals": totals, "_repo": repo}

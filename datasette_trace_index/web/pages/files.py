"""Which Sessions read or changed a file."""

from ...index.reading.files import History, file_history, recently_changed
from ...index.reading.filters import storable
from ...model.paths import resolve_path
from ...render.formats import relative_path
from ..page import Context, Result, page
from .browsing import filter_form, filters_of

_TOUCHES_ON_A_PAGE, _FILES_LISTED = 200, 100


@page("/files", template="files.html", shows=("file_touches", "sessions", "items"))
def files(context: Context) -> Result:
    path, filters = storable(context.args.get("path", "")).strip(), filters_of(context)
    offset = context.integer("offset") or 0
    if path:
        changes_only = "changes" in context.args
        history = file_history(
            context.db, path, filters, changes_only=changes_only, limit=_TOUCHES_ON_A_PAGE, offset=offset
        )
    else:
        history = History(recently_changed(context.db, filters), [], 0)
    return {
        "path": path or None,
        "files": history.files[:_FILES_LISTED],
        "total_files": len(history.files),
        "sessions": history.sessions,
        "total": history.total,
        "next_offset": offset + _TOUCHES_ON_A_PAGE if offset + _TOUCHES_ON_A_PAGE < history.total else None,
        "_previous_offset": max(offset - _TOUCHES_ON_A_PAGE, 0) if offset else None,
        "_relative": _relative,
        **filter_form(context),
    }


def _relative(file: str, *folders: str | None) -> str:
    """From the first folder that holds it. A worktree can lie outside its project's folder."""
    shortened = (relative_path(file, resolve_path(folder)) for folder in folders if folder)
    return next((path for path in shortened if path != file), file)

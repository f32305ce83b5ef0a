"""A Session's project: its repository's main folder, or else its working directory.

Only what the traces say is used. The folders may be long gone, or on another machine.
"""

import re
import sqlite3

# Worktrees kept inside their repository, as Claude Code and most people lay them out.
_INNER_WORKTREE = re.compile(r"[/\\](?:\.claude[/\\]worktrees|\.worktrees)[/\\].*", re.DOTALL)
# Worktrees that a tool keeps in a folder of its own; never the main folder if there is another.
_OUTER_WORKTREE = re.compile(r"[/\\]\.?worktrees[/\\]")
_MAX_PATH = 4096


def assign_projects(db: sqlite3.Connection) -> None:
    rows = db.execute(
        "SELECT session_id, coalesce(project_root, working_directory), repository, project FROM _sessions"
    ).fetchall()
    projects = _projects({(row[1], row[2]) for row in rows if row[1]})
    db.executemany(
        "UPDATE _sessions SET project = ? WHERE session_id = ?",
        [(project, row[0]) for row in rows if (project := projects.get((row[1], row[2]))) != row[3]],
    )


def _projects(places: set[tuple[str, str | None]]) -> dict[tuple[str, str | None], str]:
    folders = {
        directory: _INNER_WORKTREE.sub("", directory).rstrip("/\\") or directory for directory, _ in places
    }
    checkouts = sorted(
        ((folders[directory], _repository_name(url)) for directory, url in places if url),
        key=lambda checkout: (bool(_OUTER_WORKTREE.search(checkout[0])), len(checkout[0]), checkout),
    )
    main_folder: dict[str, str] = {}
    project_of: dict[str, str] = {}
    for folder, repository in checkouts:
        project_of.setdefault(folder, main_folder.setdefault(repository, folder))

    def enclosing(folder: str) -> str:
        ancestor = folder
        while ancestor and ancestor not in project_of:
            head = ancestor[:_MAX_PATH]
            ancestor = head[: max(head.rfind("/"), head.rfind("\\"), 0)]
        return project_of.get(ancestor, folder)

    return {(directory, url): enclosing(folders[directory]) for directory, url in places}


def _repository_name(url: str) -> str:
    """`owner/name`, which is the same for an SSH address, an HTTPS one and the bare name."""
    return "/".join(re.split("[/:]", url.lower().rstrip("/").removesuffix(".git"))[-2:])

"""A Session's name, folder, branch and repository."""

import re

from datasette_trace_index.adapters import Json, Projection, json_object, mapping, string

from .thread import Thread

# By rank: a person's title beats a generated one, whichever is written last.
_TITLES = {"agent-name": (1, "agentName"), "ai-title": (2, "aiTitle"), "custom-title": (3, "customTitle")}
KINDS = frozenset({*_TITLES, "worktree-state"})

_HOUSEKEEPERS = ("acompact-", "aprompt_suggestion-")
_WORKTREES = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\]")


def note(record: Json, title_rank: int, out: Projection) -> int:
    """Read a line of one of the `KINDS`, and return the rank of the Session's title."""
    kind = record["type"]
    if kind == "worktree-state":
        out.describe(project_root=string(mapping(record.get("worktreeSession")).get("originalCwd")))
    else:
        rank, member = _TITLES[kind]
        if rank >= title_rank and (name := string(record.get(member))):
            if name != out.session.description.name:
                out.describe(name=name)
            return rank
    return title_rank


def link_pull_request(thread: Thread, record: Json, out: Projection) -> None:
    """The line is written again and again. The index takes a notice that is only an address for a pull request."""
    address = string(record.get("prUrl"))
    if address is None or address in thread.pull_requests:
        return
    thread.pull_requests.add(address)
    out.add("runtime.notice", address, key=f"{thread.native_id} {address}")
    repository, is_pull, _ = address.partition("/pull/")
    if is_pull and out.session.description.repository is None:
        out.describe(repository=repository)


def locate(record: Json, out: Projection) -> bool:
    """Take the folder and branch that the Session starts in; False if this line does not tell."""
    folder = string(record.get("cwd"))
    if folder is None:
        return False
    worktree = _WORKTREES.search(folder)
    out.describe(
        working_directory=folder,
        project_root=folder[: worktree.start()] or None if worktree else None,
        git_branch=branch_of(record),
    )
    return True


def branch_of(record: Json) -> str | None:
    branch = string(record.get("gitBranch"))
    return None if branch == "HEAD" else branch  # written where there is no branch


def introduce_subagent(parent: str, agent: str, out: Projection) -> None:
    out.delegated_from(parent)
    if agent.startswith(_HOUSEKEEPERS):
        out.describe(housekeeping=True)
    if out.session.native_id == out.identity:
        for metadata in out.metadata.values():
            out.describe(name=string(json_object(metadata).get("description")))

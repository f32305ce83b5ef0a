"""The Sessions behind a commit, or a range of commits."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from ..errors import TraceIndexError
from ..index.reading.reasons import Reasons
from ..index.reading.sessions import SessionSummary
from .difference import Difference
from .git import Changed, Commit, Repository
from .makers import SLACK_MS, calls_that_made, calls_that_name
from .places import Places
from .renamed import names_of_files_like

_FILES_AT_ONCE = 200
_WEIGHT_OF_THE_COMMITTER = 5
_MOST_SEARCHES = 3  # for new files that no edit of their name explains


class Share(Struct):
    """What one Session, with its subagents, did for the commits."""

    session: SessionSummary
    lines: Counter[int] = field(default_factory=Counter)  # added, by the Item that wrote them
    removed: Counter[int] = field(default_factory=Counter)
    commit_item_ids: list[int] = []
    # Scripts, and reports of subagents with no trace, that name what the commits bring in.
    naming_item_ids: list[int] = []
    requests: list[int] = []  # the Items in which the person asked for this work

    @property
    def summary(self) -> str:
        said = {
            f"lines written: {self.lines.total():,}": self.lines,
            f"lines removed: {self.removed.total():,}": self.removed,
            "ran the commit": self.commit_item_ids,
            "a script or a subagent's report names what the commit brings in": self.naming_item_ids,
        }
        return "; ".join(words for words, evidence in said.items() if evidence).capitalize()

    @property
    def item_ids(self) -> list[int]:
        return sorted({*self.lines, *self.removed, *self.commit_item_ids, *self.naming_item_ids})


class FileShare(Struct):
    path: str
    lines: int
    attributed: int


class CommitBlame(Struct):
    repository: Path
    commits: list[Commit]
    files: list[FileShare]
    shares: list[Share]  # best first

    @property
    def lines(self) -> int:
        return sum(file.lines for file in self.files)

    @property
    def unattributed(self) -> int:
        return self.lines - sum(file.attributed for file in self.files)


def blame_commits(db: sqlite3.Connection, folder: Path, revisions: str) -> CommitBlame:
    """A range is judged by its net change, as a pull request shows it."""
    repository = Repository.holding(folder)
    commits, base = repository.commits(revisions)
    blame = CommitBlame(repository.folder, commits, [], [])
    if not commits:
        return blame
    places, shares = Places(db, repository.folder, repository), _Shares(db)
    since, new_words = base.authored_at if base else 0, set[str]()
    until, searches_left = max(commit.committed_at for commit in commits) + SLACK_MS, _MOST_SEARCHES
    for file, difference in _differences(repository, commits[0], base):
        edits = partial(places.edits, {file.path, file.old_path})
        authors, removers = difference.attribute(edits, since, until)
        if not authors and difference.is_new and searches_left:
            searches_left -= 1
            names = names_of_files_like(db, difference.new_lines)
            authors, removers = difference.attribute(partial(edits, names=names), since, until)
        for made in authors:
            shares.of(made.session_id).lines[made.item_id] += 1
        for made in removers:
            shares.of(made.session_id).removed[made.item_id] += 1
        blame.files.append(FileShare(file.path, len(difference.added), len(authors)))
        if not shares:
            new_words |= difference.new_words()
    for item_id, session_id in calls_that_made(db, commits):
        shares.of(session_id).commit_item_ids.append(item_id)
    if not shares:
        for item_id, session_id in calls_that_name(db, new_words, commits, since, places):
            shares.of(session_id).naming_item_ids.append(item_id)
    blame.shares = sorted(shares.with_requests(), key=partial(_rank, blame), reverse=True)
    return blame


class _Shares(dict[int, Share]):
    def __init__(self, db: sqlite3.Connection) -> None:
        self._reasons = Reasons(db)

    def of(self, session_id: int) -> Share:
        top = self._reasons.top_session(session_id)
        if top.session_id not in self:
            self[top.session_id] = Share(top)
        return self[top.session_id]

    def with_requests(self) -> Iterator[Share]:
        for share in self.values():
            # A request to commit says least, so it stands only for want of another.
            calls = [*share.lines, *share.removed, *share.naming_item_ids] or share.commit_item_ids
            share.requests = sorted(set(filter(None, map(self._reasons.request, calls))))
            yield share


def _differences(
    repository: Repository, newest: Commit, base: Commit | None
) -> Iterator[tuple[Changed, Difference]]:
    changed = repository.changed(base.hash if base else None, newest.hash)
    for start in range(0, len(changed), _FILES_AT_ONCE):
        files = changed[start : start + _FILES_AT_ONCE]
        blobs = repository.blobs(blob for file in files for blob in (file.old_blob, file.new_blob))
        for file in files:
            if any(blob.strip("0") and blob not in blobs for blob in (file.old_blob, file.new_blob)):
                raise TraceIndexError(
                    f"This clone lacks a version of {file.path}, and blame fetches nothing."
                )
            yield file, Difference(blobs.get(file.old_blob, b""), blobs.get(file.new_blob, b""))


def _rank(blame: CommitBlame, share: Share) -> tuple[float, ...]:
    """The Session that ran a commit chose what it is about, though it may have swept in others' lines. And it is
    as likely as not to be behind those that no edit explains."""
    lines: float = share.lines.total() + share.removed.total()
    if share.commit_item_ids and len(blame.commits) == 1:
        lines = lines * _WEIGHT_OF_THE_COMMITTER + blame.unattributed / 2
    return lines, len(share.commit_item_ids), len(share.naming_item_ids), share.session.last_active_at or 0

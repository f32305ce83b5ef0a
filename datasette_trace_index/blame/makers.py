"""What ties a Session to a commit other than its edits."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from ..index.reading.commits import commits_under_way, commits_with_subjects
from ..index.reading.edits import unseen_changes
from .git import Commit
from .places import Places

# A commit's time is cut to whole seconds.
SLACK_MS = 2000
# From a call to the commit that it makes, if it runs tests or hooks first.
_LONGEST_CALL_MS = 15 * 60_000
_HOUR_MS = 3_600_000
# How a forge names the commit that squashes a pull request.
_SQUASHED = re.compile(r"(.*) \(#(\d+)\)")
# Too long, and too much like a name or a version, to be new in two places by chance.
_JOINED = re.compile(r"\w[_./-]\w|[a-z][A-Z]")
_SHORTEST_WORD, _LONGEST_WORD = 8, 200


def calls_that_made(db: sqlite3.Connection, commits: list[Commit]) -> Iterator[tuple[int, int]]:
    """Each with its Session. A rebase changes a commit's hash, but not its subject or when it was authored."""
    with_subject: dict[str | None, list[Commit]] = defaultdict(list)
    numbers: dict[str | None, str] = {}
    for commit in commits:
        with_subject[commit.subject].append(commit)
        if squashed := _SQUASHED.fullmatch(commit.subject):
            numbers[squashed[1]] = squashed[2]
    newest = commits[0].authored_at
    under_way = commits_under_way(db, newest - _LONGEST_CALL_MS, newest + SLACK_MS)
    for call in commits_with_subjects(db, filter(None, [*with_subject, *numbers])) + under_way:
        if call.pull_request:
            is_maker = call.pull_request.rpartition("/")[2] == numbers.get(call.subject)
        else:
            is_maker = any(
                (call.hash and commit.hash.startswith(call.hash))
                or -SLACK_MS <= commit.authored_at - (call.occurred_at or 0) <= _LONGEST_CALL_MS
                for commit in with_subject[call.subject]
            )
        if is_maker:
            yield call.item_id, call.session_id


def calls_that_name(
    db: sqlite3.Connection, words: set[str], commits: list[Commit], since: int, places: Places
) -> Iterator[tuple[int, int]]:
    """Work whose edits no trace holds, done while the commits were in the making, that names words which they bring in."""
    first, last = min(each.authored_at for each in commits), max(each.authored_at for each in commits)
    # After a rebase, the commit before these can be the younger.
    start = max(since, first - 24 * _HOUR_MS) if since <= first else first - _HOUR_MS
    for work in unseen_changes(db, start, last + SLACK_MS) if words else ():
        if not words.isdisjoint(identifiers_in(work.text)) and places.is_ours(work.folder) is not False:
            yield work.item_id, work.session_id


def identifiers_in(text: str) -> set[str]:
    """A path counts whole, and so does each of its parts."""
    words = {word.strip("./-") for path in re.findall(r"[\w./-]+", text) for word in (path, *path.split("/"))}
    return {word for word in words if _SHORTEST_WORD <= len(word) <= _LONGEST_WORD and _JOINED.search(word)}

"""The library. Commands, pages and the MCP server are clients of `TraceIndex`, as a user's program is.

A method imports what only it needs, so that a short command starts quickly.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, overload

from .errors import TraceIndexError
from .index.opening import open_index
from .index.reading.filters import Filters
from .index.reading.items import get_item, session_items
from .index.reading.session_list import ListedSession, SessionList, list_sessions
from .index.reading.sessions import SessionSummary, find_session, top_session
from .index.storage.database import is_snapshot
from .index.storage.locations import default_index
from .model.objects import Item
from .model.semantic import MAX_INTEGER

if TYPE_CHECKING:
    from .blame.answers import BlamedCommits, BlamedLine
    from .blame.commits import CommitBlame
    from .blame.files import FileBlame
    from .export.destination import Format
    from .export.writing import Exported
    from .index.building.report import BuildReport
    from .index.proof.audit import Audit
    from .index.proof.checked import CheckedRecord
    from .index.proof.evidence import Evidence
    from .index.proof.restore import RestoreReport
    from .index.proof.shipped import ShippedEvidence
    from .index.publishing.selection import Omission
    from .index.reading.marks import Marks
    from .index.reading.resuming import Resumption
    from .index.reading.search import Results
    from .index.status import IndexStatus
    from .snapshot.memory import Verdict
    from .snapshot.options import ExportOptions, SnapshotOptions
    from .snapshot.report import Report
    from .snapshot.review import Reviewed
    from .snapshot.sharing import Form

StrPath = str | os.PathLike[str]
# A native id, a unique start of one or `RUNTIME/ID`; a `session_id`; or a Session that a method gave.
SessionName = str | int | SessionSummary
# The value of a member of `Filters`.
Filter = StrPath | bool | None


class TraceIndex:
    """An index or a snapshot, opened when it is first read. Use one in each thread.

    Each call sees one state of the index, whatever a build is doing. Mistakes raise `TraceIndexError`.
    """

    def __init__(self, path: StrPath | None = None) -> None:
        self.path = Path(path or os.environ.get("TRACE_INDEX_DB") or default_index()).expanduser()
        self._db: sqlite3.Connection | None = None
        self._for_visitor = False

    @classmethod
    def for_visitor(cls, path: StrPath, db: sqlite3.Connection) -> Self:
        """On a server's own connection. Nothing that a visitor types, or that a received index says,
        makes it look at this machine's files."""
        index = cls(path)
        index._db, index._for_visitor = db, True
        return index

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A read-only connection. All calls within the block see the same state of the index."""
        db = self._db = self._db or open_index(self.path)
        if db.in_transaction:
            yield db
            return
        db.execute("BEGIN")
        try:
            yield db
        finally:
            db.rollback()

    def filters(self, **typed: Filter) -> Filters:
        """`project`, `tag`, `since` and the rest, as the commands' options take them."""
        values = {name: "1" if value is True else os.fspath(value) for name, value in typed.items() if value}
        return Filters(**values, follow_links=not self._for_visitor)

    # Writing

    def build(
        self,
        *paths: StrPath,
        origin: str | None = None,
        rebuild: bool = False,
        max_text_bytes: int | None = None,
        archive: bool | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        on_wait: Callable[[str], None] | None = None,
    ) -> "BuildReport":
        """Index files and folders, and remember them. With none: the Runtimes' usual folders and all that are
        remembered. `origin` is the machine or person that they came from. What could not be read is
        in the report's `failed`.

        `on_progress` is given the bytes done and the bytes in all; `on_wait`, a message if another build is running.
        """
        from .index.building.build import BuildOptions
        from .index.building.remembering import build_and_remember

        self.close()  # a connection must not be carried into a forked worker
        options = BuildOptions(
            rebuild=rebuild,
            max_text_bytes=max_text_bytes,
            archive=archive,
            on_progress=on_progress,
            on_wait=on_wait,
        )
        return build_and_remember(self.path, _paths(paths), origin, options)

    def drop_paths(self, *paths: StrPath) -> None:
        """Stop looking at paths that a build remembered. What was indexed from them stays."""
        from .index.build_log import changing_log

        with changing_log(self.path) as log:
            log.drop(_paths(paths))

    def forget(self, *sessions: SessionName, on_wait: Callable[[str], None] | None = None) -> None:
        """Remove Sessions, with their subagents, from the index and the archive for good."""
        from .index.building.forget import forget

        session_ids = self._ids(sessions)
        self.close()  # a reader would keep their bytes in the write-ahead log
        forget(self.path, session_ids, on_wait)

    def restore(self, folder: StrPath, *sessions: SessionName, superseded: bool = False) -> "RestoreReport":
        """Write archived Sources beneath `folder`, each at its old path: those of these Sessions and their
        subagents, or else all, for which the archive alone is enough. It overwrites nothing."""
        from .index.proof.restore import restore
        from .index.storage.relatives import archived_as, with_subagents

        only = None
        if sessions:
            with self.reading() as db:
                only = archived_as(db, with_subagents(db, self._ids(sessions)))
        return restore(self.path, Path(folder).expanduser(), only, superseded)

    def resume(self, session: SessionName, *, restore: bool = False) -> "Resumption":
        """How to continue a Session; for a subagent, its parent. `restore` first puts back the files that are gone."""
        from .index.proof.restore import put_back
        from .index.reading.resuming import resumption

        with self.reading() as db:
            if is_snapshot(db):
                raise TraceIndexError(f"{self.path} is a snapshot, which holds no trace to go on from.")
            found = top_session(db, self.session(session))
            return resumption(db, found, put_back(db, self.path, found.session_id) if restore else [])

    # Marks

    def mark(
        self,
        session: SessionName,
        *,
        star: bool = False,
        tag: str | Iterable[str] = (),
        name: str | None = None,
        note: str | None = None,
        item: int | None = None,
        remove: bool = False,
    ) -> bool:
        """Star, tag, rename or note a Session or its `item`. With `remove`, take those marks off, or all if
        none is given. False if the change is kept, but a running build has yet to show it."""
        from .index.building.marking import write_marks
        from .index.reading.marks import Marks, marks_on

        given = Marks(item, star, [tag] if isinstance(tag, str) else list(tag), name, note).listed()
        with self.reading() as db:
            session_id = self.session(session).session_id
            if remove and not given:
                given = marks_on(db, session_id, item).listed()
            return not given or write_marks(db, self.path, session_id, item, given, remove)

    def marks(self, session: SessionName) -> "list[Marks]":
        """Those on the Session itself, and then those on each of its Items that has any."""
        from .index.reading.marks import marks_of

        with self.reading() as db:
            return marks_of(db, self.session(session).session_id)

    # Sessions and Items

    def sessions(
        self,
        *,
        sort: str = "recent",
        reverse: bool = False,
        housekeeping: bool = False,
        limit: int | None = None,
        offset: int = 0,
        **filters: Filter,
    ) -> list[ListedSession]:
        """Each followed by its subagents and forks, which `limit` and `offset` do not count."""
        return self.session_list(
            self.filters(**filters),
            sort=sort,
            reverse=reverse,
            housekeeping=housekeeping,
            limit=limit,
            offset=offset,
        ).listed

    def session_list(self, filters: Filters, **options: Any) -> SessionList:
        """As `sessions`, in trees, and with the totals of all that the filters select."""
        with self.reading() as db:
            return list_sessions(db, filters, **options)

    def session(self, name: SessionName, runtime: str | None = None) -> SessionSummary:
        if isinstance(name, SessionSummary):
            return name
        with self.reading() as db:
            return find_session(db, name, runtime)

    def _ids(self, sessions: Iterable[SessionName]) -> list[int]:
        return [self.session(name).session_id for name in sessions]

    def items(self, session: SessionName, start: int = 0, stop: int = MAX_INTEGER) -> list[Item]:
        """A Session's Items at `start <= position < stop`, in order."""
        with self.reading() as db:
            return list(session_items(db, self.session(session).session_id, start, stop))

    def item(self, item_id: int, *, whole: bool = False) -> Item:
        """With `whole`, it is read again from its Records, so that nothing in it is cut at the text bound."""
        with self.reading() as db:
            item = get_item(db, item_id)
            if not whole:
                return item
            from .index.proof.whole_item import whole_item

            with self.evidence() as evidence:
                return whole_item(evidence, item)

    def search(
        self,
        text: str,
        *,
        role: str | None = None,
        session: SessionName | None = None,
        exclude_session: SessionName | None = None,
        substring: bool = False,
        exact: bool = False,
        limit: int | None = 20,
        offset: int = 0,
        time_limit: float | None = None,
        **filters: Filter,
    ) -> "Results":
        """The Items that hold every word or else, unless `exact`, the Sessions that fit best.

        The hits come best first, with their `total` and `notes` on how they were found.
        """
        from .index.reading.search import Scope, search

        with self.reading() as db:
            only, excluded = (
                self.session(name).session_id if name else None for name in (session, exclude_session)
            )
            scope = Scope(self.filters(**filters), role, only, excluded)
            return search(
                db,
                text,
                scope,
                substring=substring,
                exact=exact,
                limit=limit,
                offset=offset,
                time_limit=time_limit,
            )

    def related(self, session: SessionName) -> "list[SessionSummary]":
        """A few other Sessions about the same thing, the closest first."""
        from .index.reading.related import related_sessions

        with self.reading() as db:
            return related_sessions(db, self.session(session))

    def query(self, name_or_sql: str, /, **parameters: object) -> list[dict[str, Any]]:
        """Every row of a canned query, or of read-only SQL with `:name` parameters."""
        from .queries.running import run, statement

        # On a connection of its own, as one that has run somebody's SQL can only read the relations.
        with (
            closing(open_index(self.path)) as db,
            run(db, statement(name_or_sql), parameters) as (columns, rows),
        ):
            return [dict(zip(columns, row, strict=True)) for row in rows]

    # Publishing

    def snapshot(
        self,
        folder: StrPath,
        *,
        update: bool = False,
        dry_run: bool = False,
        **options: "Unpack[SnapshotOptions]",
    ) -> "Report":
        """Write a redacted copy to a new folder. The options are the command's: `all=True`, `sessions=[...]`."""
        from .snapshot.writing import Snapshot

        with self.reading() as db:
            snapshot = Snapshot(db, self.path, Path(folder), options, self.filters, update=update)
            return snapshot.dry_run() if dry_run else snapshot.write()

    def review_snapshot(
        self, folder: StrPath, *, update: bool = False, **options: "Unpack[SnapshotOptions]"
    ) -> "list[Reviewed]":
        """Each value that `snapshot` would replace, or doubt and leave in, with its context."""
        from .snapshot.writing import Snapshot

        with self.reading() as db:
            return Snapshot(db, self.path, Path(folder), options, self.filters, update=update).review()

    def export(
        self,
        destination: StrPath,
        *,
        format: "Format | None" = None,
        unredacted: bool = False,
        dry_run: bool = False,
        **options: "Unpack[ExportOptions]",
    ) -> "Exported":
        """Write Parquet or ATIF to a folder or to `s3://`, or bring that up to date. The options are the command's."""
        from .export.writing import Export

        export = Export(self.path.resolve(), destination, format, options, unredacted=unredacted)
        with self.reading() as db:
            return export.write(db, self.path, self.filters, dry_run=dry_run)

    def review_export(
        self,
        destination: StrPath,
        *,
        format: "Format | None" = None,
        unredacted: bool = False,
        **options: "Unpack[ExportOptions]",
    ) -> "list[Reviewed]":
        """Each value that `export` would replace, or doubt and leave in, with its context."""
        from .export.writing import Export

        export = Export(self.path.resolve(), destination, format, options, unredacted=unredacted)
        with self.reading() as db:
            return export.review(db, self.path, self.filters)

    @staticmethod
    def export_archives(
        archives: StrPath,
        destination: StrPath,
        *,
        spark: Any = "local[*]",
        format: "Format | None" = None,
        unredacted: bool = False,
        **options: "Unpack[ExportOptions]",
    ) -> "Exported":
        """As `export`, of a folder or bucket of archives, with no index. `spark` is a master or a SparkContext."""
        from .export.extras import require
        from .export.places import place_at
        from .export.shares import Shares
        from .export.writing import Export

        require("pyspark", "spark", "--archives")
        from .export.spark import run_on_spark

        place = place_at(archives)
        shares = Shares(place, Export(place.address, destination, format, options, unredacted=unredacted))
        return shares.commit(run_on_spark(shares, spark))

    def share(
        self,
        session: SessionName,
        form: "Form" = "html",
        *,
        loops: Iterable[int] = (),
        omit: "Iterable[Omission]" = (),
    ) -> str:
        """One Session as a redacted file. `loops` count from 1; `omit=["steps"]` leaves requests and answers."""
        from .index.publishing.selection import one_session
        from .snapshot.sharing import write_file

        with self.reading() as db:
            return write_file(
                db, self.path, one_session(db, self.session(session).session_id, loops, omit), form
            )

    def review_share(
        self, session: SessionName, *, loops: Iterable[int] = (), omit: "Iterable[Omission]" = ()
    ) -> "list[Reviewed]":
        """Each value that `share` would replace, or doubt and leave in, with its context."""
        from .index.publishing.selection import one_session
        from .snapshot.sharing import review_file

        with self.reading() as db:
            return review_file(db, self.path, one_session(db, self.session(session).session_id, loops, omit))

    def decide(self, value: str, verdict: "Verdict") -> None:
        """Keep or remove a value in all that this user redacts from now on, or undo that."""
        from .snapshot.memory import decide

        decide(value.encode(errors="replace"), verdict)

    def redact(self, texts: Sequence[str], sessions: Iterable[SessionName] = ()) -> list[str]:
        """Texts or Markdown, without the secrets that they or the Sessions that they quote give away."""
        from .snapshot.sharing import redact_texts

        with self.reading() as db:
            return redact_texts(db, texts, self._ids(sessions))

    @contextmanager
    def redacted(self, sessions: Iterable[SessionName]) -> "Iterator[TraceIndex]":
        """A redacted copy of the Sessions to read from, under the same ids. It has no file, so no `query`."""
        from .index.publishing.selection import Selection
        from .snapshot.sharing import checked_copy

        with self.reading() as db, checked_copy(db, self.path, Selection(self._ids(sessions))) as copy:
            yield TraceIndex.for_visitor(self.path, copy.db)

    # Blame

    @overload
    def blame(self, file: StrPath, *, repo: StrPath = ".") -> "list[BlamedLine]": ...

    @overload
    def blame(self, *, commit: str, repo: StrPath = ".") -> "BlamedCommits": ...

    def blame(
        self, file: StrPath | None = None, *, commit: str | None = None, repo: StrPath = "."
    ) -> "list[BlamedLine] | BlamedCommits":
        """The edit behind each line of `FILE[:LINE[-LINE]]`, or the Sessions behind a commit or a range.

        A relative file is looked for in `repo`.
        """
        from .blame.answers import blamed_commits, blamed_lines
        from .blame.files import split_lines_off

        if commit is not None and file is None:
            return blamed_commits(self.blame_commits(commit, repo))
        if commit is not None or file is None:
            raise TraceIndexError("Give either a file or a commit to blame.")
        path, first, last = split_lines_off(os.fspath(file), Path(repo))
        return blamed_lines(self.blame_file(path), first, last)

    def blame_file(self, path: StrPath) -> "FileBlame":
        """As `blame`, with the file's lines, and all that is known of each edit."""
        from .blame.access import allowed_file
        from .blame.files import blame_file

        with self.reading() as db:
            if self._for_visitor:
                path = allowed_file(db, self.path, os.fspath(path))
            return blame_file(db, Path(path))

    def blame_commits(self, commit: str, repo: StrPath = ".") -> "CommitBlame":
        """As `blame`, with the commits, their files and each Session's requests."""
        from .blame.access import allowed_repository
        from .blame.commits import blame_commits

        with self.reading() as db:
            if self._for_visitor:
                repo = allowed_repository(db, self.path, os.fspath(repo))
            return blame_commits(db, Path(repo), commit)

    def blame_account(self, commit: str, repo: StrPath = ".") -> str:
        """A short, redacted account of the work behind a commit or a range, in Markdown."""
        from .blame.account import NO_SESSION, account

        with self.reading() as db:
            found = self.blame_commits(commit, repo)
            if not found.shares:
                return NO_SESSION
            with self.redacted(share.session for share in found.shares) as copy, copy.reading() as redacted:
                return account(found, db, redacted)

    # Evidence

    @contextmanager
    def evidence(self) -> "Iterator[Evidence | ShippedEvidence]":
        """What Records are checked against: the traces and the archive, or else the bytes that a snapshot ships.

        Forged Records could name any file, so a visitor is shown traces only by an index that this user built.
        """
        from .index.proof.evidence import Evidence
        from .index.proof.shipped import ShippedEvidence

        with self.reading() as db:
            if self.opens_traces:
                with Evidence(db, self.path, for_owner=not self._for_visitor) as evidence:
                    yield evidence
            else:
                yield ShippedEvidence(db)

    @property
    def opens_traces(self) -> bool:
        from .index.storage.trust import is_own_index

        with self.reading() as db:
            return is_own_index(db, self.path) if self._for_visitor else not is_snapshot(db)

    def record(self, record_id: int) -> "CheckedRecord":
        """A Record, checked against its bytes just now, with those bytes if they are to be had."""
        from .index.proof.checked import check_record

        with self.evidence() as evidence:
            return check_record(evidence, record_id)

    def verify(self, sources: Iterable[StrPath] = ()) -> "Audit":
        """Check every Record and invariant, and a snapshot's manifest. `sources` is where the traces are now."""
        from .index.proof.audit import audit

        result = audit(self.path, _paths(sources))
        if result.is_snapshot:
            from .snapshot.manifest import check_manifest

            result.problems += check_manifest(self.path.resolve().parent)
        return result

    def status(self) -> "IndexStatus":
        """What is indexed, missing, skipped and not understood."""
        from .index.status import read_status

        with self.reading() as db:
            return read_status(db, self.path)


def _paths(paths: Iterable[StrPath]) -> list[Path]:
    return [Path(path).expanduser() for path in paths]

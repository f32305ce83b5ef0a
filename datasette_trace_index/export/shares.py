"""Sharing out an export of many archives, so that nothing is counted twice.

Each archive is first built alone, to learn which of its Sources could bear on those of another. Such Sources then
go to one task. Each task builds its share and exports it, and so the build's own rules do all the counting.
The first build is also searched for what must be redacted, and every task replaces what any search found.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec.structs import replace

from ..errors import NotFound, TraceIndexError
from ..index.building.apart import Received, build_apart, ties_by_name
from ..index.opening import open_index
from ..index.proof.evidence import Evidence
from ..index.publishing.draft import open_draft
from ..index.reading.filters import Filters
from ..index.settle.projects import Workplace, last_used
from ..index.settle.ties import least_connected
from ..snapshot.first_pass import Search
from ..snapshot.options import BadOptions
from ..snapshot.parallel import Runner
from ..snapshot.redaction.findings import Finding
from .places import Place
from .writing import Export, Exported

# Sources of one archive that are tied together: the archive's number, and the least of their names.
Group = tuple[int, str]

_ARCHIVE, _INDEX, _LOG = ".archive", ".db", "-wal"


class Survey(NamedTuple):
    """Of one archive."""

    names: dict[Group, list[str]]
    ties: list[tuple[int, Group]]
    workplaces: list[tuple[Workplace, int]]
    findings: list[Finding]
    problem: str | None = None


class Written(NamedTuple):
    files: dict[str, str]
    sessions: int
    items: int


class Shares:
    """It is copied to each worker, with the owner's options and decisions."""

    def __init__(self, place: Place, export: Export) -> None:
        if any(map(export.plan.options.get, ("sessions", "origin"))):
            raise BadOptions("--session and --origin need an index, not --archives.")
        export.plan.check()
        self._place, self._export = place, export
        # Until `prepare`, it knows nothing of earlier runs.
        self._search = Search(search.policy) if (search := export.search()) else None
        self._workplaces: list[Workplace] = []
        files = place.files()
        mains = {name for name in files if name.endswith((_ARCHIVE, _INDEX))}
        # Each with the files that are read with it.
        self.archives = [
            [name + ending for ending in ("", _LOG, _ARCHIVE, _ARCHIVE + _LOG) if name + ending in files]
            for name in sorted(mains)
            if not (name.endswith(_ARCHIVE) and name.removesuffix(_ARCHIVE) in mains)
        ]
        if not self.archives:
            raise NotFound(f"There is no *{_ARCHIVE} or *{_INDEX} file in {place.address}.")

    def survey(self, number: int) -> Survey:
        with TemporaryDirectory() as scratch:
            index = Path(scratch, "index.db")
            try:
                build_apart(index, [self._fetch(number, None, Path(scratch))])
            except TraceIndexError as error:
                return Survey({}, [], [], [], str(error))
            with closing(open_index(index)) as db:
                db.execute("BEGIN")
                ties, workplaces, findings = ties_by_name(db), last_used(db), self._findings(db, index)
        holders = defaultdict(list)
        for name, its_ties in ties.items():
            for tie in its_ties:
                holders[tie].append(name)
        least, names = least_connected(holders.values()), defaultdict(list)
        for name, first in least.items():
            names[number, first].append(name)
        groups = [(tie, (number, least[held[0]])) for tie, held in holders.items()]
        return Survey(names, groups, workplaces, findings)

    def _findings(self, db: sqlite3.Connection, index: Path) -> list[Finding]:
        """In every Session, as what is selected can depend on other archives."""
        if not (search := deepcopy(self._search)):
            return []
        selection = self._export.plan.selection(db, Filters, missing_ok=True)
        selection = replace(selection, session_ids=Filters().session_ids(db))
        with Evidence(db, index) as evidence, open_draft(db, evidence, selection) as draft:
            search.read_draft(draft, Runner())
        return [each for each in search.found() if each.kind != "literal"]  # those are in the options

    def prepare(self, workplaces: Iterable[tuple[Workplace, int]], findings: Sequence[Finding]) -> None:
        """Between the surveys and the writing, so that a project has one key, and a secret one placeholder."""
        latest_first = sorted(workplaces, key=lambda each: (-each[1], ascii(each)))
        self._workplaces = list(dict.fromkeys(place for place, _ in latest_first))
        if self._search:
            self._search = self._export.plan.search_knowing(findings)
        self._export.destination.begin()

    def write(self, share: Iterable[tuple[int, list[str]]]) -> Written:
        """`share` has the names of Sources, by their archive's number."""
        wanted = defaultdict[int, set[str]](set)
        for number, names in share:
            wanted[number].update(names)
        export = self._export
        with TemporaryDirectory() as scratch:
            index = Path(scratch, "index.db")
            received = [self._fetch(number, wanted[number], Path(scratch)) for number in sorted(wanted)]
            build_apart(index, received, self._workplaces)
            with closing(open_index(index)) as db:
                db.execute("BEGIN")
                selection = export.plan.selection(db, Filters, missing_ok=True)
                with export.copy(db, index, selection, deepcopy(self._search), Runner()) as copy:
                    return Written(export.offer(db, copy.db), len(copy.report.sessions), copy.report.items)

    def commit(self, written: Sequence[Written]) -> Exported:
        export = self._export
        done = export.described(sum(each.sessions for each in written), sum(each.items for each in written))
        if not (done.sessions or export.plan.selects_as_before):
            raise NotFound("No Session matches, so nothing was written.")
        files = {name: digest for each in written for name, digest in each.files.items()}
        return export.commit(files, done, self._search.redactor() if self._search else None)

    def _fetch(self, number: int, wanted: Collection[str] | None, scratch: Path) -> Received:
        files = [self._place.local(name, scratch / str(number)) for name in self.archives[number]]
        return Received(files[0], self.archives[number][0], wanted)


def refuse_problems(problems: Sequence[str]) -> None:
    """To go on would take that archive's Sessions out of the export."""
    if problems:
        raise TraceIndexError("\n".join([*problems, "Nothing was exported."]))

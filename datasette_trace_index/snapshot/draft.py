"""The snapshot's database: a first pass finds what must go, and a second writes the rest.

The draft is a temporary database that SQLite deletes, whatever ends the process. Only its live rows
are copied to the file that is published.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from typing import NamedTuple

from ..index.proof.evidence import Evidence
from ..index.storage.database import create_schema
from ..index.storage.listings import list_items
from ..index.storage.sql import IDS, column, get_meta, id_list, scalar, set_meta
from ..model.text import DEFAULT_MAX_TEXT_BYTES
from . import jobs
from .batches import Runner
from .labels import redact_labels, search_labels
from .originals import Originals
from .redaction.detection import scanner
from .redaction.findings import Findings, Policy, find
from .redaction.redactor import Redactor, Tally
from .report import Ledger, Listed, Report
from .selection import Selection
from .skeleton import copy_skeleton

_WITHHOLD = """
    DELETE FROM candidates WHERE record_id IN (
        SELECT j.value FROM _items i, json_each(coalesce(merged_record_ids, record_ids, '[' || i.record_id || ']')) j
        WHERE item_id IN {})"""


class Draft(NamedTuple):
    db: sqlite3.Connection
    redactor: Redactor
    report: Report


@contextmanager
def drafted(
    index: sqlite3.Connection,
    evidence: Evidence | None,
    selection: Selection,
    policy: Policy,
    runner: Runner,
    other_texts: Iterable[str] = (),
) -> Iterator[Draft]:
    """The caller holds a transaction on `index`. `other_texts` go out too, and are searched with the rest."""
    with closing(sqlite3.connect("", isolation_level=None)) as db:
        create_schema(db, journal_mode="OFF")
        db.executescript("PRAGMA cache_size = -32768; PRAGMA secure_delete = OFF")
        # The scanner's rules compile meanwhile, and once: workers start only after this.
        with ThreadPoolExecutor(1) as thread:
            compiling = thread.submit(scanner)
            report = Report(inherited_left_out=copy_skeleton(index, db, selection))
            writer = _Writer(Originals(index, db, evidence), runner)
            report.texts_left_out = writer.originals.recover_wholes()
            compiling.result()
        redactor = Redactor(writer.search(policy, other_texts))
        writer.write_texts(redactor)
        writer.write_calls(redactor)
        writer.write_records(redactor, selection.with_evidence)
        redact_labels(db, redactor, policy.keep_paths)
        writer.ledger.add(redactor.take_tally())
        set_meta(db, "snapshot", True)
        set_meta(db, "max_text_bytes", writer.max_text_bytes)
        set_meta(db, "prices", get_meta(index, "prices"))
        list_items(db)
        db.execute("COMMIT")
        report.replacements = writer.ledger.replacements()
        yield Draft(db, redactor, _counted(db, report))


class _Writer:
    def __init__(self, originals: Originals, runner: Runner) -> None:
        self.originals, self.db, self.runner = originals, originals.draft, runner
        self.max_text_bytes: int = get_meta(originals.index, "max_text_bytes") or DEFAULT_MAX_TEXT_BYTES
        self.ledger = Ledger()

    def search(self, policy: Policy, other_texts: Iterable[str]) -> Findings:
        findings, originals, run = Findings(policy), self.originals, self.runner.map
        search_labels(self.db, findings)
        for found in chain(
            run(partial(jobs.search_texts, policy), originals.texts()),
            run(partial(jobs.search_calls, policy), originals.calls()),
            (find(text.encode(), homes=not policy.keep_paths) for text in other_texts),
        ):
            findings.add(found)
        for found, holders in run(partial(jobs.search_records, policy), originals.records()):
            findings.add(found)
            self.db.execute(f"DELETE FROM candidates WHERE record_id IN {IDS}", (id_list(holders),))
        return findings

    def write_texts(self, redactor: Redactor) -> None:
        db = self.db
        # Texts that differed only in a secret are now one Blob. No digest is published.
        db.execute("CREATE TEMP TABLE digests (digest BLOB PRIMARY KEY, blob_id INTEGER) WITHOUT ROWID")
        job = partial(jobs.redact_texts, redactor, self.max_text_bytes)
        for blob_id, (digest, *blob), tally in chain.from_iterable(
            self.runner.map(job, self.originals.texts())
        ):
            if tally:
                self._note(column(db, "SELECT item_id FROM _items WHERE blob_id = ?", blob_id), tally)
            if db.execute("INSERT OR IGNORE INTO digests VALUES (?, ?)", (digest, blob_id)).rowcount:
                db.execute(
                    "INSERT INTO _blobs (blob_id, is_cut, full_bytes, estimated_tokens, text)"
                    " VALUES (?, ?, ?, ?, CAST(? AS TEXT))",
                    (blob_id, *blob),
                )
            else:
                same = "(SELECT blob_id FROM digests WHERE digest = ?)"
                db.execute(f"UPDATE _items SET blob_id = {same} WHERE blob_id = ?", (digest, blob_id))

    def write_calls(self, redactor: Redactor) -> None:
        job = partial(jobs.redact_calls, redactor, self.max_text_bytes)
        for results in self.runner.map(job, self.originals.calls()):
            self.db.executemany(
                "UPDATE _items SET value = CAST(?2 AS TEXT) WHERE item_id = ?1",
                [each[:2] for each in results],
            )
            for item_id, _, is_changed, tally in results:
                if is_changed:
                    self._note([item_id], tally)

    def write_records(self, redactor: Redactor, with_evidence: bool) -> None:
        """A Record that cannot be read cannot be shown to hold no secret, so its fingerprint stays out."""
        # `verify --source` finds a trace by its identity, and cannot once that is redacted.
        sources = self.db.execute("SELECT source_id, identity FROM _sources WHERE identity IS NOT NULL")
        lost = [source_id for source_id, identity in sources if redactor.hits(identity.encode())]
        self.db.execute(
            f"DELETE FROM candidates WHERE record_id IN (SELECT record_id FROM _records WHERE source_id IN {IDS})",
            (id_list(lost),),
        )
        job = partial(jobs.clear_records, redactor, with_evidence)
        for cleared in self.runner.map(job, self.originals.candidates()):
            self.db.executemany(
                "UPDATE _records SET fingerprint = ?2 WHERE record_id = ?1", [each[:2] for each in cleared]
            )
            self.db.executemany(
                "INSERT INTO _evidence VALUES (?, ?)",
                [(record_id, raw) for record_id, _, raw in cleared if raw],
            )

    def _note(self, item_ids: list[int], tally: Tally) -> None:
        self.ledger.add(tally, item_ids[0])
        self.db.executemany(
            "INSERT OR IGNORE INTO _redacted VALUES (?)", [(item_id,) for item_id in item_ids]
        )
        if any(finding.kind not in ("user", "binary") for finding, _ in tally):
            self.db.execute(_WITHHOLD.format(IDS), (id_list(item_ids),))


def _counted(db: sqlite3.Connection, report: Report) -> Report:
    rows = db.execute("SELECT runtime, native_id, name, items FROM _sessions ORDER BY created_at, session_id")
    report.sessions = [Listed(*row) for row in rows]
    report.items = sum(session.items for session in report.sessions)
    report.redacted_items = scalar(db, "SELECT count(*) FROM _redacted")
    report.records, report.withheld = db.execute(
        "SELECT count(*), count(*) - count(fingerprint) FROM _records"
    ).fetchone()
    report.evidence = scalar(db, "SELECT count(*) FROM _evidence")
    return report

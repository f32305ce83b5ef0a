"""Filling a draft: a first pass finds what must go, and a second writes the rest."""

import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ..index.proof.evidence import Evidence
from ..index.publishing.draft import Draft, open_draft
from ..index.publishing.labels import drop_titles, redact_origins, shorten_locators
from ..index.publishing.selection import Selection
from . import workers
from .first_pass import Search
from .ledger import Entry, Ledger
from .parallel import Runner
from .redaction.detection import scanner
from .redaction.findings import Policy
from .redaction.redactor import Redactor
from .redaction.setting import RECORD
from .report import Report, report_of


class Redacted(NamedTuple):
    db: sqlite3.Connection
    redactor: Redactor
    entries: list[Entry]
    report: Report


@contextmanager
def redacted_copy(
    index: sqlite3.Connection,
    evidence: Evidence | None,
    selection: Selection,
    search: Search,
    runner: Runner,
    other_texts: Sequence[str] = (),
) -> Iterator[Redacted]:
    """The caller holds a transaction on `index`. `other_texts` go out too, and are searched with the rest."""
    with ExitStack() as stack:
        # The scanner's rules compile meanwhile, and once: workers start only after this.
        with ThreadPoolExecutor(1) as thread:
            compiling = thread.submit(scanner)
            draft = stack.enter_context(open_draft(index, evidence, selection))
            compiling.result()
        search.read_draft(draft, runner)
        search.read_texts(other_texts)
        redactor, ledger = search.redactor(), Ledger()
        _write_items(draft, redactor, search.to_detect, runner, ledger)
        _write_records(draft, redactor, runner, search.short_secrets())
        if not search.policy.keep_paths:
            shorten_locators(draft.db)
        drop_titles(draft.db, lambda title: redactor.known_secrets.ends_in_a_secret(title.encode()))
        redact_origins(draft.db, partial(_redacted_origin, redactor), selection.stated_origin)
        contents = draft.finish(redactor.label)
        for text in other_texts:
            redactor.label(text)
        ledger.note(redactor.take_marks())
        entries = ledger.entries()
        yield Redacted(draft.db, redactor, entries, report_of(contents, entries, search.policy))


@contextmanager
def unredacted_copy(
    index: sqlite3.Connection, selection: Selection
) -> Iterator[tuple[sqlite3.Connection, Report]]:
    with open_draft(index, None, selection) as draft:
        draft.put_unredacted(index)
        contents = replace(draft.finish(str), texts_left_out=0)
        yield draft.db, report_of(contents, [], Policy())


def _redacted_origin(redactor: Redactor, origin: str) -> str:
    """It is there to name somebody, so being a user's name or address is no reason to replace it."""
    is_listed = any(hit.finding.kind in ("literal", "secret") for hit in redactor.known.hits(origin.encode()))
    return redactor.label(origin) if is_listed else origin


def _write_items(
    draft: Draft, redactor: Redactor, to_detect: set[int], runner: Runner, ledger: Ledger
) -> None:
    def note(changes: workers.Changes) -> None:
        ledger.merge(changes.ledger)
        draft.mark_redacted(changes.redacted)
        draft.withhold_witnesses(changes.with_secrets)

    bound = draft.max_text_bytes
    texts = (
        replace(text, detect=text.item_ids[0] in to_detect)
        for text in draft.originals.texts()
        if text.item_ids
    )
    redact_texts = partial(workers.redact_texts, redactor, bound, draft.selection.is_for_reading)
    for blobs, changes in runner.map(redact_texts, texts):
        for blob in blobs:
            draft.put_text(*blob)
        note(changes)
    calls = (
        replace(call, detect=call.item_id in to_detect) for call in draft.originals.calls() if call.goes_out
    )
    for values, changes in runner.map(partial(workers.redact_calls, redactor, bound), calls):
        for value in values:
            draft.put_call(*value)
        note(changes)


def _write_records(
    draft: Draft, redactor: Redactor, runner: Runner, short_secrets: dict[int, set[bytes]]
) -> None:
    """A Record that cannot be read cannot be shown to hold no secret, so its fingerprint stays out."""
    draft.withhold_sources(lambda identity: bool(redactor.hits(identity.encode(), RECORD)))
    clear = partial(workers.clear_records, redactor, short_secrets, draft.selection.with_evidence)
    for cleared in runner.map(clear, draft.originals.candidates()):
        draft.put_records(cleared)

"""Filling a draft: a first pass finds what must go, and a second writes the rest."""

import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..index.proof.evidence import Evidence
from ..index.publishing.draft import Draft, open_draft
from ..index.publishing.labels import drop_titles, home_folders, labels, shorten_locators
from ..index.publishing.selection import Selection
from . import workers
from .parallel import Runner
from .redaction.detection import scanner
from .redaction.findings import Finding, Findings, Policy, find
from .redaction.literals import unmatched_literals
from .redaction.redactor import Redactor, Tally
from .report import Ledger, Report


class Redacted(NamedTuple):
    db: sqlite3.Connection
    redactor: Redactor
    report: Report


@contextmanager
def redacted_copy(
    index: sqlite3.Connection,
    evidence: Evidence | None,
    selection: Selection,
    policy: Policy,
    runner: Runner,
    other_texts: Iterable[str] = (),
) -> Iterator[Redacted]:
    """The caller holds a transaction on `index`. `other_texts` go out too, and are searched with the rest."""
    with ExitStack() as stack:
        # The scanner's rules compile meanwhile, and once: workers start only after this.
        with ThreadPoolExecutor(1) as thread:
            compiling = thread.submit(scanner)
            draft = stack.enter_context(open_draft(index, evidence, selection))
            compiling.result()
        other_texts = list(other_texts)
        findings, short_secrets = _search(draft, policy, runner, other_texts)
        redactor, ledger = Redactor(findings), Ledger()
        _write_items(draft, redactor, runner, ledger)
        _write_records(draft, redactor, runner, short_secrets)
        if not policy.keep_paths:
            shorten_locators(draft.db)
        drop_titles(draft.db, lambda title: redactor.known_secrets.ends_in_a_secret(title.encode()))
        contents = draft.finish(redactor.label)
        for text in other_texts:
            redactor.label(text)
        ledger.add(redactor.take_tally())
        unmatched = unmatched_literals(policy, ledger.findings())
        yield Redacted(draft.db, redactor, Report.of(contents, ledger.replacements(), unmatched))


def _search(
    draft: Draft, policy: Policy, runner: Runner, other_texts: list[str]
) -> tuple[Findings, frozenset[bytes]]:
    """Also the secrets that are too short or common to be replaced everywhere, as they are and as JSON."""
    findings, originals, homes = Findings(policy), draft.originals, not policy.keep_paths
    for text in labels(draft.db):
        findings.add(find(text.encode(), homes=homes))
    if homes:
        _add_homes(findings, home_folders(draft.db))
    secrets: set[bytes] = set()
    for found in chain(
        runner.map(partial(workers.search_texts, policy), originals.texts()),
        runner.map(partial(workers.search_calls, policy), originals.calls()),
        (find(text.encode(), homes=homes) for text in other_texts),
    ):
        findings.add(found)
        secrets.update(
            each.value for each in found if each.kind == "secret" and not findings.is_allowed(each)
        )
    for found, holders in runner.map(partial(workers.search_records, policy), originals.records()):
        findings.add(found)
        draft.withhold(holders)
    short = [each for each in secrets if each.lower() not in findings.found]
    return findings, frozenset(short) | {
        msgspec.json.encode(each.decode(errors="replace"))[1:-1] for each in short
    }


def _add_homes(findings: Findings, homes: set[str]) -> None:
    """A home folder can be where no rule expects one."""
    own = Path.home()
    if str(own) in homes and len(own.parts) > 2:
        findings.add([Finding("user", "home path", own.name.encode(errors="replace"))])
    for home in sorted(each.encode(errors="replace") for each in homes | {str(own)}):
        if home.startswith(b"/") and home.count(b"/") > 1 and not find(home + b"/", homes=True):
            findings.homes.append(home)


def _write_items(draft: Draft, redactor: Redactor, runner: Runner, ledger: Ledger) -> None:
    def note(item_ids: list[int], tally: Tally) -> None:
        if tally:
            ledger.add(tally, item_ids[0])
            draft.mark_redacted(item_ids)
        if any(finding.kind not in ("user", "binary") for finding, _ in tally):
            draft.withhold_witnesses(item_ids)

    texts = (text for text in draft.originals.texts() if text.item_ids)
    for results in runner.map(partial(workers.redact_texts, redactor, draft.max_text_bytes), texts):
        for item_ids, blob_id, blob, tally in results:
            draft.put_text(item_ids, blob_id, blob)
            note(item_ids, tally)
    calls = (call for call in draft.originals.calls() if call.goes_out)
    for values in runner.map(partial(workers.redact_calls, redactor, draft.max_text_bytes), calls):
        for item_id, value, edits, tally in values:
            draft.put_call(item_id, value, edits)
            note([item_id], tally)


def _write_records(draft: Draft, redactor: Redactor, runner: Runner, short_secrets: frozenset[bytes]) -> None:
    """A Record that cannot be read cannot be shown to hold no secret, so its fingerprint stays out."""
    draft.withhold_sources(lambda identity: bool(redactor.hits(identity.encode())))
    clear = partial(workers.clear_records, redactor, short_secrets, draft.selection.with_evidence)
    for cleared in runner.map(clear, draft.originals.candidates()):
        draft.put_records(cleared)

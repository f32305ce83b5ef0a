"""What a snapshot holds and what was replaced in it. For its owner: it never goes into the folder."""

from msgspec import Struct, structs

from ..index.publishing.draft import Contents
from ..model.text import counted
from .ledger import Entry
from .redaction.findings import Finding, Policy
from .redaction.literals import unmatched_literals


class Replacement(Struct):
    placeholder: str
    kind: str
    rule: str
    value: str  # of a secret, only its first characters
    count: int
    item_id: int | None  # the first Item that held it, in the private index too


class Report(Contents):
    replacements: list[Replacement]
    doubtful: int  # values that were left in, and that no review has decided
    unmatched: list[str]  # lines of --redact
    notes: list[str]


def report_of(contents: Contents, entries: list[Entry], policy: Policy) -> Report:
    replacements = [
        Replacement(
            each.placeholder.decode(),
            each.finding.kind,
            each.finding.rule,
            hint_at(each.finding),
            each.count,
            each.places[0].item_id,
        )
        for each in entries
        if each.placeholder
    ]
    replacements.sort(key=lambda each: (each.kind, len(each.placeholder), each.placeholder))
    return Report(
        **structs.asdict(contents),
        replacements=replacements,
        doubtful=len(entries) - len(replacements),
        unmatched=unmatched_literals(policy, (each.finding for each in entries)),
        notes=[],
    )


def hint_at(finding: Finding) -> str:
    """Enough for its owner to know it by. Terminals are logged, and agents' traces record them."""
    value = finding.value.decode(errors="replace")
    if finding.kind in ("secret", "literal"):
        return f"{value[: min(len(value) // 4, 6)]}… ({counted(len(value), 'character')})"
    # What looks like an address may be a password before a host's name.
    return value[:3] + "…" + value[value.find("@") :] if finding.kind == "email" else value

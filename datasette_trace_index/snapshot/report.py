"""What a snapshot holds and what was replaced in it. For its owner: it never goes into the folder."""

from msgspec import Struct, structs

from ..index.publishing.draft import Contents
from .redaction.findings import Finding
from .redaction.redactor import Tally


class Replacement(Struct):
    placeholder: str
    kind: str
    rule: str
    value: str  # of a secret, only its first characters
    count: int
    item_id: int | None  # the first Item that held it, in the private index too


class Report(Contents):
    replacements: list[Replacement]
    unmatched: list[str]  # lines of --redact

    @classmethod
    def of(cls, contents: Contents, replacements: list[Replacement], unmatched: list[str]) -> "Report":
        return cls(**structs.asdict(contents), replacements=replacements, unmatched=unmatched)


class Ledger:
    def __init__(self) -> None:
        self._entries: dict[tuple[Finding, bytes], Replacement] = {}

    def add(self, tally: Tally, item_id: int | None = None) -> None:
        for key, count in tally.items():
            if key not in self._entries:
                finding, placeholder = key
                self._entries[key] = Replacement(
                    placeholder.decode(), finding.kind, finding.rule, hint_at(finding), 0, item_id
                )
            self._entries[key].count += count

    def findings(self) -> list[Finding]:
        return [finding for finding, _ in self._entries]

    def replacements(self) -> list[Replacement]:
        return sorted(
            self._entries.values(), key=lambda each: (each.kind, len(each.placeholder), each.placeholder)
        )


def hint_at(finding: Finding) -> str:
    """Enough for its owner to know it by. Terminals are logged, and agents' traces record them."""
    value = finding.value.decode(errors="replace")
    if finding.kind in ("secret", "literal"):
        return f"{value[: min(len(value) // 4, 6)]}… ({len(value)} character{'s' * (len(value) != 1)})"
    # What looks like an address may be a password before a host's name.
    return value[:3] + "…" + value[value.find("@") :] if finding.kind == "email" else value

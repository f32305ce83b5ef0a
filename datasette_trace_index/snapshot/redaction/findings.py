"""The values that a first pass found, each with the one placeholder that stands for it."""

import re
from collections.abc import Iterable
from urllib.parse import unquote_to_bytes

from msgspec import Struct

from .detection import detect
from .people import DASHED
from .rules import Kind, Span, as_text
from .setting import NO_SETTING, Setting
from .shapes import is_distinctive_name, is_distinctive_secret
from .views import views_of

PLACEHOLDER = re.compile(rb"REDACTED_(?:SECRET|TEXT|EMAIL|DATA)(?:_\d+)?|USER_\d+")
REMOVED_IN_REVIEW = "removed in review"
STEMS: dict[Kind, bytes] = {
    "secret": b"REDACTED_SECRET",
    "literal": b"REDACTED_TEXT",
    "email": b"REDACTED_EMAIL",
    "user": b"USER",
    "binary": b"REDACTED_DATA",
}


class Finding(Struct, frozen=True, gc=False, array_like=True):
    kind: Kind
    rule: str  # the reason, in words for the owner
    value: bytes


class Policy(Struct, frozen=True):
    """What the owner asked for."""

    literals: tuple[str, ...] = ()  # replaced wherever they are
    allowed: frozenset[str] = frozenset()  # never replaced
    keep_paths: bool = False
    removed: tuple[str, ...] = ()  # doubtful values that the owner judged to be secrets


def search(text: bytes, setting: Setting = NO_SETTING, *, homes: bool) -> tuple[list[Finding], bool]:
    """Also whether the second pass must detect again, as knowing the findings' values is not enough."""
    findings, needs_detection = [], False
    for view in views_of(text):
        for span in detect(view, setting, homes=homes, scan=True):
            finding = finding_at(view, span)
            if span.kind != "binary" and not span.is_doubtful:
                findings.append(finding)
            needs_detection |= span.kind in ("secret", "binary") or not goes_everywhere(finding)
    return findings, needs_detection


def find(text: bytes, setting: Setting = NO_SETTING, *, homes: bool) -> list[Finding]:
    return search(text, setting, homes=homes)[0]


def finding_at(text: bytes, span: Span) -> Finding:
    value = b"" if span.kind == "binary" else text[span.start : span.end]
    return Finding(span.kind, span.rule, value if span.kind == "secret" else unquote_to_bytes(value))


def dashed(name: bytes) -> bytes:
    """As Runtimes spell a path in a folder's name."""
    return re.sub("[^A-Za-z0-9]", "-", name.decode(errors="replace")).encode()


class Findings(Struct):
    """Values are numbered in the order found. A short or common secret is not kept: it gets no number."""

    policy: Policy
    found: dict[bytes, Finding] = {}  # by the value in lower case
    homes: list[bytes] = []  # home folders in places that no rule knows
    # From an earlier snapshot, whose placeholders are to stay: the number of each value in lower case,
    # and the highest number that each kind was ever given.
    fixed: dict[bytes, int] = {}
    taken: dict[Kind, int] = {}

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            key = finding.value.lower()
            known = self.found.get(key)
            is_news = known is None or (
                known.kind == "user" and (known.rule == DASHED or finding.kind != "user")
            )
            if (
                is_news
                and not self.is_allowed(finding)
                and (finding.kind != "secret" or is_distinctive_secret(as_text(finding.value)))
            ):
                self.found[key] = finding

    def is_allowed(self, finding: Finding) -> bool:
        return bool(self.policy.allowed) and finding.value.decode(errors="replace") in self.policy.allowed

    def numbered(self) -> list[tuple[Finding, bytes]]:
        literals = [Finding("literal", "--redact", literal.encode()) for literal in self.policy.literals]
        removed = [Finding("secret", REMOVED_IN_REVIEW, each.encode()) for each in self.policy.removed]
        homes = [Finding("user", "home folder", home) for home in self.homes]
        # In a dashed folder name, the user `first.last` looks like the user `first`.
        halves = {
            dashed(key).split(b"-")[0]
            for key, each in self.found.items()
            if each.kind == "user" and each.rule != DASHED
        }
        found = [each for key, each in self.found.items() if not (each.rule == DASHED and key in halves)]
        counts = dict.fromkeys(STEMS, 0) | self.taken
        numbered = []
        for finding in (*literals, *found, *removed, *homes):
            if not (number := self.fixed.get(finding.value.lower())):
                number = counts[finding.kind] = counts[finding.kind] + 1
            numbered.append((finding, b"%s_%d" % (STEMS[finding.kind], number)))
        return numbered


def goes_everywhere(finding: Finding) -> bool:
    return (
        finding.kind != "user" or finding.value[:1] in b"/\\" or is_distinctive_name(as_text(finding.value))
    )

"""Everything that one text gives away by itself: to Kingfisher, by its format, or when weighed."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from ...errors import TraceIndexError
from . import formats, people
from .encodings import base64_readings, base64_spellings
from .rules import EDGE, Match, Range, Rule, RuleSet, Span, as_text, unescaped
from .setting import NO_SETTING, Setting
from .shapes import Shape, is_stand_in, shape_of
from .weighing import weighed

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# With NULs in it the scanner may take a text for UTF-16, and give offsets into another text.
_FOR_SCANNER = bytes.maketrans(EDGE + b"\0", b'" ')
# These also take code that only names a key's header and footer, or the host and user around a password.
_LEFT_TO_OUR_RULES = frozenset({"private-key", "curl-auth-user", "mongodb-connection-string"})
_PUBLIC_RULE = re.compile("recipient|public|publishable")
_SHORTEST_FINDING = 12
# Base64 that spells one of these is decoded for our rules. The scanner decodes for its own.
_TELLTALES = (
    b'PRIVATE KEY|PASSWORD|password|SECRET|secret|TOKEN=|API_KEY|api_key|"auth":|postgres://|mysql://'.split(
        b"|"
    )
)


_REST_OF_BASE64 = rb"[A-Za-z0-9+/]*(?:\r?\n[A-Za-z0-9+/]{4,})*=*"
_BASE64_BACKWARDS = re.compile(rb"[A-Za-z0-9+/]*(?:\n\r?[A-Za-z0-9+/]{16,})*")


def detect(text: bytes, setting: Setting = NO_SETTING, *, homes: bool, scan: bool = False) -> list[Span]:
    """Only the first pass scans. What the scanner finds is distinctive, so the second knows it by its value."""
    view = unescaped(text)
    scanned = _scan(view) if scan and len(text) >= _SHORTEST_FINDING else ()
    return [*_rules(homes).spans(view, text), *weighed(view, setting), *scanned]


def _scan(view: bytes) -> Iterator[Span]:
    for finding in scanner().scan(b" " + view.translate(_FOR_SCANNER) + b"\n"):
        rule = re.sub(r"^\w+\.(?:secrets/)?|\.\d+$", "", finding.rule_id)
        start, end = finding.location["start_offset"] - 1, finding.location["end_offset"] - 1
        value = view[start:end].rstrip(b"\\")
        # One that is not `visible` is a part of a credential: a user or a host, but also an AWS secret key.
        is_secret = (finding.visible or _is_a_hidden_key(rule, as_text(value))) and not is_stand_in(
            as_text(value)
        )
        if finding.is_base64_encoded or (
            is_secret and rule not in _LEFT_TO_OUR_RULES and not _PUBLIC_RULE.search(rule)
        ):
            yield Span(start, start + len(value), "secret", rule)


def _is_a_hidden_key(rule: str, value: str) -> bool:
    return shape_of(value) is Shape.GENERATED and not re.search(r"id\b|user|host|url|domain|account", rule)


def _holds_a_secret(match: Match, _text: bytes) -> Iterator[Range]:
    view, size = match.string, 64
    while (
        before := _BASE64_BACKWARDS.match(view[max(match.start() - size, 0) : match.start()][::-1])
    ) and before.end() > size - 20:
        size *= 4
    start = match.start() - (before.end() if before else 0)
    spans = (
        span for text in base64_readings(view[start : match.end()]) for span in detect(text, homes=False)
    )
    if any(span.kind == "secret" and not span.is_doubtful for span in spans):
        yield start, match.end()


@cache
def scanner() -> "Scanner":
    """Compiling its rules takes seconds, so they are cached on disk. Scanning never uses the network."""
    from ...index.storage.locations import USER

    try:
        from kingfisher_sdk import Rules, Scanner

        return Scanner(Rules(cache_dir=USER.user_cache_path / "scanner"))
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise TraceIndexError(
            f"The secret scanner cannot run ({error}), so nothing was written."
            " Reinstall kingfisher-secret-scanner."
        ) from error


@cache
def _rules(homes: bool) -> RuleSet:
    telltales = [each for word in _TELLTALES for each in base64_spellings(word)]
    rules = (
        *formats.RULES,
        *people.EMAIL_RULES,
        Rule("Base64", "secret", telltales, _REST_OF_BASE64, _holds_a_secret),
    )
    return RuleSet(rules + people.HOME_RULES if homes else rules)

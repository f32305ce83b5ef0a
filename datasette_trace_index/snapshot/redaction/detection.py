"""Everything that one text gives away by itself: Kingfisher's rules, and ours for what it misses."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from ...errors import TraceIndexError
from . import assignments, credentials, people
from .encodings import base64_readings, base64_spellings
from .rules import EDGE, Match, Range, Rule, RuleSet, Span, unescaped
from .words import is_stand_in, looks_random

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# With NULs in it the scanner may take a text for UTF-16, and give offsets into another text.
_FOR_SCANNER = bytes.maketrans(EDGE + b"\0", b'" ')
# These also take code that only names a key's header and footer, or the host and user around a password.
_LEFT_TO_OUR_RULES = frozenset({"private-key", "curl-auth-user", "mongodb-connection-string"})
_SHORTEST_FINDING = 12
# Base64 that spells one of these is decoded for our rules. The scanner decodes for its own.
_TELLTALES = b"PRIVATE KEY|PASSWORD|password|SECRET|secret|TOKEN=|API_KEY|api_key".split(b"|")


def detect(text: bytes, *, homes: bool) -> Iterator[Span]:
    return _rules(homes).spans(unescaped(text), text)


def detect_and_scan(text: bytes, *, homes: bool) -> list[Span]:
    """For the first pass. What the scanner finds is distinctive, so the second knows it without scanning."""
    view = unescaped(text)
    return [*_rules(homes).spans(view, text), *(_scan(view) if len(text) >= _SHORTEST_FINDING else ())]


def _scan(view: bytes) -> Iterator[Span]:
    for finding in scanner().scan(b" " + view.translate(_FOR_SCANNER) + b"\n"):
        rule = re.sub(r"^\w+\.(?:secrets/)?|\.\d+$", "", finding.rule_id)
        start, end = finding.location["start_offset"] - 1, finding.location["end_offset"] - 1
        value = view[start:end].rstrip(b"\\")
        # One that is not `visible` is a part of a credential: a user or a host, but also an AWS secret key.
        is_secret = (finding.visible or looks_random(value)) and not is_stand_in(value)
        if finding.is_base64_encoded or (is_secret and rule not in _LEFT_TO_OUR_RULES):
            yield Span(start, start + len(value), "secret", rule)


def _holds_a_secret(match: Match, _text: bytes) -> Iterator[Range]:
    spans = (span for text in base64_readings(match[0]) for span in detect(text, homes=False))
    if any(span.kind == "secret" for span in spans):
        yield match.span()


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
    telltales = b"|".join(re.escape(each) for word in _TELLTALES for each in base64_spellings(word))
    run = (
        rb"(?:[A-Za-z0-9+/]{16,}\r?\n)*[A-Za-z0-9+/]*(?:%b)[A-Za-z0-9+/]*(?:\r?\n[A-Za-z0-9+/]{4,})*=*"
        % telltales
    )
    rules = (
        *credentials.RULES,
        *assignments.RULES,
        *people.EMAIL_RULES,
        Rule("Base64", "secret", run, _holds_a_secret, telltales),
    )
    return RuleSet(rules + people.HOME_RULES if homes else rules)

"""Everything that one text gives away by itself: Kingfisher's rules, and ours for what it misses."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from ...errors import TraceIndexError
from . import assignments, credentials, people
from .rules import EDGE, RuleSet, Span, unescaped
from .words import is_stand_in

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# With NULs in it the scanner may take a text for UTF-16, and give offsets into another text.
_FOR_SCANNER = bytes.maketrans(EDGE + b"\0", b'" ')
# These also take code that only names a key's header and footer, or the host and user around a password.
_LEFT_TO_OUR_RULES = frozenset({"private-key", "curl-auth-user", "mongodb-connection-string"})
_SHORTEST_FINDING = 12


def detect(text: bytes, *, homes: bool) -> list[Span]:
    view = unescaped(text)
    spans = list(_rules(homes).spans(view, text))
    if len(text) >= _SHORTEST_FINDING:
        spans += _scan(view)
    return spans


def _scan(view: bytes) -> Iterator[Span]:
    # A finding that is not `visible` counts too: an AWS secret key is one.
    for finding in scanner().scan(b" " + view.translate(_FOR_SCANNER) + b"\n"):
        rule = re.sub(r"^\w+\.(?:secrets/)?|\.\d+$", "", finding.rule_id)
        start, end = finding.location["start_offset"] - 1, finding.location["end_offset"] - 1
        end = start + len(view[start:end].rstrip(b"\\"))
        if finding.is_base64_encoded or not (rule in _LEFT_TO_OUR_RULES or is_stand_in(view[start:end])):
            yield Span(start, end, "secret", rule)


@cache
def scanner() -> "Scanner":
    """Compiling its rules takes seconds, so they are cached on disk. Scanning never uses the network."""
    from ...index.locations import USER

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
    rules = (*credentials.RULES, *assignments.RULES, *people.EMAIL_RULES)
    return RuleSet(rules + people.HOME_RULES if homes else rules)

"""The names that an owner lists with `--redact`."""

import codecs
from collections.abc import Iterable

from ...errors import TraceIndexError
from .findings import Finding, Policy


def read_literals(content: bytes, name: str) -> list[str]:
    """The lines of a file, without their invisible marks and with single spaces."""
    # A few names are too little to guess a legacy encoding from, and a wrong guess would publish them.
    is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_utf_16 else "utf-8", errors="replace")
    if "\ufffd" in text or "\0" in text:
        raise TraceIndexError(f"{name} is neither UTF-8 nor UTF-16 with a byte order mark. Save it as UTF-8.")
    lines = (" ".join(line.split()) for line in text.replace("\ufeff", "").splitlines())
    literals = list(dict.fromkeys(filter(None, lines)))
    if short := next((literal for literal in literals if len(literal) == 1), None):
        raise TraceIndexError(f"{name} has the line {short!r}. One character would be replaced everywhere.")
    return literals


def unmatched_literals(policy: Policy, replaced: Iterable[Finding]) -> list[str]:
    matched = {finding.value for finding in replaced if finding.kind == "literal"}
    return [literal for literal in policy.literals if literal.encode() not in matched]

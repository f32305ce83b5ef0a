"""Redacting a few texts that are no part of a snapshot."""

from collections.abc import Sequence

from .findings import Findings, Policy, find
from .redactor import Redactor
from .setting import Setting


def redact_together(texts: Sequence[tuple[str, Setting]], policy: Policy | None = None) -> list[str]:
    """A value found in one of the texts goes from all of them, under one placeholder."""
    findings = Findings(policy or Policy())
    encoded = [(text.encode(errors="replace"), setting) for text, setting in texts]
    for text, setting in encoded:
        findings.add(find(text, setting, homes=not findings.policy.keep_paths))
    redactor = Redactor(findings)
    return [redactor.text(text, setting).decode(errors="replace") for text, setting in encoded]

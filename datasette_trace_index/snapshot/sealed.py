"""A secret in a form that finds it again in a text, but from which it cannot be read."""

from collections.abc import Iterable

from ahocorasick_rs import BytesAhoCorasick
from blake3 import blake3
from msgspec import Struct

from .redaction.findings import Finding


def digest_of(value: bytes) -> str:
    return blake3(value, derive_key_context="trace-index sealed value").hexdigest(16)


class Sealed(Struct, frozen=True):
    rule: str  # why it is a secret
    start: bytes  # a quarter of it at most, which tells where to look
    length: int
    digest: str

    @classmethod
    def of(cls, value: bytes, rule: str) -> "Sealed":
        return cls(rule, value[: min(max(len(value) // 4, 1), 6)], len(value), digest_of(value))


def unseal(sealed: Iterable[Sealed], texts: Iterable[bytes]) -> list[Finding]:
    """Those of the secrets that the texts hold."""
    by_start: dict[bytes, dict[int, dict[str, str]]] = {}
    for each in sealed:
        by_start.setdefault(each.start, {}).setdefault(each.length, {})[each.digest] = each.rule
    if not by_start:
        return []
    starts, by_length = BytesAhoCorasick(list(by_start)), list(by_start.values())
    found = []
    for text in texts:
        for number, at, _ in starts.find_matches_as_indexes(text, overlapping=True):
            for length, rules in by_length[number].items():
                if rule := rules.get(digest_of(value := text[at : at + length])):
                    found.append(Finding("secret", rule, value))
    return found

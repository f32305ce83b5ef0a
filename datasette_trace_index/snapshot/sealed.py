"""A secret in a form that finds it again in a text, but from which it cannot be read."""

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


class Seals:
    def __init__(self, sealed: list[Sealed]) -> None:
        self._sealed = sealed
        by_start: dict[bytes, dict[int, dict[str, str]]] = {}
        for each in sealed:
            by_start.setdefault(each.start, {}).setdefault(each.length, {})[each.digest] = each.rule
        self._starts, self._by_length = BytesAhoCorasick(list(by_start)), list(by_start.values())

    def __reduce__(self) -> tuple[object, ...]:
        return Seals, (self._sealed,)

    def find(self, text: bytes) -> list[Finding]:
        found = []
        for number, at, _ in (
            self._starts.find_matches_as_indexes(text, overlapping=True) if self._sealed else ()
        ):
            for length, rules in self._by_length[number].items():
                if rule := rules.get(digest_of(value := text[at : at + length])):
                    found.append(Finding("secret", rule, value))
        return found

"""A secret in a form that finds it again in a text, and that gives away no more than its start."""

from ahocorasick_rs import BytesAhoCorasick
from blake3 import blake3
from msgspec import Struct

from .redaction.findings import Finding


def digest_of(value: bytes) -> str:
    """The same in any letter case."""
    return blake3(b"sealed " + value.lower()).hexdigest(16)


class Sealed(Struct, frozen=True):
    rule: str  # why it is a secret
    start: bytes  # its first few bytes, which tell where to look
    length: int
    digest: str

    @classmethod
    def of(cls, value: bytes, rule: str) -> "Sealed":
        return cls(rule, value[: min(max(len(value) // 4, 2), 6)].lower(), len(value), digest_of(value))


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
        if not self._sealed:
            return []
        found = []
        for number, at, _ in self._starts.find_matches_as_indexes(text.lower(), overlapping=True):
            for length, rules in self._by_length[number].items():
                if rule := rules.get(digest_of(value := text[at : at + length])):
                    found.append(Finding("secret", rule, value))
        return found

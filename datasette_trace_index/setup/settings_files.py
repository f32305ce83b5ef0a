"""Adding one entry to an agent's settings, and taking it out again, with every other character left as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import tomlkit

# The keys that lead to an entry, outermost first.
Keys = Sequence[str]


class Format(Protocol):
    """Each method raises ValueError for text that is not of the format."""

    def load(self, text: str) -> Any: ...
    def add(self, text: str, keys: Keys, value: Any) -> str: ...
    def remove(self, text: str, keys: Keys) -> str: ...


def format_of(file_name: str) -> Format:
    return _Toml() if file_name.endswith(".toml") else _Json()


class _Toml:
    def load(self, text: str) -> Any:
        return tomlkit.parse(text).unwrap()

    def add(self, text: str, keys: Keys, value: Any) -> str:
        """As a table at the end, whose text `remove` finds again."""
        for key in reversed(keys):
            value = {key: value}
        added = tomlkit.dumps(value)
        added = f"\n{added}" if text else added
        text += added.replace("\n", "\r\n") if "\r\n" in text else added
        self.load(text)  # an inline table above cannot be added to
        return text

    def remove(self, text: str, keys: Keys) -> str:
        document: Any = tomlkit.parse(text)
        table = document
        for key in keys[:-1]:
            table = table[key]
        del table[keys[-1]]
        left = tomlkit.dumps(document)
        # The line break that `add` put before its table belongs to the one above.
        return re.sub(r"\r?\n\Z", "", left) if text.startswith(left) else left


class _Member(NamedTuple):
    start: int
    value_start: int
    end: int


_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")
_BETWEEN = re.compile(r"[\s,:]*")
_read_value = json.JSONDecoder().raw_decode


class _Json:
    """With the comments and trailing commas that several agents allow."""

    def load(self, text: str) -> Any:
        return json.loads(_strict(text)) if text.strip() else {}

    def add(self, text: str, keys: Keys, value: Any) -> str:
        """As the first member of its object, which then needs no change to any other line."""
        if not text.strip():
            for key in reversed(keys):
                value = {key: value}
            return json.dumps(value, indent=2) + "\n"
        opening, members = _object_at(_strict(text), keys[:-1])
        member = f"{json.dumps(keys[-1])}: {json.dumps(value)}"
        if members:
            rest = text[opening + 1 :]
            member = f"{rest.removesuffix(rest.lstrip())}{member},"
        return text[: opening + 1] + member + text[opening + 1 :]

    def remove(self, text: str, keys: Keys) -> str:
        _, members = _object_at(_strict(text), keys[:-1])
        member, bare = members[keys[-1]], _blanked(_COMMENT, text)
        before, after = bare[: member.start].rstrip(), bare[member.end :].lstrip()
        # The line break after a comment has to stay.
        start = len(before) if not text[len(before) : member.start].strip() else member.start
        if after.startswith(","):
            return text[:start] + text[len(text) - len(after) + 1 :]
        if before.endswith(","):
            return text[: len(before) - 1] + text[len(before) : start] + text[member.end :]
        return text[:start] + text[member.end :]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or " " * len(found[0]), text)


def _strict(text: str) -> str:
    """Plain JSON in which everything is at the same offset."""
    return _blanked(_LAST_COMMA, _blanked(_COMMENT, text))


def _object_at(text: str, keys: Keys) -> tuple[int, dict[str, _Member]]:
    """The offset of its opening brace, and its members."""
    opening = _skip(text, 0)
    for key in keys:
        opening = _members(text, opening)[key].value_start
    return opening, _members(text, opening)


def _members(text: str, opening: int) -> dict[str, _Member]:
    members, at = {}, _skip(text, opening + 1)
    while text[at] != "}":
        key, key_end = _read_value(text, at)
        value_start = _skip(text, key_end)
        members[key] = _Member(at, value_start, _read_value(text, value_start)[1])
        at = _skip(text, members[key].end)
    return members


def _skip(text: str, at: int) -> int:
    found = _BETWEEN.match(text, at)
    assert found  # it can be empty
    return found.end()

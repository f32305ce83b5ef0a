"""Lines as blame compares them: without what a formatter changes within a line."""

import re
from itertools import pairwise

from ..model.edits import Edit

MAX_FILE_BYTES = 4 << 20
_SPACE, _ONE_QUOTE = b" \t\r\f\v", bytes.maketrans(b"'", b'"')
_TRAILING = re.compile(rb"\n[,;](?=[^\n])")  # matched backwards, which is far quicker
_OPPOSITE = {"+": "-", "-": "+"}
# Between two hunks. No key holds a space, so no run of lines goes through it.
GAP = " "


def lines_of(content: bytes) -> list[str]:
    """Numbered as git and editors number them."""
    is_utf16 = content[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    return text.removesuffix("\n").split("\n") if text else []


def is_binary(lines: list[str]) -> bool:
    return any("\0" in line for line in lines[:100])


def keys_of(lines: list[str]) -> list[str]:
    """Without white space, a choice of quotes, or a last comma or semicolon."""
    text = "\n".join([*lines, ""]).replace("\ufeff", "").encode().translate(_ONE_QUOTE, _SPACE)
    return _TRAILING.sub(b"\n", text[::-1])[::-1].decode().split("\n")[:-1]


class Change:
    """An Edit's hunks as keys; with `is_undone`, the change that leads back."""

    def __init__(self, edit: Edit, is_undone: bool = False) -> None:
        lines = [line for line in edit.lines() if line[0] != "\\"]
        self.marks = [_OPPOSITE.get(line[0], line[0]) if is_undone else line[0] for line in lines]
        self.keys = keys_of([line[1:] for line in lines])
        # Without line numbers, a write may repeat lines that were there, and a hunk may start and end
        # within a line.
        self.is_numbered = edit.is_numbered
        self.may_repeat = edit.action == "write" and not (self.is_numbered or is_undone)

    def marked(self, mark: str) -> list[str]:
        return [key for its_mark, key in zip(self.marks, self.keys, strict=True) if its_mark == mark]

    def result(self) -> tuple[list[str], list[bool]]:
        """The lines that it leaves, and whether it added each."""
        kept = [pair for pair in zip(self.marks, self.keys, strict=True) if pair[0] != "-"]
        return [GAP if mark == "@" else key for mark, key in kept], [mark == "+" for mark, _ in kept]

    def fragments(self) -> set[tuple[str, str]]:
        """What it replaced, and with what, where that may be only part of a line."""
        if self.is_numbered:
            return set()
        pairs = set()
        edges = [at for at, mark in enumerate(self.marks) if mark == "@"]
        for start, end in pairwise([-1, *edges, len(self.marks)]):
            old, new = (
                [self.keys[at] for at in range(start + 1, end) if self.marks[at] != other] for other in "+-"
            )
            if old and new:
                pairs |= {(old[0], new[0]), (old[-1], new[-1])}
        return {(old, new) for old, new in pairs if old != new and old and new}

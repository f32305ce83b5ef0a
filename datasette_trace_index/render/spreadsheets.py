"""Keeping trace text from being run as a spreadsheet's formula."""

import re

_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_FORMULA = re.compile(r"\s*[-+=@＝＋－＠]|[\t\r]")


def as_text(cell: str) -> str:
    """Negative numbers stay numbers."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

"""Colour codes or NULs inside a secret hide it from a scanner, though not from a page or from search."""

from ...index.storage.search_text import TERMINAL_ESCAPE


def without_controls(text: bytes) -> bytes:
    if b"\x1b" not in text and b"\0" not in text:
        return text
    return TERMINAL_ESCAPE.sub("", text.decode(errors="replace")).replace("\0", "").encode()


def views_of(text: bytes) -> tuple[bytes, ...]:
    """The text as a reader sees it, and then as it is if that differs."""
    plain = without_controls(text)
    return (text,) if plain == text else (plain, text)

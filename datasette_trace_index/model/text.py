"""Bounded text that says how large the whole was, and wording that commands and pages share."""

from msgspec import Struct

DEFAULT_MAX_TEXT_BYTES = 64 * 1024
# For a character class: what a terminal or a page would act on. Controls but tab and LF, and marks that reorder text.
CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
_ASCII = bytes(range(128))


class TextContent(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """`value` is a prefix; the other two describe the whole text."""

    value: str
    full_bytes: int
    estimated_tokens: int

    @property
    def is_cut(self) -> bool:
        return len(self.value.encode()) < self.full_bytes


def utf8_prefix(encoded: bytes, max_bytes: int) -> bytes:
    """The longest prefix of at most `max_bytes` that ends on a character boundary."""
    if len(encoded) <= max_bytes:
        return encoded
    return encoded[:max_bytes].decode(errors="ignore").encode()


def estimate_tokens(text: str, encoded: bytes) -> int:
    """A token for every four ASCII characters, and one for each other character."""
    if len(text) == len(encoded):
        return (len(text) + 3) // 4
    ascii_characters = len(encoded) - len(encoded.translate(None, _ASCII))
    return (ascii_characters + 3) // 4 + len(text) - ascii_characters


def bound_text(text: str, max_bytes: int) -> TextContent:
    encoded = text.encode()
    value = text if len(encoded) <= max_bytes else utf8_prefix(encoded, max_bytes).decode()
    return TextContent(value, len(encoded), estimate_tokens(text, encoded))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"

"""Base64 that holds a value, wherever in the encoded text that begins."""

from base64 import b64decode, b64encode
from collections.abc import Iterator


def base64_spellings(value: bytes) -> Iterator[bytes]:
    """At each alignment, without the characters that its neighbours share."""
    for shift, skipped in enumerate((0, 2, 3)):
        yield b64encode(bytes(shift) + value)[skipped : (shift + len(value)) * 4 // 3]


def base64_readings(run: bytes) -> Iterator[bytes]:
    """What it decodes to at each alignment, as a word on the line before may have been taken for its start."""
    letters = run.translate(None, b"\r\n=")
    for skipped in range(4):
        rest = letters[skipped:]
        yield b64decode(rest + b"A" * (-len(rest) % 4)).rstrip(b"\0")

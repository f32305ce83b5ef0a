"""Native ids as a snapshot of numbers only has them."""

import re

from blake3 import blake3

_OPAQUE = re.compile(r"(?=.*\d)[0-9a-f-]{16,}")


def opaque_id(native_id: str) -> str:
    """A native id that holds no word. It is the same on every machine, and when applied again."""
    if not native_id or _OPAQUE.fullmatch(native_id):
        return native_id
    return "0" + blake3(native_id.encode()).hexdigest(16)

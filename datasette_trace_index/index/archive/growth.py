"""Whether a value that was written again still holds all that it held."""

from io import BytesIO
from typing import Any

from ...sources.decoding import decode
from ...sources.framing import Layout, framer_for, frames

# Long enough for a state, an id or a time, which Runtimes change at every save.
_BOOKKEEPING_LENGTH = 40


def has_only_grown(old: bytes, new: bytes, layout: Layout) -> bool:
    """Of a document or a Session's rows: nothing but bookkeeping was changed or removed."""
    now = {locator: raw for *_, raw, locator in frames(BytesIO(new), framer_for(layout))}
    try:
        return all(
            raw == now.get(locator)
            or extends(decode(now.get(locator) or b""), decode(raw or b""), _BOOKKEEPING_LENGTH)
            for *_, raw, locator in frames(BytesIO(old), framer_for(layout))
        )
    except (ValueError, RecursionError):
        return False


def extends(new: Any, old: Any, free_length: int = 0) -> bool:
    """Objects may gain members, and lists and texts may go on. Numbers and flags may change, as may
    words of up to `free_length` characters."""
    if new == old:
        return True
    if type(old) is dict:
        return (type(new) is dict or not old) and all(
            extends(new.get(name), member, free_length) for name, member in old.items()
        )
    if type(old) is list:
        return not old or (
            type(new) is list
            and len(new) >= len(old)
            and all(extends(later, member, free_length) for later, member in zip(new, old, strict=False))
        )
    if type(old) is str and (len(old) > free_length or " " in old):
        return type(new) is str and new.strip().startswith(old.strip())
    return True

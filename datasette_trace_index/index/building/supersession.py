"""Whether a rewritten Source's old version can go. Gemini CLI writes its whole document again at every change."""

from itertools import chain, islice, zip_longest
from typing import Any

from ...adapters.values import decode, epoch_ms
from ...sources.framing import Frame, framer_for, frames
from ..storage.archive import Archive


def holds_all_of(archive: Archive, new_id: int, old_id: int) -> bool:
    """True if each of the old version's Records is in the new one's at the same position, perhaps with more."""
    old_version, new_version = archive.versions("version_id IN (?, ?)", old_id, new_id)
    if old_version.content.digest == new_version.content.digest:
        return True  # archived again, as the old copy was damaged
    with archive.open_version(old_id) as old_bytes, archive.open_version(new_id) as new_bytes:
        framer = framer_for(old_version.content.is_document)
        old, new = frames(old_bytes, framer), frames(new_bytes, framer_for(new_version.content.is_document))
        try:
            opening = list(islice(old, 2))
            for was, now in zip_longest(chain(opening, old), new):
                if was is None:
                    break
                if now is None or not (was[2] == now[2] or _record_holds(now, was, len(opening) == 1)):
                    return False
        except (OSError, ValueError, RecursionError):
            return False
    # An unfinished last line is in no Record; a document's own LF does not matter.
    return old_version.content.length - framer.consumed <= old_version.content.is_document


def _record_holds(new: Frame, old: Frame, is_only_record: bool) -> bool:
    was = decode(old[3] or b"")
    if is_only_record and type(was) is dict:
        # A document's time of last change is never the same twice.
        was = {name: member for name, member in was.items() if not (type(member) is str and epoch_ms(member))}
    return _holds(decode(new[3] or b""), was)


def _holds(new: Any, old: Any) -> bool:
    if type(old) is dict and type(new) is dict:
        return all(_holds(new.get(name), member) for name, member in old.items())
    if type(old) is list and type(new) is list:
        return len(new) >= len(old) and all(map(_holds, new, old))
    return old is None or bool(old == new)

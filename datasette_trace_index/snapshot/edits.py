"""Redacting a tool call's Edits. Their hunks can hold what the call does not, such as overwritten lines."""

from collections.abc import Iterator

from msgspec import structs

from ..index.publishing.originals import Call
from ..index.storage.stored_edits import pack_edits, unpack_edits
from ..model.edits import Edit, well_formed
from .redaction.redactor import Redactor
from .redaction.setting import NO_SETTING, Setting


def texts_of_edits(call: Call) -> Iterator[tuple[bytes, Setting]]:
    for edit in unpack_edits(call.edits, call.content):
        yield f"{edit.path}\n{edit.moved_from or ''}".encode(), NO_SETTING
        yield (edit.hunks or "").encode(), _setting(call, edit)


def redact_edits(call: Call, redacted_value: bytes, redactor: Redactor, max_text_bytes: int) -> str | None:
    """The counts of lines stay those of the change that was made."""
    edits = [
        structs.replace(
            edit,
            path=_path(edit.path, redactor, call.detect),
            moved_from=edit.moved_from and _path(edit.moved_from, redactor, call.detect),
            hunks=edit.hunks and _redacted(edit.hunks, redactor, _setting(call, edit), call.detect),
        )
        for edit in unpack_edits(call.edits, call.content)
    ]
    return pack_edits(edits, redacted_value, max_text_bytes)


def _path(path: str, redactor: Redactor, detect: bool) -> str:
    return redactor.text(path.encode(), detect=detect).decode(errors="replace")


def _redacted(hunks: str, redactor: Redactor, setting: Setting, detect: bool) -> str:
    """A placeholder can take a line's mark or its end with it."""
    return well_formed(redactor.text(hunks.encode(), setting, detect=detect).decode(errors="replace"))


def _setting(call: Call, edit: Edit) -> Setting:
    return Setting(call.role, path=edit.path)

"""Redacting a tool call: its strings first, and then its bound and its shell structure again."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct, structs

from ..index.building.rows import bound_call
from ..index.publishing.originals import Call
from ..model.semantic import FileTouch, ShellCall, ToolCall
from ..model.shell import ShellFragment
from ..shell.parsing import parse_fragments
from ..sources.decoding import decode
from .redaction.json_text import record_text
from .redaction.redactor import Redactor
from .redaction.setting import setting_of_call

Script = tuple[str, str]


class _Stored(Struct, forbid_unknown_fields=True):
    """A member that is not known here fails the snapshot rather than going out unread."""

    tool_name: str | None = None
    arguments: Raw = Raw(b"null")
    working_directory: str | None = None
    files: list[FileTouch] | None = None
    shell_fragments: list[ShellFragment] | None = None


_decode_stored = msgspec.json.Decoder(_Stored).decode
_encode = msgspec.json.Encoder().encode


def redact_call(call: Call, redactor: Redactor, max_text_bytes: int) -> bytes:
    value, whole_scripts = call.content, call.scripts
    stored = _decode_stored(value)
    if whole_scripts is None:
        scripts = list(_scripts(stored.shell_fragments or [], max_text_bytes))
    else:
        scripts = msgspec.json.decode(whole_scripts)
    paths = [file.path for file in stored.files or ()]
    strings = _encode(
        [stored.tool_name, stored.arguments, stored.working_directory, paths, [each[1] for each in scripts]]
    )
    redacted = redactor.json(strings, setting_of_call(call.role, value))
    if redacted != strings or whole_scripts is not None:
        value = _encode(_rebuilt(stored, scripts, redacted, max_text_bytes))
    if scripts and (joined := list(redactor.leftovers(record_text(value)))):
        redactor.count(joined)
        value = _without_structure(value, max_text_bytes)
    return value


def _scripts(fragments: list[ShellFragment], max_text_bytes: int) -> Iterator[Script]:
    """The call's own scripts, without the fragments that parsing found inside them."""
    at = 0
    while at < len(fragments):
        script = fragments[at].language, fragments[at].text.value
        yield script
        at += 1 if at + 1 == len(fragments) else len(parse_fragments(*script, max_text_bytes))


def _rebuilt(stored: _Stored, scripts: list[Script], redacted: bytes, max_text_bytes: int) -> ToolCall:
    tool_name, arguments, working_directory, paths, texts = decode(redacted)
    files = stored.files and [
        FileTouch(path, file.action) for path, file in zip(paths, stored.files, strict=True)
    ]
    members = tool_name, arguments, working_directory, files
    call = ToolCall(*members) if stored.shell_fragments is None else ShellCall(*members, shell_fragments=[])
    return bound_call(
        call, [(script[0], text) for script, text in zip(scripts, texts, strict=True)], max_text_bytes
    )


def _without_structure(value: bytes, max_text_bytes: int) -> bytes:
    """For a script whose quoting splits a secret, which its parsed words would put together."""
    call = msgspec.json.decode(value, type=ShellCall)
    own = set(_scripts(call.shell_fragments, max_text_bytes))
    fragments = [
        ShellFragment(fragment.text, fragment.language, "partial", [])
        for fragment in call.shell_fragments
        if (fragment.language, fragment.text.value) in own
    ]
    return _encode(structs.replace(call, shell_fragments=fragments))

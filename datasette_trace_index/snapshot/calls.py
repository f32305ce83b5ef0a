"""Redacting a tool call: its strings first, and then its bound and its shell structure again."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct, structs

from ..index.building.rows import bound_call
from ..index.publishing.originals import Call
from ..model.semantic import FileTouch, ShellCall, ToolCall
from ..model.shell import ShellFragment
from ..shell.parsing import own_scripts
from ..sources.decoding import decode
from .redaction.json_text import record_text
from .redaction.redactor import Redactor
from .redaction.rules import EDGE
from .redaction.setting import NO_SETTING, Setting, setting_of_call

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


def texts_of_call(call: Call) -> list[tuple[bytes, Setting]]:
    """What `redact_call` reads, and the words that parsing put together from quoted pieces."""
    stored = _decode_stored(call.content)
    fragments = stored.shell_fragments or []
    scripts = [text for _, text in _whole_scripts(call, fragments)]
    texts = [(record_text(_strings(stored, scripts)), setting_of_call(call.role, call.content))]
    whole = "\n".join(scripts)
    if joined := [word for word in _words(fragments) if word not in whole]:
        texts.append(("\n".join(joined).encode(), NO_SETTING))
    return texts


def trace_text(value: bytes) -> bytes:
    """All of a call's value but its own member names and words, which an owner's list may happen to have."""
    stored = _decode_stored(value)
    fragments = stored.shell_fragments or []
    texts = [stored.tool_name, stored.working_directory, *(file.path for file in stored.files or ())]
    texts += [*(fragment.text.value for fragment in fragments), *_words(fragments)]
    return record_text(bytes(stored.arguments)) + EDGE + "\n\x01\n".join(filter(None, texts)).encode()


def redact_call(call: Call, redactor: Redactor, max_text_bytes: int) -> bytes:
    value = call.content
    if not (call.detect or call.scripts or next(redactor.leftovers(trace_text(value)), None)):
        return value
    stored = _decode_stored(value)
    scripts = _whole_scripts(call, stored.shell_fragments or [])
    strings = _strings(stored, [text for _, text in scripts])
    redacted = redactor.json(strings, setting_of_call(call.role, value), detect=call.detect)
    if redacted != strings or call.scripts:
        value = _encode(_rebuilt(stored, scripts, bool(call.scripts), redacted, max_text_bytes))
    if scripts and (joined := list(redactor.leftovers(trace_text(value)))):
        redactor.count(joined)
        value = _without_structure(value)
    return value


def _strings(stored: _Stored, scripts: list[str]) -> bytes:
    paths = [file.path for file in stored.files or ()]
    return _encode([stored.tool_name, stored.arguments, stored.working_directory, paths, scripts])


def _words(fragments: list[ShellFragment]) -> Iterator[str]:
    for statement in (statement for fragment in fragments for statement in fragment.statements):
        yield from (redirect.target for redirect in statement.redirects)
        for invocation in statement.invocations:
            yield from (invocation.program, *invocation.argv)


def _whole_scripts(call: Call, fragments: list[ShellFragment]) -> list[Script]:
    return msgspec.json.decode(call.scripts, type=list[Script]) if call.scripts else own_scripts(fragments)


def _rebuilt(
    stored: _Stored, scripts: list[Script], is_cut: bool, redacted: bytes, max_text_bytes: int
) -> ToolCall:
    tool_name, arguments, working_directory, paths, texts = decode(redacted)
    files = stored.files and [
        FileTouch(path, file.action) for path, file in zip(paths, stored.files, strict=True)
    ]
    members = tool_name, arguments, working_directory, files
    if stored.shell_fragments is None:
        return bound_call(ToolCall(*members), None, max_text_bytes)
    redacted_scripts = [(script[0], text) for script, text in zip(scripts, texts, strict=True)]
    # Often only the folder has changed, and parsing takes most of the time.
    if redacted_scripts == scripts and not is_cut:
        return bound_call(ShellCall(*members, shell_fragments=stored.shell_fragments), None, max_text_bytes)
    return bound_call(ShellCall(*members, shell_fragments=[]), redacted_scripts, max_text_bytes)


def _without_structure(value: bytes) -> bytes:
    """For a script whose quoting splits a secret, which its parsed words would put together."""
    call = msgspec.json.decode(value, type=ShellCall)
    own = set(own_scripts(call.shell_fragments))
    fragments = [
        ShellFragment(fragment.text, fragment.language, "partial", [])
        for fragment in call.shell_fragments
        if (fragment.language, fragment.text.value) in own
    ]
    return _encode(structs.replace(call, shell_fragments=fragments))

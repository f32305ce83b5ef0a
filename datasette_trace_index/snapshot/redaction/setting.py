"""What a reader knows about a text before reading it."""

import re

import msgspec
from msgspec import Raw, Struct

# Enough of a command, of arguments or of a question to tell what it asks for.
_MOST_CHARACTERS = 1000
_ID_OR_PATH = re.compile(r"(?:(?:~?/|[A-Za-z]:\\)(?:[^/\\\n]*+[/\\]){2,}+)?[\w./\\@-]*")


class Setting(Struct, frozen=True, gc=False, array_like=True):
    """Any part may be empty. It is used to judge the text, and is never published."""

    role: str = ""  # the Item's
    tool: str = ""  # the name of the call that the text belongs to, or that printed it
    command: str = ""
    path: str = ""  # of the files that the call read or wrote, one on each line
    arguments: str = ""  # as JSON, for a call with neither a command nor a file
    question: str = ""  # the agent's last words before a person's message


NO_SETTING = Setting()
# A whole Record. Its Items are read in their own settings, so here only what is plainly assigned is looked for.
RECORD = Setting("record")


class _File(Struct):
    path: str


class _Text(Struct):
    value: str


class _Fragment(Struct):
    text: _Text


class _Call(Struct):
    tool_name: str | None = None
    arguments: Raw = Raw(b"")
    files: list[_File] | None = None
    shell_fragments: list[_Fragment] | None = None


_decode_call = msgspec.json.Decoder(_Call).decode


def setting_of_call(role: str, call: bytes | str) -> Setting:
    """For a tool call or its output, from the call's stored `value`."""
    stored = _decode_call(call)
    command = stored.shell_fragments[0].text.value if stored.shell_fragments else ""
    path = "\n".join(file.path for file in stored.files or ())
    arguments = "" if command or path else bytes(stored.arguments)[:_MOST_CHARACTERS].decode(errors="replace")
    return Setting(
        role, stored.tool_name or "", command[:_MOST_CHARACTERS], path[:_MOST_CHARACTERS], arguments
    )


def setting_of_label(label: str) -> Setting:
    """A label of one word is an id or a name, and a path a place, however random they look."""
    return RECORD if _ID_OR_PATH.fullmatch(label) else NO_SETTING


def setting_of_reply(role: str, last_words: str) -> Setting:
    """For a person's message, from the agent's message before it."""
    return Setting(role, question=last_words[-_MOST_CHARACTERS:])

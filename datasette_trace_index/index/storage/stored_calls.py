"""A stored tool call, decoded straight from the `value` of its Item."""

from typing import Any

import msgspec
from msgspec import Struct

from ...model.semantic import FileTouch
from ...model.shell import ShellFragment

# Of the text that `shell_commands` shows.
MAX_COMMAND_LENGTH = 2000


class StoredCall(Struct, gc=False):
    """Either role of call, with empty members where it has none."""

    tool_name: str = ""
    arguments: Any = None
    working_directory: str | None = None
    files: tuple[FileTouch, ...] = ()
    shell_fragments: tuple[ShellFragment, ...] = ()


decode_call = msgspec.json.Decoder(StoredCall).decode


def strings_in(arguments: Any) -> list[str]:
    """In order. What is stored depends on it: the search index, and the places that Edits refer to."""
    strings, pending = [], [arguments]
    while pending:
        member = pending.pop()
        if type(member) is str:
            strings.append(member)
        elif type(member) is dict:
            pending.extend(reversed(member.values()))
        elif type(member) is list:
            pending.extend(reversed(member))
    return strings

"""A stored tool call, decoded straight from the `value` of its Item."""

from typing import Any

import msgspec
from msgspec import Struct

from ...model.semantic import FileTouch
from ...model.shell import ShellFragment


class StoredCall(Struct, gc=False):
    """Either role of call, with empty members where it has none."""

    tool_name: str = ""
    arguments: Any = None
    working_directory: str | None = None
    files: tuple[FileTouch, ...] = ()
    shell_fragments: tuple[ShellFragment, ...] = ()


decode_call = msgspec.json.Decoder(StoredCall).decode

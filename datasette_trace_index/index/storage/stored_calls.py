"""A stored tool call, as far as listing and searching read it. Decoding skips the rest."""

from typing import Any

import msgspec
from msgspec import Struct

from ...model.semantic import FileTouch
from ...model.shell import ByteRange
from ...model.text import TextContent


class _Invocation(Struct, gc=False):
    program: str


class _Statement(Struct, gc=False):
    range: ByteRange
    invocations: list[_Invocation]


class _Fragment(Struct, gc=False):
    text: TextContent
    statements: list[_Statement]


class StoredCall(Struct, gc=False):
    tool_name: str = ""
    arguments: Any = None
    files: tuple[FileTouch, ...] = ()
    shell_fragments: tuple[_Fragment, ...] = ()


decode_call = msgspec.json.Decoder(StoredCall).decode

"""The structure of a shell script. Ranges count UTF-8 bytes of the fragment."""

from typing import Literal

from msgspec import Struct

from .text import TextContent


class Node(Struct, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    pass


class ByteRange(Node):
    start: int
    end: int


class Invocation(Node):
    program: str
    argv: list[str]


class Redirect(Node):
    operator: str
    target: str
    range: ByteRange
    source_fd: int | None = None


class PipelinePlace(Node):
    id: int
    position: int


class Statement(Node):
    range: ByteRange
    invocations: list[Invocation]
    redirects: list[Redirect]
    parent_position: int | None = None
    connector: str | None = None
    pipeline: PipelinePlace | None = None


class ShellFragment(Node):
    text: TextContent
    language: str
    completeness: Literal["complete", "partial"]
    statements: list[Statement]

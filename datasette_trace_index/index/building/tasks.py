"""What a build asks of a worker, and what the worker answers."""

from typing import Literal

from msgspec import Struct

from ...adapters.registry import adapters
from ...sources.recognition import Recognition
from ..receiving.files import Kind
from ..storage.catalog import Content, KnownSource
from ..storage.origins import LOCAL
from .matching import Change, Neighbours, Rewrite
from .spool import Span

# Raise it when the same facts give other rows: every Source is projected again.
_RULES = 3

FileState = Literal["indexed", "empty", "skipped", "failed", "forgotten"]


class Settings(Struct, frozen=True):
    max_text_bytes: int
    archive: bool
    mend: bool = False  # archive again whatever is read from disk, in case the archive's copy is damaged

    def rules(self, runtime: str) -> str:
        return f"{_RULES} {adapters()[runtime].rules} {self.max_text_bytes}"


class FileTask(Struct):
    """Read a file, or one Session of a store."""

    path: str
    stamp: str
    size: int
    origin: str = LOCAL


class RetainedTask(Struct, frozen=True):
    """Project a Source again from the bytes that were indexed, wherever they still are."""

    archive_key: int
    size: int
    name: str  # for the report


class ReceivedTask(Struct, frozen=True):
    """Read one Source of another archive, or one Session of another index or a snapshot."""

    path: str
    kind: Kind
    name: str
    stamp: str
    size: int
    origin: str


Task = FileTask | RetainedTask | ReceivedTask


class Projected(Struct):
    is_whole: bool  # else it goes on from the Source's earlier facts
    consumed: int = 0
    state: bytes | None = None
    records: int = 0
    damaged: list[tuple[int, str]] = []  # the start of each damaged Record, and what is wrong
    has_items: bool = False


class TaskResult(Struct):
    task: Task
    state: FileState = "indexed"
    message: str | None = None  # why it, or else one of its side files, was not read
    stamp: str = ""  # left empty after a failure that may pass
    found: Recognition | None = None
    near: Neighbours | None = None
    change: Change = "same"
    source: KnownSource | None = None
    held: int = 0  # how much of the Source the file holds
    content: Content | None = None  # the Source as it now is, if it was projected
    projected: Projected | None = None
    rewrite: Rewrite | None = None
    is_new_version: bool = False  # the spooled bytes start a version in the archive
    from_archive: bool = False
    # The Runtime and native id of a Session that was passed by because its parent is forgotten.
    forgotten_child: tuple[str, str] | None = None
    checkout: tuple[str | None, str | None] | None = None  # as another archive noted it
    is_instalment: bool = False  # another result of this task follows
    earlier: Content | None = None  # the Source as the instalment before this left it
    span: Span = (0, 0)

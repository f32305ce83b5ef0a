"""What a Runtime's adapter provides."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import ClassVar

import pluggy
from msgspec import Struct

from ..model.edits import Edit
from ..sources.stores import Store
from .projection import Projection
from .values import Json, epoch_ms

hookimpl = pluggy.HookimplMarker("trace_index")


class Retention(Struct, frozen=True):
    """How long a Runtime keeps a trace, unless it is told otherwise."""

    days: int
    setting: str  # where to change that, for a person to read


def _command_and_arguments(command: list[str]) -> Json:
    return {"command": command[0], "args": command[1:]}


class Extensions(Struct, frozen=True):
    """Where a Runtime looks for the user's own skills and MCP servers."""

    home: Path  # a folder that is there if the Runtime is installed
    skills: Path | None = None
    mcp_settings: Path | None = None  # JSON, or TOML if its name says so
    mcp_section: str = "mcpServers"
    mcp_entry: Callable[[list[str]], Json] = _command_and_arguments  # for the command that starts a server


class Adapter(Struct):
    """One instance reads one Source, Record by Record; its class methods describe the Runtime.

    An instance's fields are all that it remembers. They are saved between builds so that a Source
    can be resumed, so they need defaults and types that msgspec can restore. There is no last call:
    the facts must be right after every Record, and a later one amends them if need be.
    """

    runtime: ClassVar[str]
    title: ClassVar[str]
    colour: ClassVar[str] = "#8d929e"  # of the dot beside its title
    retention: ClassVar[Retention | None] = None  # None if it deletes nothing by itself
    # The folder that it keeps in a user's home. A snapshot tells a home by it.
    dot_folder: ClassVar[str | None] = None
    # The arguments that say most about a tool call, best first, beside usual ones such as `query` and `url`.
    telling_arguments: ClassVar[tuple[str, ...]] = ()
    # Tools that take source code in place of arguments, each with its language.
    code_tools: ClassVar[Mapping[str, str]] = {}
    # Raise it when the same Records give other facts, or the fields change: Sources are projected again.
    rules: ClassVar[int] = 1
    # Endings of files, beside the usual ones, that `skip_reason` should be asked about.
    other_suffixes: ClassVar[tuple[str, ...]] = ()
    # Its databases and trees of files. `push` is given each of their rows as `{"locator": …, "value": …}`.
    stores: ClassVar[tuple[type[Store], ...]] = ()

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        """The native id of the file's main Session; "" if the Record is this Runtime's but does not
        tell the id (later ones are asked); None if it is not this Runtime's. A store's rows need none."""
        return None

    @classmethod
    def starts_change_log(cls, record: Json) -> bool:
        """Whether the file that this Record identified is a log of changes to one document, and so is read whole."""
        return False

    def push(self, record: Json, out: Projection) -> None:
        raise NotImplementedError

    @staticmethod
    def edits(name: str | None, arguments: object) -> list[Edit]:
        """What a call asks to change in files. It is asked of each call, and of those that an older index holds."""
        return []

    def occurred_at(self, record: Json) -> int | None:
        return epoch_ms(record.get("timestamp"))

    @classmethod
    def roots(cls) -> Iterable[Path]:
        """The Runtime's usual folders on this system, whether or not they exist."""
        return ()

    @classmethod
    def id_in_path(cls, path: str) -> str | None:
        """For a Runtime whose Records never name their Session: the id that a file's place gives it."""
        return None

    @classmethod
    def skip_reason(cls, path: str) -> str | None:
        """Why this file of the Runtime's is not read although it could pass for a trace."""
        return None

    @classmethod
    def metadata_files(cls, path: str) -> Iterable[str]:
        """Small side files that may exist. They are archived, and `out.metadata` has their bytes."""
        return ()

    @classmethod
    def metadata_excerpts(cls, path: str) -> dict[str, bytes]:
        """What files shared by many Sessions say of this Source alone, under file names of the adapter's
        choosing. They are treated as metadata files; the shared files themselves are never archived."""
        return {}

    @classmethod
    def attached_files(cls, path: str) -> Iterable[str]:
        """Side files that exist and are only archived, such as spilled tool output."""
        return ()

    @classmethod
    def resume_command(cls, native_id: str) -> list[str] | None:
        """The words of the command that continues a Session."""
        return None

    @classmethod
    def extensions(cls) -> Extensions | None:
        """For `setup`, which registers the skill and the MCP server there."""
        return None

"""OpenCode: a Session, its messages and their parts, as rows of a store or all in one exported document."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    Json,
    Projection,
    epoch_ms,
    home_folder,
    mapping,
    mappings,
    string,
)

from . import stores, version2
from .conversation import Conversation, time_of
from .tools import asked_edits

_UNTITLED = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z(?: \(fork #\d+\))?")
# An export does not name its program. Kilo's versions start at 7.
_KILO_VERSION = re.compile(r"[7-9]\.")


class OpenCode(Adapter):
    runtime = "opencode"
    title = "OpenCode"
    colour = "#5f7f8c"
    dot_folder = ".local"
    telling_arguments = ("filePath", "name")
    stores = (stores.Database, stores.Tree)
    edits = staticmethod(asked_edits)

    conversation: Conversation = field(default_factory=Conversation)
    # A revert only names the first message or part that it undid. The rows go with the next request.
    reverted_from: str | None = None
    is_reverted: bool = False

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        info = mapping(record.get("info"))
        id = string(info.get("id")) or ""
        if not id.startswith("ses_") or type(record.get("messages")) is not list:
            return None
        program = "kilo" if _KILO_VERSION.match(str(info.get("version"))) else "opencode"
        return id if program == cls.runtime else None

    @classmethod
    def roots(cls) -> Iterable[Path]:
        return stores.roots(cls.runtime)

    @classmethod
    def extensions(cls) -> Extensions:
        home = home_folder("XDG_CONFIG_HOME", ".config") / cls.runtime
        return Extensions(home, home / "skills", home / f"{cls.runtime}.json", "mcp", _local_server)

    @classmethod
    def resume_command(cls, native_id: str) -> list[str]:
        return [cls.runtime, "--session", native_id]

    def occurred_at(self, record: Json) -> int | None:
        kind, value = _unwrapped(record)
        return (
            time_of(value)
            or epoch_ms(value.get("time_created"))
            or (self.conversation.at if kind.endswith("part") else None)
        )

    def push(self, record: Json, out: Projection) -> None:
        out.enter(out.identity)
        kind, value = _unwrapped(record)
        self._read(kind, value, out)
        for message in mappings(record.get("messages")):
            if "type" in message:
                self._read("session_message", message, out)
                continue
            self._read("message", mapping(message.get("info")), out)
            for part in mappings(message.get("parts")):
                self._read("part", part, out)

    def _read(self, kind: str, value: Json, out: Projection) -> None:
        start = out.mark
        match kind:
            case "session" | "session_v2":
                self._session(value, out)
            case "message":
                self.conversation.add_message(value, out)
            case "part":
                self.conversation.add_part(value, out)
            case "session_message":
                version2.add_message(value, self.conversation, out)
            case "session_part":
                version2.add_part(value, self.conversation, out)
            case _:
                out.unknown(kind)
        out.note_activity()
        if self.reverted_from and value.get("id") == self.reverted_from:
            self.is_reverted = True
        if self.is_reverted:
            out.abandon(start)

    def _session(self, info: Json, out: Projection) -> None:
        title, revert = string(info.get("title")) or "", mapping(info.get("revert"))
        name = None if _UNTITLED.fullmatch(title) else title or None
        place = mapping(info.get("location")) or info
        out.describe(name=name, working_directory=string(place.get("directory")))
        if origin := string(info.get("fork_session_id") or mapping(info.get("fork")).get("sessionID")):
            out.forked_from(origin)
        if parent := string(info.get("parentID") or info.get("parent_id")):
            out.delegated_from(parent)
        self.reverted_from = string(revert.get("partID") or revert.get("messageID"))
        self.is_reverted = False


def _unwrapped(record: Json) -> tuple[str, Json]:
    """What a Record is, and its object as an export has it. The database moves the id and the type to columns."""
    if "locator" not in record:
        return "session", mapping(record.get("info"))
    value = mapping(record.get("value"))
    if type(value.get("data")) is dict:
        value = value["data"] | {name: value[name] for name in ("id", "type") if name in value}
    return str(record["locator"]).partition("/")[0], value


def _local_server(command: list[str]) -> Json:
    return {"type": "local", "command": command}

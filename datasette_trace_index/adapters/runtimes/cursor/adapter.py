"""Cursor: a Session may be in a transcript, the editor's database and the command line's, under one id."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    Json,
    Projection,
    is_unique_id,
    mapping,
    mappings,
    string,
)

from . import bubbles, files, messages, tools
from .cli_store import CliStore
from .conversation import Conversation, describe
from .editor_store import CONTENT, SESSION, EditorStore, session_head


class Cursor(Adapter):
    runtime = "cursor"
    title = "Cursor"
    colour = "#7a7466"
    dot_folder = ".cursor"
    telling_arguments = ("glob_pattern", "globPattern", "search_term")
    other_suffixes = (".txt",)
    stores = (EditorStore, CliStore)
    edits = staticmethod(tools.asked_edits)

    talk: Conversation = field(default_factory=Conversation)
    sent: messages.Messages = field(default_factory=messages.Messages)
    shown: bubbles.Bubbles = field(default_factory=bubbles.Bubbles)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        if "bubbles" in record:
            return string(mapping(record.get("data")).get("composerId"))
        message = mapping(record.get("message"))
        if record.get("role") not in ("user", "assistant") or "content" not in message or "type" in record:
            return None
        place = files.place_of(path)
        # Any chat log could have this shape.
        is_cursors = place.get("project") or "<user_query>" in str(message["content"])
        return place.get("id") if is_cursors else None

    @classmethod
    def id_in_path(cls, path: str) -> str | None:
        place = files.place_of(path) if "agent-transcripts" in path else {}
        return place.get("id")

    @classmethod
    def skip_reason(cls, path: str) -> str | None:
        if path.endswith(".txt") and cls.id_in_path(path):
            return "Cursor's early transcripts in plain text are not read; its database has the same Sessions"
        return None

    @classmethod
    def roots(cls) -> Iterable[Path]:
        return files.roots()

    @classmethod
    def extensions(cls) -> Extensions:
        return Extensions(files.home(), files.home() / "skills", files.home() / "mcp.json")

    @classmethod
    def resume_command(cls, native_id: str) -> list[str] | None:
        return ["cursor-agent", "--resume", native_id] if is_unique_id(native_id) else None

    def occurred_at(self, record: Json) -> int | None:
        value = mapping(record.get("value") or record.get("message") or record.get("data"))
        is_prompt = "user" in (record.get("role"), value.get("role"))
        return messages.time_of(value) if is_prompt else bubbles.time_of(value)

    def push(self, record: Json, out: Projection) -> None:
        out.enter(out.identity)
        if "locator" in record:
            self._push_row(str(record["locator"]), record.get("value"), out)
        elif "bubbles" in record:
            self._push_dump(record, out)
        else:
            self._push_line(record, out)

    def _push_row(self, locator: str, value: object, out: Projection) -> None:
        (table, _, key), row = locator.partition("/"), mapping(value)
        if table == "meta":
            describe(row, out)
            self.sent.model = (
                None if row.get("lastUsedModel") == "default" else string(row.get("lastUsedModel"))
            )
        elif table == "blobs":
            self.sent.push(row.get("role"), row, self.talk, out)
        elif key.startswith(SESSION):
            self.shown.start(row, out)
        elif key.startswith(CONTENT):
            self.shown.contents[key] = string(value) or ""
        else:
            self.shown.push(row, self.talk, out)

    def _push_dump(self, dump: Json, out: Projection) -> None:
        """One Session's rows from the editor's database, as the program toolpath writes them to a file."""
        self.shown.start(session_head(mapping(dump.get("data")), mapping(dump.get("head"))), out)
        for digest, content in mapping(dump.get("content_blobs")).items():
            self.shown.contents[CONTENT + digest] = string(content) or ""
        for bubble in mappings(dump["bubbles"]):
            out.at = bubbles.time_of(bubble)
            self.shown.push(bubble, self.talk, out)
            out.note_activity()

    def _push_line(self, line: Json, out: Projection) -> None:
        place, message = files.place_of(out.path), mapping(line.get("message"))
        out.describe(second_hand=True)
        if parent := place.get("parent"):
            out.delegated_from(parent)
        if (project := place.get("project")) and out.session.description.working_directory is None:
            for given in (mapping(block.get("input")) for block in mappings(message.get("content"))):
                path = tools.path_in(given) or tools.folder_in(given) or ""
                out.describe(working_directory=files.folder_named(project, path))
        if line.get("type") != "turn_ended":
            self.sent.push(line.get("role") or line.get("type"), message, self.talk, out)
        elif line.get("status") == "success":
            self.talk.end("completed", None, out)
        else:
            is_aborted = "abort" in f"{line.get('status')} {line.get('error')}".lower()
            self.talk.end("interrupted" if is_aborted else "failed", string(line.get("error")), out)

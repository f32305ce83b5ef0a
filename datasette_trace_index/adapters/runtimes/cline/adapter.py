"""Cline: a document of messages for each Session or, from the older extension, a folder for each task."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    Json,
    Projection,
    count,
    epoch_ms,
    home_folder,
    json_object,
    mapping,
    mappings,
    string,
    text_of,
)

from . import files
from .conversation import Conversation
from .shown import Display, is_entry
from .task import Task
from .tools import asked_edits

_SUBAGENTS = "subagents.json"
# When the extension resumes a task, it copies that to a Session of the same id, and then adds this message.
_END_OF_COPIED_TASK = "Warning: this is a legacy conversation, which means tool names may have changed."


class _Extension(Adapter):
    """What the editor extensions of Cline and Roo Code have in common."""

    rules = 2
    edits = staticmethod(asked_edits)

    task: Task = field(default_factory=Task)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        """A task's file that was copied out of `tasks/`."""
        file, first = Path(path), next(iter(mappings(record.get("value"))), {})
        is_task = is_entry(first) or (file.name == files.SENT and "role" in first)
        if not is_task or files.runtime_of(file.parent) != cls.runtime:
            return None
        return str(first["ts"]) if is_entry(first) and not file.parent.name.isdigit() else file.parent.name

    @classmethod
    def skip_reason(cls, path: str) -> str | None:
        is_twin = path.endswith(files.SENT) and Path(path).with_name(files.SHOWN).exists()
        return f"the same task as the {files.SHOWN} beside it" if is_twin else None

    @classmethod
    def roots(cls) -> Iterable[Path]:
        return files.task_folders(cls.runtime)

    def push(self, record: Json, out: Projection) -> None:
        self.task.read(record.get("value"), self.runtime, out)


class Roo(_Extension):
    runtime = "roo"
    title = "Roo Code"
    colour = "#a5744f"
    stores = (files.RooTasks,)


class Cline(_Extension):
    runtime = "cline"
    title = "Cline"
    colour = "#9663c9"
    dot_folder = ".cline"
    telling_arguments = ("regex", "question", "tool_name")
    stores = (files.Tasks,)

    printout: Display = field(default_factory=Display)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        if type(record.get("messages")) is list and "updated_at" in record and "agent" in record:
            return string(record.get("sessionId"))
        return str(record["ts"]) if is_entry(record) else super().identify(record, path)

    @classmethod
    def roots(cls) -> Iterable[Path]:
        data = files.data_folder()
        return [
            home_folder("CLINE_SESSION_DATA_DIR", str(data / "sessions")),
            data / "tasks",
            *super().roots(),
        ]

    @classmethod
    def extensions(cls) -> Extensions:
        settings = files.data_folder() / "settings" / "cline_mcp_settings.json"
        return Extensions(files.home(), files.home() / "skills", settings)

    @classmethod
    def skip_reason(cls, path: str) -> str | None:
        stem = path.removesuffix(".json").removesuffix(".compaction")
        is_side = path.endswith(".json") and Path(stem + files.MESSAGES).exists()
        return "part of a Session, read with its messages" if is_side else super().skip_reason(path)

    @classmethod
    def metadata_files(cls, path: str) -> Iterable[str]:
        return map(str, files.side_files(Path(path))) if path.endswith(files.MESSAGES) else ()

    @classmethod
    def metadata_excerpts(cls, path: str) -> dict[str, bytes]:
        subagents = path.endswith(files.MESSAGES) and files.subagents_beside(Path(path))
        return {_SUBAGENTS: msgspec.json.encode({"subagents": subagents})} if subagents else {}

    @classmethod
    def resume_command(cls, native_id: str) -> list[str] | None:
        return None if "__" in native_id or native_id.isdigit() else ["cline", "--id", native_id]

    def occurred_at(self, record: Json) -> int | None:
        return epoch_ms(next(iter(mappings(record.get("messages"))), record).get("ts"))

    def push(self, record: Json, out: Projection) -> None:
        if "locator" in record:
            super().push(record, out)
        elif "messages" in record:
            _read_session(record, out)
        else:
            self.printout.add_printed(record, out)


def _read_session(document: Json, out: Projection) -> None:
    out.enter(out.identity)
    sides = list(map(json_object, out.metadata.values()))
    manifest = next((side for side in sides if "session_id" in side), {})
    compaction = next((side for side in sides if "source_message_count" in side), {})
    forked_at = _describe(document, manifest, out)
    conversation = Conversation(model=string(manifest.get("model")))
    conversation.calls.subagents = json_object(out.metadata.get(_SUBAGENTS)).get("subagents", [])
    if prompt := string(document.get("system_prompt")):
        out.add("runtime.instructions", prompt, key=f"{out.identity}/system")
    messages = mappings(document.get("messages"))
    if (compacted := count(compaction.get("source_message_count"))) is not None:
        summaries = [
            m for m in mappings(compaction.get("messages")) if "summary" in mapping(m.get("metadata"))
        ]
        messages[compacted:compacted] = summaries
    texts = [text_of(message.get("content")) or "" for message in messages]
    copied = next((n + 1 for n, text in enumerate(texts) if text.startswith(_END_OF_COPIED_TASK)), 0)
    if copied:
        # The task's own files tell all this better, and it must not count twice.
        out.describe(second_hand=True)
        copy = text_of(texts[:copied])
        out.add("runtime.context", copy, category="session_reference", key=f"{out.identity}/task")
    for position, message in enumerate(messages[copied:], copied):
        at, id = epoch_ms(message.get("ts")), string(message.get("id"))
        out.at, out.replayed = at or out.at, (at or out.at or 0) < forked_at
        # A fork's copies keep their ids and times.
        conversation.add_message(message, f"{id}@{at}" if id else f"{out.identity}/{position}", out)
    if manifest.get("session_id") == out.identity and out.in_loop:
        if manifest.get("status") == "cancelled":
            out.end_loop("interrupted")
        elif manifest.get("status") == "failed":
            out.end_loop("failed")


def _describe(document: Json, manifest: Json, out: Projection) -> int:
    """Returns when the Session was forked from another, or 0."""
    metadata = mapping(manifest.get("metadata"))
    branch = string(mapping(metadata.get("git")).get("branch"))
    out.describe(working_directory=string(manifest.get("cwd")), git_branch=branch)
    if document.get("agent") != "lead":
        origin = mapping(document.get("origin"))
        out.delegated_from(string(origin.get("parentThreadId")) or out.identity.partition("__")[0])
        return 0
    out.describe(name=string(metadata.get("title")))
    fork = mapping(metadata.get("fork"))
    if forked_from := string(fork.get("forkedFromSessionId")):
        out.forked_from(forked_from)
    return epoch_ms(fork.get("forkedAt")) or 0

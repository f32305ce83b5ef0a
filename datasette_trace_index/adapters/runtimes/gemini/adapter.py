"""Gemini CLI: one JSON document, or a log of changes to one.

The log is not replayed as Gemini CLI replays it, which would lose rewound and compacted turns.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, field
from xxhash import xxh3_64_intdigest as hash64

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    ItemRef,
    Json,
    Projection,
    Retention,
    Role,
    count,
    epoch_ms,
    has_images,
    home_folder,
    is_unique_id,
    mapping,
    mappings,
    string,
    text_of,
)

from . import files, tools
from .edits import asked_edits
from .prompts import opens_history, parts, passages, spoken, workspace

_MADE_UP_REPLIES = ("Got it. Thanks for the additional context!", "Binary content received.")
# A request that is cancelled at once is written a few milliseconds after the notice that says so.
_CANCEL_RACE_MS = 200


class _Message(Struct, array_like=True):
    id: str
    mark: int
    digest: int | None  # of its words
    loop: int | None = None
    items: dict[str, ItemRef] = {}  # by the part of the message that each one tells
    has_calls: bool = False


class Gemini(Adapter):
    runtime = "gemini"
    title = "Gemini CLI"
    rules = 2
    colour = "#3f86ee"
    retention = Retention(30, "general.sessionRetention in its settings.json")
    dot_folder = ".gemini"
    telling_arguments = ("dir_path",)
    edits = staticmethod(asked_edits)

    is_subagent: bool = False
    project_hash: str | None = None
    is_working: bool = False  # the agent is between tool calls, so what the person types is steering
    cancelled_at: int | None = None  # when a request that has no line yet was cancelled
    messages: dict[str, _Message] = field(default_factory=dict)
    history: list[str] = field(default_factory=list)  # the messages that no rewind undid
    outputs: dict[str, ItemRef] = field(default_factory=dict)  # by call id
    unclaimed_outputs: set[str] = field(default_factory=set)  # those written before their calls
    # Message ids by digest, while history is being written again under new ids.
    originals: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        if _is_header(record):
            id = string(record["sessionId"]) or ""
            return id if record.get("kind") == "subagent" else _native_id(id, record)
        if type(record.get("$set")) is dict:
            return string(record["$set"].get("sessionId")) or ""
        return "" if record.get("type") == "gemini" and "id" in record else None

    @classmethod
    def roots(cls) -> Iterable[Path]:
        home = home_folder("GEMINI_CLI_HOME")
        sandboxed = home / ".cache"  # on macOS
        return [home / ".gemini" / "tmp", sandboxed / ".gemini" / "tmp"]

    @classmethod
    def skip_reason(cls, path: str) -> str | None:
        return "a copy that Gemini CLI set aside" if files.is_set_aside(path) else None

    @classmethod
    def metadata_files(cls, path: str) -> Iterable[str]:
        project = files.project_folder(path)
        return [os.path.join(project, files.PROJECT_ROOT)] if project else []

    @classmethod
    def metadata_excerpts(cls, path: str) -> dict[str, bytes]:
        if not (root := files.registered_root(path)):
            return {}
        project = "../../" if files.parent_session(path) else "../"
        return {project + files.PROJECT_ROOT: root.encode()}

    @classmethod
    def extensions(cls) -> Extensions:
        home = home_folder("GEMINI_CLI_HOME") / ".gemini"
        return Extensions(home, home / "skills", home / "settings.json")

    @classmethod
    def resume_command(cls, native_id: str) -> list[str]:
        return ["gemini", "--resume", native_id.partition("@")[0]]

    def occurred_at(self, record: Json) -> int | None:
        changes = mapping(record.get("$set"))
        return epoch_ms(record.get("timestamp") or record.get("startTime") or changes.get("lastUpdated"))

    def push(self, record: Json, out: Projection) -> None:
        if out.progress.current is None:
            out.enter(self.identify(record, out.path) or out.identity or out.fingerprint.hex()[:32])
            self._begin(record, out)
        if _is_header(record):
            self._set(record, out)
        elif "$set" in record:
            self._set(mapping(record["$set"]), out)
        elif "$rewindTo" in record:
            self._rewind(string(record["$rewindTo"]), out)
        elif "$patch" in record:
            # It masks or drops what the model sees; what happened stays as it was.
            self.originals = {}
        else:
            self._message(record, False, out)

    def _begin(self, record: Json, out: Projection) -> None:
        for root in out.metadata.values():
            out.describe(working_directory=files.named_root(root))
        if parent := files.parent_session(out.path):
            self.is_subagent = True
            out.delegated_from(_native_id(parent, record))

    def _set(self, changes: Json, out: Projection) -> None:
        self.project_hash = string(changes.get("projectHash")) or self.project_hash
        self.is_subagent |= changes.get("kind") == "subagent"
        if not self.is_subagent:  # whose summary is its result
            out.describe(name=string(changes.get("summary")))
        if "sessionId" in changes:
            self.is_working = False  # resumed, perhaps after a crash that left the Loop open
        if listed := mappings(changes.get("messages")):
            self._expect_copies({string(message.get("id")) for message in listed})
            written_at = out.at
            for message in listed:
                out.at = epoch_ms(message.get("timestamp")) or written_at
                out.note_activity()
                self._message(message, True, out)
            out.at = written_at
        if changes.keys() != {"lastUpdated"}:  # which follows every message, a copy too
            self.originals = {}

    def _expect_copies(self, kept_ids: set[str | None]) -> None:
        self.originals = {}
        for id in self.history:
            if id not in kept_ids and (digest := self.messages[id].digest) is not None:
                self.originals.setdefault(digest, []).append(id)

    def _rewind(self, id: str | None, out: Projection) -> None:
        target = self.messages.get(id or "")
        if target is None or target.id not in self.history:
            return
        out.abandon(target.mark)
        del self.history[self.history.index(target.id) :]
        self.is_working = False

    def _message(self, record: Json, is_listed: bool, out: Projection) -> None:
        kind, text = record.get("type"), spoken(record.get("content"))
        id = string(record.get("id")) or f"{out.position}.{len(self.messages)}"
        digest = hash64(f"{kind} {text.strip()}".encode()) if text else None
        if record.get("tokens"):
            self.originals = {}
        elif id not in self.messages:
            if kind == "user" and not is_listed and text and opens_history(text):
                self._expect_copies(set())  # as when tool output is masked
            if same := self.originals.get(digest or 0):
                self.messages[id] = self.messages[same.pop()]
        message = self.messages.get(id)
        is_new = message is None
        if message is None:
            message = self.messages[id] = _Message(id, out.mark, digest)
            self.history.append(id)
        for item in message.items.values():
            out.witness(item)
        out.within = message.loop
        if kind == "gemini":
            # A list's entries are reshaped or masked, so they only add to what is known.
            if is_new or (id == message.id and not is_listed):
                message.digest = digest
                self._response(record, text, message, out)
        elif kind == "user":
            self._tool_results(record, message, out)
            if is_new:
                self._user(record, is_listed, message, out)
        elif is_new:
            self._notice(record, text, message, out)

    def _user(self, record: Json, is_listed: bool, message: _Message, out: Projection) -> None:
        for number, (role, text, category) in enumerate(passages(record, is_listed)):
            members: Json = {"category": category} if category else {}
            if role.startswith("human."):
                members["has_images"] = has_images(record.get("content"))
                if not text and not members["has_images"]:
                    continue
                role = self._take_turn(role, message, out)
                if self.is_subagent:
                    role, members["peer"] = "agent.delegation", out.session.native_id
            elif role == "runtime.notice":
                out.reopen_loop()
            elif role == "runtime.compaction_summary" and not is_listed:
                self._expect_copies(set())
            elif category == "environment":
                out.describe(working_directory=workspace(text or ""))
            part = f"passage{number}"
            message.items[part] = out.add(role, text, heuristic=True, key=_key(message, part, out), **members)
        if self.cancelled_at and out.at and 0 <= out.at - self.cancelled_at < _CANCEL_RACE_MS:
            out.end_loop("interrupted")
        self.cancelled_at = None

    def _take_turn(self, role: Role, message: _Message, out: Projection) -> Role:
        if out.loop and (role == "human.steering" or (out.in_loop and self.is_working)):
            out.reopen_loop()
            return "human.steering"
        out.open_loop(key=_key(message, "loop", out))
        self.is_working = False
        return "human.request"

    def _tool_results(self, record: Json, message: _Message, out: Projection) -> None:
        for number, part in enumerate(parts(record.get("content"))):
            if not (response := mapping(part.get("functionResponse"))):
                continue
            id = string(response.get("id")) or f"{message.id}.{number}"
            if id in self.outputs:
                out.witness(self.outputs[id])
            else:
                call = {"name": response.get("name"), "result": [part]}
                self.outputs[id] = tools.add_result(call, None, _key(message, f"result{number}", out), out)
                self.unclaimed_outputs.add(id)

    def _notice(self, record: Json, text: str | None, message: _Message, out: Projection) -> None:
        kind, shows_images = record.get("type"), has_images(record.get("content"))
        is_known = kind in ("info", "warning", "error")
        if not is_known:
            out.unknown(kind or next(iter(record), "empty object"))
        if text or shows_images:
            message.items["text"] = out.add(
                "runtime.notice" if is_known else "runtime.unknown",
                text,
                key=_key(message, "text", out),
                has_images=shows_images,
            )
        said = text if text and kind == "info" else ""
        is_cancelled = said.startswith("Request cancelled.")
        if not out.in_loop:
            self.cancelled_at = out.at if is_cancelled else None
        elif is_cancelled:
            out.end_loop("interrupted")
        elif kind == "error" or said.startswith("This request failed"):
            out.end_loop("failed")

    def _response(self, record: Json, text: str | None, message: _Message, out: Projection) -> None:
        if not record.get("tokens") and (text_of(record.get("content")) or "").startswith(_MADE_UP_REPLIES):
            return
        calls = mappings(record.get("toolCalls"))
        is_copy = bool(self.originals) and not (text or calls or record.get("tokens"))
        if is_copy:
            return
        is_first_sight = message.loop is None
        if is_first_sight:
            message.loop = out.loop.number if out.loop else out.open_loop(key=_key(message, "loop", out))
        self._words(record, text, message, out)
        gained_calls = bool(calls) and not message.has_calls
        message.has_calls |= bool(calls)
        for number, call in enumerate(calls):
            self._call(call, string(call.get("id")) or str(number), message, out)
        out.model(string(record.get("model")))
        _count_usage(record, message, out)
        if is_first_sight or gained_calls or (out.in_loop and self.history[-1:] == [message.id]):
            self._settle_loop(calls, message, out)

    def _words(self, record: Json, text: str | None, message: _Message, out: Projection) -> None:
        for number, thought in enumerate(mappings(record.get("thoughts"))):
            if (part := f"thought{number}") not in message.items:
                subject = string(thought.get("subject"))
                summary = "\n\n".join(
                    filter(None, [subject and f"**{subject}**", string(thought.get("description"))])
                )
                message.items[part] = out.add(
                    "agent.reasoning", summary or None, key=_key(message, part, out), representation="summary"
                )
        shows_images = has_images(record.get("content"))
        if "text" in message.items:
            out.amend(message.items["text"], text=text)
        elif (text and not text.isspace()) or shows_images:
            message.items["text"] = out.add(
                "agent.commentary",
                text,
                heuristic=True,
                key=_key(message, "text", out),
                has_images=shows_images,
            )

    def _call(self, call: Json, id: str, message: _Message, out: Projection) -> None:
        if self.project_hash and out.session.description.working_directory is None:
            path = string(mapping(call.get("resultDisplay")).get("filePath")) or tools.file_path(call)
            out.describe(working_directory=path and files.proven_root(path, self.project_hash))
        asked, answered = f"call/{id}", f"result/{id}"
        if asked not in message.items:
            message.items[asked] = tools.add_call(call, _key(message, asked, out), out)
        if child := string(call.get("agentId")):  # known only once the subagent has finished
            out.amend(message.items[asked], peer=child)
        if id in self.unclaimed_outputs:
            self.unclaimed_outputs.remove(id)
            message.items[answered] = self.outputs[id]
            out.amend(self.outputs[id], call=message.items[asked])
            out.witness(self.outputs[id])
        elif answered not in message.items and tools.has_result(call):
            result = tools.add_result(call, message.items[asked], _key(message, answered, out), out)
            message.items[answered] = self.outputs[id] = result

    def _settle_loop(self, calls: list[Json], message: _Message, out: Projection) -> None:
        """Text is written before its calls, so a stop can be taken back."""
        if out.loop is None or out.loop.outcome == "interrupted":
            return
        self.is_working = message.has_calls
        if calls and all(call.get("status") == "cancelled" for call in calls):
            out.end_loop("interrupted")
        elif (answer := tools.submitted(calls)) is not None:
            if answer and "answer" not in message.items:
                message.items["answer"] = out.add(
                    "agent.commentary", answer, key=_key(message, "answer", out)
                )
            out.end_loop("completed", message.items.get("answer"))
        elif "text" in message.items and not message.has_calls:
            out.end_loop("completed", message.items["text"], heuristic=True)
        else:
            out.reopen_loop()


def _is_header(record: Json) -> bool:
    return "sessionId" in record and "projectHash" in record and "type" not in record


def _native_id(id: str, header: Json) -> str:
    """An id that was chosen with `--session-id` is unique only in its project."""
    project = string(header.get("projectHash"))
    return f"{id}@{project[:8]}" if id and project and not is_unique_id(id) else id


def _key(message: _Message, part: str, out: Projection) -> str:
    """Message ids repeat across Sessions, and are equal in a document and the log made from it."""
    return f"{out.session.native_id}/{message.id}/{part}"


def _count_usage(record: Json, message: _Message, out: Projection) -> None:
    tokens = {name: count(number) for name, number in mapping(record.get("tokens")).items()}
    prompt, output, thoughts = tokens.get("input"), tokens.get("output"), tokens.get("thoughts")
    if output is not None:
        out.usage(
            _key(message, "usage", out),
            string(record.get("model")),
            item=min(message.items.values(), default=None),
            input=None if prompt is None else count(prompt + (tokens.get("tool") or 0)),
            cached=tokens.get("cached"),
            output=output + (thoughts or 0),
            reasoning=thoughts,
        )

"""Antigravity: numbered steps, with no header, no call ids and no end markers."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from datasette_trace_index.adapters import (
    ATTRIBUTES,
    Adapter,
    ItemRef,
    Json,
    Projection,
    Role,
    count,
    epoch_ms,
    integer,
    json_object,
    local_path,
    mappings,
    string,
    text_of,
    usual_script,
)

from . import files, tools
from .edits import asked_edits

_EXCERPT = "trace-index-conversation.json"
# How many steps may lie between a response and one of its results.
_MAX_DISTANCE = 128
_SYSTEM_ROLES: dict[str, Role] = {
    "EPHEMERAL_MESSAGE": "runtime.notice",
    "ERROR_MESSAGE": "runtime.notice",
    "SYSTEM_MESSAGE": "runtime.notice",
    "CHECKPOINT": "runtime.compaction_summary",
    "CONVERSATION_HISTORY": "runtime.context",
    "KNOWLEDGE_ARTIFACTS": "runtime.context",
    "DIRECTORY_RULES": "runtime.instructions",
}
_MODEL_CHANGE = re.compile(r"`Model Selection` from .{1,100}? to (.{1,100}?)(?: \((\w+)\))?\.(?:\s|$)")
_MESSAGE = re.compile(r"\[Message\] timestamp=\S+ sender=(\S+) priority=\S+ content=")
_OBJECTIVE = re.compile(r"^# USER Objective:\n[# ]*(.+)", re.M)


class _Call(Struct, array_like=True):
    items: list[ItemRef]  # several for one call that starts several subagents
    delegates: bool
    is_answered: bool = False


class _Step(Struct, array_like=True):
    key: str
    type: str
    created_at: str
    is_result: bool
    is_running: bool = False
    loop: int | None = None
    items: dict[str, ItemRef] = {}  # by the part of the step that each one tells
    calls: list[_Call] = []  # those that a response made, or the one that a result answers
    children: list[str] = []


class Antigravity(Adapter):
    runtime = "antigravity"
    title = "Antigravity"
    rules = 2
    colour = "#c9a211"
    dot_folder = ".gemini"
    telling_arguments = ("Pattern", "Query", "SearchQuery", "Url", "DirectoryPath")
    other_suffixes = files.DATABASE_SUFFIXES
    edits = staticmethod(asked_edits)

    steps: dict[int, _Step] = field(default_factory=dict)
    children: set[str] = field(default_factory=set)
    tasks: dict[str, ItemRef] = field(default_factory=dict)  # the output that each began with
    model: str | None = None
    effort: str | None = None

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        texts = (record.get(name) for name in ("source", "type", "status", "created_at"))
        if type(record.get("step_index")) is not int or any(type(text) is not str for text in texts):
            return None
        return cls.id_in_path(path) or ""

    @classmethod
    def id_in_path(cls, path: str) -> str | None:
        return os.path.basename(files.conversation_folder(path) or "") or None

    @classmethod
    def roots(cls) -> Iterable[Path]:
        home = Path.home() / ".gemini"
        return [home / name / folder for name in files.APPLICATIONS for folder in ("brain", "conversations")]

    @classmethod
    def skip_reason(cls, path: str) -> str | None:
        if os.path.basename(path) == _EXCERPT:
            return "a title and workspace, read with their Session"
        return files.skip_reason(path)

    @classmethod
    def metadata_files(cls, path: str) -> Iterable[str]:
        return [os.path.join(os.path.dirname(path), _EXCERPT)]

    @classmethod
    def metadata_excerpts(cls, path: str) -> dict[str, bytes]:
        description = files.description(path)
        return {_EXCERPT: msgspec.json.encode(description)} if description else {}

    @classmethod
    def resume_command(cls, native_id: str) -> list[str]:
        return ["agy", "--conversation", native_id]

    def occurred_at(self, record: Json) -> int | None:
        return epoch_ms(record.get("created_at"))

    def push(self, record: Json, out: Projection) -> None:
        if out.enter(out.progress.current or out.identity or out.fingerprint.hex()[:32]):
            said = json_object(out.metadata.get(_EXCERPT))
            out.describe(name=string(said.get("title")), working_directory=string(said.get("workspace")))
        index = integer(record.get("step_index"))
        if index is None:
            index = -1 - out.position
        step = self._step(index, record, out)
        if step.type == "USER_INPUT":
            self._input(record, step, out)
        elif step.type == "PLANNER_RESPONSE":
            self._response(record, index, step, out)
        elif step.is_result:
            self._result(record, index, step, out)
        elif record.get("source") == "USER_EXPLICIT":
            # What the person did in the editor, in Antigravity's words.
            category = "file" if step.type in ("VIEW_FILE", "CODE_ACTION") else "internal"
            _put(step, "text", "runtime.context", string(record.get("content")), out, category=category)
        else:
            self._system(record, step, out)

    def _step(self, index: int, record: Json, out: Projection) -> _Step:
        """A step may be written again as it finishes; otherwise a number used again is another step."""
        kind, created_at = str(record.get("type")), str(record.get("created_at"))
        step = self.steps.get(index)
        if step and step.type == kind and (step.is_running or step.created_at == created_at):
            out.within = step.loop
            for item in step.items.values():
                out.witness(item)
        else:
            key = f"{out.session.native_id}/{index}" + (f"/{kind}/{created_at}" if step else "")
            is_result = record.get("source") == "MODEL" and kind != "PLANNER_RESPONSE"
            step = self.steps[index] = _Step(key, kind, created_at, is_result)
        step.is_running = record.get("status") == "RUNNING"
        return step

    def _open_loop(self, step: _Step, out: Projection) -> None:
        if step.loop is None:
            step.loop = out.open_loop(key=step.key)
            out.model(self.model, self.effort)

    def _input(self, record: Json, step: _Step, out: Projection) -> None:
        request, rest = _split_request(string(record.get("content")) or "")
        settings, rest = _take("USER_SETTINGS_CHANGE", rest)
        environment, rest = _take("ADDITIONAL_METADATA", rest)
        if change := _MODEL_CHANGE.search(settings):
            self.model, self.effort = change[1], change[2] and change[2].lower()
        self._open_loop(step, out)
        is_person = record.get("source") == "USER_EXPLICIT"
        role: Role = "human.request" if is_person else "runtime.context"
        _put(step, "request", role, request or None, out, has_images=_has_images(record))
        if environment:
            _put(
                step,
                "environment",
                "runtime.context",
                environment,
                out,
                heuristic=True,
                category="environment",
            )
        if settings:
            _put(step, "settings", "runtime.state", settings, out, heuristic=True)
        if rest := rest.strip():
            _put(step, "rest", "runtime.context", rest, out, heuristic=True)

    def _response(self, record: Json, index: int, step: _Step, out: Projection) -> None:
        if out.loop is None:
            self._open_loop(step, out)
        step.loop = out.loop.number if out.loop else None
        if thinking := string(record.get("thinking")):
            _put(step, "thinking", "agent.reasoning", thinking, out, representation="full")
        if text := string(record.get("content")):
            _put(step, "text", "agent.commentary", text, out, heuristic=True, has_images=_has_images(record))
        for call in mappings(record.get("tool_calls"))[len(step.calls) :]:
            step.calls.append(self._call(call, step, out))
        model = string(record.get("model"))
        out.model(model)
        _count_usage(record, step, model or self.model, out)
        if step.calls or step.is_running:
            out.reopen_loop()
        elif record.get("status") == "ERROR":
            out.end_loop("failed")
        else:
            out.end_loop("completed", step.items.get("text"), heuristic=True)
        for later in range(index + 1, index + 1 + len(step.calls)):
            if (result := self.steps.get(later)) and result.is_result:
                self._pair(later, result, out)

    def _call(self, call: Json, step: _Step, out: Projection) -> _Call:
        name, arguments = string(call.get("name")), tools.arguments_of(call, files.is_full(out.path))
        part = f"call{len(step.calls)}"
        if name == "invoke_subagent":
            # When the list was cut it stays one text.
            listed = arguments.get("Subagents")
            tasks = [string(task.get("Prompt")) for task in mappings(listed)] or [string(listed)]
            items = [_put(step, f"{part}.{n}", "agent.delegation", task, out) for n, task in enumerate(tasks)]
            return _Call(items, True)
        command = string(arguments.get("CommandLine")) if name == "run_command" else None
        folder = local_path(arguments.get("Cwd"))
        step.items[part] = out.tool_call(
            name,
            arguments,
            scripts=usual_script(command, out, folder) if command else None,
            files=tools.touched_files(name, arguments),
            working_directory=folder,
            key=f"{step.key}/{part}",
        )
        return _Call([step.items[part]], False)

    def _result(self, record: Json, index: int, step: _Step, out: Projection) -> None:
        text = text_of([record.get("content"), record.get("error")])
        item = _put(step, "text", "tool.output", text, out, heuristic=True, **tools.result_members(record))
        if task := tools.task_started(text):
            self.tasks[task] = item
        if not step.calls or step.calls[0].delegates:
            step.children = tools.children_named(text)
        self._pair(index, step, out)

    def _pair(self, index: int, result: _Step, out: Projection) -> None:
        """The nth result after a response, by step number, answers its nth call."""
        if not result.calls and (call := self._call_answered_at(index)):
            call.is_answered = True
            result.calls = [call]
            out.amend(result.items["text"], call=call.items[0])
        if not result.calls:
            return
        if result.calls[0].delegates:
            for child in result.children:
                self.children.add(child)
                out.spawned(child)
            for delegation, child in zip(result.calls[0].items, result.children, strict=False):
                out.amend(delegation, peer=child)
        result.children = []

    def _call_answered_at(self, index: int) -> _Call | None:
        rank = 0
        for earlier in range(index - 1, index - _MAX_DISTANCE, -1):
            step = self.steps.get(earlier)
            if step and step.type in ("PLANNER_RESPONSE", "USER_INPUT"):
                candidates = step.calls[rank : rank + 1] + step.calls
                return next((call for call in candidates if not call.is_answered), None)
            rank += step is None or step.is_result
        return None

    def _system(self, record: Json, step: _Step, out: Projection) -> None:
        text = text_of([record.get("content"), record.get("error")])
        role = _SYSTEM_ROLES.get(step.type, "runtime.unknown")
        if role == "runtime.unknown":
            out.unknown(step.type)
        # An empty response looks like a stop until its error follows, and a retry follows the error.
        loop = out.loop
        is_failure = step.type == "ERROR_MESSAGE" and loop is not None and loop.answer is None
        if loop and step.type != "SYSTEM_MESSAGE" and (is_failure or loop.outcome == "failed"):
            out.within = loop.number
        if step.type == "SYSTEM_MESSAGE" and text:
            self._message(text, step, out)
        elif text:
            _put(step, "text", role, text, out)
        if step.type == "CHECKPOINT" and not out.session.description.name:
            objective = _OBJECTIVE.search(text or "")
            out.describe(name=objective[1].strip() if objective else None)
        if is_failure:
            out.end_loop("failed")

    def _message(self, text: str, step: _Step, out: Projection) -> None:
        header = _MESSAGE.search(text)
        if header and header[1] != "system" and not out.in_loop:
            self._open_loop(step, out)
        if header and header[1] in self.tasks and (outcome := tools.task_outcome(text[header.end() :])):
            out.witness(self.tasks[header[1]])
            out.amend(self.tasks[header[1]], **outcome)
        if header and header[1] in self.children:
            report = text[header.end() :].rstrip().removesuffix("</SYSTEM_MESSAGE>").rstrip()
            _put(step, "text", "subagent.report", report, out, heuristic=True, peer=header[1])
        else:
            _put(step, "text", "runtime.notice", text, out, heuristic=True)


def _put(step: _Step, part: str, role: Role, text: str | None, out: Projection, **members: Any) -> ItemRef:
    """Add a part of a step, or give it the words of the step's latest line."""
    if part in step.items:
        out.amend(step.items[part], text=text, **members)
    else:
        step.items[part] = out.add(role, text, key=f"{step.key}/{part}", **members)
    return step.items[part]


def _split_request(content: str) -> tuple[str, str]:
    """The person's words, which may quote any tag, and what surrounds them."""
    before, opening, inside = _around("USER_REQUEST", content)
    if not opening:
        words, tag, after = _around("ADDITIONAL_METADATA", content)
        return words.strip(), tag + after
    words, closing, after = inside.rpartition("</USER_REQUEST>")
    return (words.strip(), before + after) if closing else (inside.strip(), before)


def _around(tag: str, text: str) -> tuple[str, str, str]:
    """As `str.partition`, at the first opening tag of this name."""
    found = re.search(f"<{tag}{ATTRIBUTES}>", text)
    return (text[: found.start()], found[0], text[found.end() :]) if found else (text, "", "")


def _take(tag: str, text: str) -> tuple[str, str]:
    before, _, inside = _around(tag, text)
    taken, _, after = inside.partition(f"</{tag}>")
    return taken.strip(), before + after


def _has_images(record: Json) -> bool:
    return any(str(media.get("mime_type")).startswith("image/") for media in mappings(record.get("media")))


def _count_usage(record: Json, step: _Step, model: str | None, out: Projection) -> None:
    fresh, cached = count(record.get("input_tokens")), count(record.get("cache_read_tokens"))
    if (output := count(record.get("output_tokens"))) is not None:
        prompt = None if fresh is None else count(fresh + (cached or 0))
        first = min(step.items.values(), default=None)
        out.usage(step.key, model, item=first, input=prompt, cached=cached, output=output)

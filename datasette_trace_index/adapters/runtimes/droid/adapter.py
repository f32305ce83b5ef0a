"""Factory Droid: a header, then messages of Anthropic-style blocks."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    Json,
    Outcome,
    Projection,
    Role,
    blocks_of,
    has_images,
    home_folder,
    mapping,
    opening_of,
    string,
    text_of,
)

from . import settings
from .tools import Calls, add_task_report, asked_edits

_UNTITLED = "New Session"
_REMINDERS = ("<system-reminder>", "<system-notification>")
_MENTIONED_FILE = re.compile(r"Contents of [^\n]+:\n")
_BRANCH = re.compile(r"\n% git status --short --branch\n## (?:No commits yet on )?(\S+?)(?:\.\.\.|\n)")
_INTERRUPTIONS = ("Request interrupted by user", "Request cancelled by user")
# Every other reason names an error.
_OUTCOMES: dict[str | None, Outcome] = {
    "completed": "completed",
    "spec_handoff": "completed",
    "cancelled": "interrupted",
    "permission_rejected": "interrupted",
    "process_exit": "interrupted",
}


class Droid(Adapter):
    runtime = "droid"
    title = "Factory Droid"
    rules = 2
    colour = "#b8902a"
    dot_folder = ".factory"
    telling_arguments = ("directory_path", "skill")
    edits = staticmethod(asked_edits)

    last_copied: str | None = None  # in a fork, the id that ends the copied messages, until it comes
    calls: Calls = field(default_factory=Calls)
    totals: settings.Totals = field(default_factory=settings.Totals)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        if record.get("type") == "session_start" and "title" in record:
            return string(record.get("id"))
        is_message = record.get("type") == "message" and "role" in mapping(record.get("message"))
        return settings.session_named_by(path) if is_message else None  # the header is lost

    @classmethod
    def roots(cls) -> Iterable[Path]:
        return [_home() / "sessions"]

    @classmethod
    def extensions(cls) -> Extensions:
        return Extensions(_home(), _home() / "skills", _home() / "mcp.json")

    @classmethod
    def skip_reason(cls, path: str) -> str | None:
        return "a Session's settings, read with its trace" if settings.is_settings(path) else None

    @classmethod
    def metadata_files(cls, path: str) -> Iterable[str]:
        return settings.files_for(path)

    @classmethod
    def resume_command(cls, native_id: str) -> list[str]:
        return ["droid", "--resume", native_id]

    def push(self, record: Json, out: Projection) -> None:
        if out.enter(out.identity):
            self.totals = settings.read_totals(out)
        id = string(record.get("id"))
        # Not every id is random, and a fork's copies keep their times.
        out.key, out.replayed = id and f"{id}@{out.at}", self.last_copied is not None
        match kind := record.get("type"):
            case "session_start":
                self._header(record, out)
            case "message":
                self._message(id, mapping(record.get("message")), out)
                if id == self.last_copied:
                    self.last_copied = None
            case "agent_turn_outcome":
                outcome = _OUTCOMES.get(string(record.get("reason")), "failed")
                out.end_loop(outcome, out.loop.answer if out.loop and outcome == "completed" else None)
            case "compaction_state":
                # The other kind is the history itself, written out for a model of another provider.
                if record.get("summaryKind") != "provider_switch_serialization":
                    out.add("runtime.compaction_summary", string(record.get("summaryText")))
            case "todo_state":
                pass  # it repeats a TodoWrite call
            case _:
                out.unknown(kind)

    def _header(self, record: Json, out: Projection) -> None:
        titles = (string(record.get(member)) for member in ("sessionTitle", "title"))
        name = next((title for title in titles if title and title != _UNTITLED), None)
        out.describe(name=name, working_directory=string(record.get("cwd")))
        # A side question (`/btw`) is a fork that also names a caller.
        if (caller := string(record.get("callingSessionId"))) and "forkedAtMessageId" not in record:
            out.delegated_from(caller)
        elif parent := string(record.get("parent")):
            out.forked_from(parent)
        self.last_copied = string(record.get("forkedAtMessageId"))

    def _message(self, id: str | None, message: Json, out: Projection) -> None:
        blocks = blocks_of(message.get("content"))
        for block in blocks:
            if block.get("type") == "tool_result":
                self.calls.add_result(block, out)
        text = text_of(blocks)
        if (id or "").startswith("task-completion:"):
            self._open_loop_unless_working(id, out)
            add_task_report(text or "", out)
        elif text in _INTERRUPTIONS:
            out.add("runtime.notice", text, heuristic=True)
            if out.in_loop:
                out.end_loop("interrupted")
        elif message.get("visibility") == "user_only" or message.get("role") == "system":
            if text:
                out.add("runtime.notice", text)
        elif message.get("role") == "assistant":
            self._response(message, blocks, out)
        else:
            self._user(id, message, blocks, out)

    def _user(self, id: str | None, message: Json, blocks: list[Json], out: Projection) -> None:
        is_hidden = message.get("visibility") == "llm_only"
        words: list[str] = []
        injected: list[str] = []
        for text in filter(None, map(text_of, blocks)):
            is_injected = (
                is_hidden
                or opening_of(text).startswith(_REMINDERS)
                or (words and _MENTIONED_FILE.match(text))
            )
            (injected if is_injected else words).append(text)
        shows_images = has_images(blocks) and not is_hidden
        if words or shows_images:
            role: Role = "human.request" if self._open_loop_unless_working(id, out) else "human.steering"
            if out.session.delegated_from:
                out.add("agent.delegation", text_of(words), peer=out.identity, has_images=shows_images)
            else:
                out.add(role, text_of(words), heuristic=True, has_images=shows_images)
        for text in injected:
            _add_context(text, out)

    def _open_loop_unless_working(self, id: str | None, out: Projection) -> bool:
        """The agent is at work between a call's result and its next response."""
        if out.in_loop and self.calls.are_answered:
            return False
        self.calls = Calls()
        out.open_loop(id)
        return True

    def _response(self, message: Json, blocks: list[Json], out: Projection) -> None:
        if out.loop is None:
            out.open_loop()
        self.calls.are_answered = False
        answer = None
        for block in blocks:
            match kind := block.get("type"):
                case "text":
                    if (text := string(block.get("text"))) and not text.isspace():
                        answer = out.add("agent.commentary", text, heuristic=True)
                case "thinking" | "redacted_thinking":
                    text = string(block.get("thinking"))
                    shown = "summary" if block.get("signatureProvider") == "openai" else "full"
                    out.add("agent.reasoning", text, representation=shown if text else "unavailable")
                case "tool_use":
                    self.calls.add_call(block, out)
                case _:
                    out.unknown(f"assistant/{kind}")
        model = string(message.get("modelId")) or self.totals.model
        out.model(model, string(message.get("reasoningEffort")))
        if not out.replayed:
            self.totals.count(model, out)
        # Older versions write no outcome, so a response without calls ends the Loop until one says better.
        if any(block.get("type") == "tool_use" for block in blocks):
            out.reopen_loop()
        elif answer is not None:
            out.end_loop("completed", answer, heuristic=True)


def _home() -> Path:
    return home_folder("FACTORY_HOME_OVERRIDE") / ".factory"


def _add_context(text: str, out: Projection) -> None:
    category = "file" if _MENTIONED_FILE.match(text) else None
    if branch := _BRANCH.search(text):
        category = "environment"
        out.on_branch(branch[1])
        if out.session.description.git_branch is None:
            out.describe(git_branch=branch[1])
    out.add("runtime.context", text, heuristic=True, category=category)

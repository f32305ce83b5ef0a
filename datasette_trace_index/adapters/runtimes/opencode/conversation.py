"""Messages and their parts as Loops and Items.

A fork gives its copies new ids, but it keeps their times. So keys are made of times, and of nothing that is lost when
version 2 takes a Session over.
"""

import re

from msgspec import Struct, field

from datasette_trace_index.adapters import (
    ItemRef,
    Json,
    Outcome,
    Projection,
    Role,
    epoch_ms,
    mapping,
    node_of,
    string,
)

from . import tools
from .usage import count_call

_BOOKKEEPING = ("step-start", "snapshot", "patch", "agent")
_GOING_ON = (None, "tool-calls", "unknown")
# As `opencode run` stores an argument that has a space.
_QUOTED = re.compile(r'"((?=[^ ]* )(?:[^"]|(?<=\\)")*)"\n?')
_AFTER_COMPACTION = "Continue if you have next steps"
_RUN_BY_THE_PERSON = "The following tool was executed by the user"


def time_of(value: Json) -> int | None:
    """When a Session, message or part began."""
    time = mapping(mapping(value.get("state")).get("time") or value.get("time"))
    return epoch_ms(time.get("created") or time.get("start"))


def is_inherited(created: int | None, out: Projection) -> bool:
    return created is not None and created < (out.session.created_at or 0)


class _Message(Struct):
    """The one whose parts are being read. It comes before them, and already says how it ended."""

    id: str | None = None
    role: str | None = None
    created: int | None = None
    completed: int | None = None
    model: str | None = None
    provider: str | None = None
    finish: str | None = None
    stopped: Outcome | None = None  # by an error, or by the person
    is_summary: bool = False
    is_steering: bool = False
    is_automatic: bool = False  # the Runtime sent it to get the agent going after a compaction
    has_loop: bool = False
    calls_tools: bool = False
    parts: dict[str, int] = {}  # how many of each kind
    said: ItemRef | None = None  # the request, or the response's last text
    words: str = ""  # of a request so far, since an editor sends it in several parts


class Conversation(Struct):
    message: _Message = field(default_factory=_Message)
    at: int | None = None  # the latest time, for a part that has none
    prompt: str = ""  # tells the Loop from one that began elsewhere in the same millisecond
    repeats_request: bool = False  # the compaction under way sends the request again when it is done
    is_persons_command: bool = False

    def add_message(self, info: Json, out: Projection, *, steering_ms: int = 0) -> None:
        before, model = self.message, mapping(info.get("model")) or info
        message = self.message = _Message(
            string(info.get("id")),
            string(info.get("role")),
            time_of(info),
            epoch_ms(mapping(info.get("time")).get("completed")),
            string(model.get("modelID")),
            string(model.get("providerID")),
            string(info.get("finish")),
            is_summary=info.get("summary") is True,
        )
        self._place(message.created, out)
        if message.role == "user":
            is_early = (message.created or 0) < (before.completed or 0) + steering_ms
            message.is_steering = out.in_loop and (is_early or before.is_steering)
            message.is_automatic = before.is_summary and self.repeats_request and not before.stopped
            self.repeats_request = self.is_persons_command = False
            if system := string(info.get("system")):
                out.add("runtime.instructions", system)
        elif message.role == "assistant":
            self._begin_response(info, out)
        else:
            out.unknown(f"message/{message.role}")

    def add_part(self, part: Json, out: Projection) -> None:
        message, kind = self.message, part.get("type")
        counted = "synthetic" if part.get("synthetic") else str(kind)
        message.parts[counted] = message.parts.get(counted, 0) + 1
        self._place(time_of(part) if message.role == "assistant" else None, out)
        key = f"{message.role}/{message.created}/{counted}/{message.parts[counted]}"
        if kind in _BOOKKEEPING:
            return
        if message.role == "user":
            self._user_part(part, key, out)
        else:
            self._response_part(part, key, out)
            self.at = out.at
            self._settle(out)

    def _place(self, at: int | None, out: Projection) -> None:
        out.at = self.at = at or self.at
        created = self.message.created
        out.key = f"{self.message.role}/{created}"
        out.replayed = is_inherited(created, out)

    # The person's side

    def _user_part(self, part: Json, key: str, out: Projection) -> None:
        text = string(part.get("text"))
        match kind := part.get("type"):
            case "text" if part.get("ignored"):
                out.add("runtime.notice", text, key=key)  # the model is not shown it
            case "text" if part.get("synthetic") or self.message.is_automatic:
                self._injected(text or "", key, out)
            case "text":
                quoted = _QUOTED.fullmatch(text or "")
                self._add_words(quoted[1].replace('\\"', '"') if quoted else text, key, out)
            case "subtask":
                self._add_words(string(part.get("prompt")), key, out)
            case "file":
                # A text file's contents come in a synthetic part.
                if str(part.get("mime")).startswith("image/") and not self.message.is_automatic:
                    out.amend(self._add_words(None, key, out), has_images=True)
            case "compaction":
                self.repeats_request = bool(part.get("auto") and part.get("overflow"))
            case _:
                out.unknown(f"user/{kind}")

    def _injected(self, text: str, key: str, out: Projection) -> None:
        self.is_persons_command = text == _RUN_BY_THE_PERSON
        if _AFTER_COMPACTION in text:
            out.reopen_loop()
        if self.is_persons_command or not out.in_loop:
            self._open_loop(text, out)
        if not tools.add_background_report(text, key, out):
            out.add("runtime.notice" if self.is_persons_command else "runtime.context", text or None, key=key)

    def _add_words(self, text: str | None, key: str, out: Projection) -> ItemRef:
        message = self.message
        message.words = "\n".join(filter(None, (message.words, text)))
        if message.said is not None:
            out.amend(message.said, text=message.words or None)
            out.witness(message.said)
            return message.said
        if not message.is_steering:
            self._open_loop(text, out)
        role: Role = "human.steering" if message.is_steering else "human.request"
        if out.session.delegated_from:
            message.said = out.add("agent.delegation", text, key=key, peer=out.identity)
        else:
            message.said = out.add(role, text, key=key)
        return message.said

    def _open_loop(self, text: str | None, out: Projection) -> None:
        message = self.message
        if not message.has_loop:
            message.has_loop = True
            first_line = (text or "").partition("\n")[0]
            self.prompt = f"{message.created}/{node_of(first_line)}"
            # Subagents can be given the same task at the same moment.
            out.open_loop(message.id, self.prompt + (out.identity if out.session.delegated_from else ""))

    # The model's side

    def _begin_response(self, info: Json, out: Projection) -> None:
        message = self.message
        if not message.is_summary:
            if out.loop is None:
                self._open_loop(None, out)
            out.reopen_loop()
            out.model(message.model, string(info.get("variant")))
        self._count(info, out, is_early=True)
        if error := mapping(info.get("error")):
            message.stopped = "interrupted" if error.get("name") == "MessageAbortedError" else "failed"
            if message.stopped == "failed":
                out.add("runtime.notice", _error_text(error))
        self._settle(out)

    def _response_part(self, part: Json, key: str, out: Projection) -> None:
        message = self.message
        match kind := part.get("type"):
            case "text" | "reasoning":
                self._add_text(part, key, out)
            case "tool":
                message.calls_tools = True
                tools.add_call(part, key, out)
                if tools.was_refused(part):
                    message.stopped = "interrupted"
            case "step-finish":
                message.finish = message.finish or string(part.get("reason"))
                self._count(part, out)
            case "retry":
                out.add("runtime.notice", _error_text(mapping(part.get("error"))), key=key)
            case "file":
                out.add("agent.commentary", key=key, has_images=str(part.get("mime")).startswith("image/"))
            case _:
                out.unknown(f"assistant/{kind}")

    def _add_text(self, part: Json, key: str, out: Projection) -> None:
        text, time = string(part.get("text")) or "", mapping(part.get("time"))
        is_streaming = "start" in time and "end" not in time
        if is_streaming or text.isspace():
            text = text.rstrip()  # as some versions do at the end, which must not look like a rewrite
        if part["type"] == "reasoning":
            if not self.message.is_summary and (text or not is_streaming):
                shown = "summary" if "openai" in mapping(part.get("metadata")) else "full"
                out.add(
                    "agent.reasoning", text or None, key=key, representation=shown if text else "unavailable"
                )
        elif text and self.message.is_summary:
            out.add("runtime.compaction_summary", text, key=key)
        elif text:
            self.message.said = out.add("agent.commentary", text, key=key)

    def _count(self, counted: Json, out: Projection, *, is_early: bool = False) -> None:
        message = self.message
        count_call(
            f"{self.prompt}/{message.created}", counted, message.model, message.provider, is_early, out
        )

    def _settle(self, out: Projection) -> None:
        """End the Loop here if the response, as far as it has been read, is the last."""
        message = self.message
        if message.is_summary and not (message.stopped and out.in_loop):
            return
        outcome = message.stopped
        if outcome is None and self.is_persons_command and message.completed:
            outcome = "completed"
        elif outcome is None and message.finish not in _GOING_ON and not message.calls_tools:
            is_whole = message.finish == "stop" or (message.finish == "other" and message.said is not None)
            outcome = "completed" if is_whole else "failed"
        if outcome is None:
            out.reopen_loop()
        else:
            out.at = message.completed or out.at
            out.end_loop(outcome, message.said if outcome == "completed" else None)


def _error_text(error: Json) -> str | None:
    return string(mapping(error.get("data")).get("message")) or string(error.get("name"))

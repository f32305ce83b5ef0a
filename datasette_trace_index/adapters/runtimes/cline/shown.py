"""The entries that the older extension showed: its `ui_messages.json`, and the command line's printout of them."""

from typing import Any

from msgspec import Struct, field

from datasette_trace_index.adapters import Json, Projection, count, embedded, epoch_ms, mapping, string

from . import markup
from .conversation import Conversation

_NOTICES = (
    *("error", "api_req_failed", "diff_error", "clineignore_error", "rooignore_error", "info"),
    *("mistake_limit_reached", "auto_approval_max_req_reached", "command_permission_denied"),
)
# What the next request repeats, and what only the display needs.
_BOOKKEEPING = (
    *("api_req_", "browser_action_result", "checkpoint_", "command_output", "conditional_rules"),
    *("error_retry", "hook", "mcp_", "resume_", "shell_integration", "task_progress", "user_feedback_diff"),
)
_TOOLS = {
    "followup": "ask_followup_question",
    "use_mcp_server": "use_mcp_tool",
    "browser_action": "browser_action",
}
_TOTALS = ("deleted_api_reqs", "subagent_usage")


def is_entry(record: Json) -> bool:
    kind = record.get("type")
    return kind in ("say", "ask") and type(record.get(kind)) is str and epoch_ms(record.get("ts")) is not None


class Request(Struct):
    """A call to the model, or a total of some that the task no longer shows."""

    at: int | None
    record: int
    is_total: bool
    model: str | None
    provider: str | None
    tokens: dict[str, int]
    cost: Any
    cancel_reason: str | None

    def add(self, key: str, model: str | None, out: Projection) -> None:
        if self.tokens["input"] or self.tokens["output"]:
            call = out.usage(
                key,
                self.model or model,
                is_early=True,
                is_rollup=self.is_total,
                provider=self.provider,
                cost_usd=self.cost or None,
                input=self.tokens["input"],
                cached=self.tokens["cached"],
                cache_write=self.tokens["cache_write"],
                output=self.tokens["output"],
            )
            call.record = self.record

    def stop(self, out: Projection) -> None:
        if self.cancel_reason:
            out.end_loop("interrupted" if self.cancel_reason == "user_cancelled" else "failed")


def request_in(entry: Json, runtime: str, out: Projection) -> Request | None:
    if entry.get("say") not in ("api_req_started", *_TOTALS):
        return None
    said, info = mapping(embedded(entry.get("text"))), mapping(entry.get("modelInfo"))
    prompt, cached, written, output = (
        count(said.get(name)) or 0 for name in ("tokensIn", "cacheReads", "cacheWrites", "tokensOut")
    )
    # Roo Code's later versions, which also name the protocol, have the cache in `tokensIn` already.
    if not (runtime == "roo" and "apiProtocol" in said and prompt >= cached + written):
        prompt += cached + written
    return Request(
        epoch_ms(entry.get("ts")),
        out.position,
        entry["say"] in _TOTALS,
        string(info.get("modelId")),
        string(info.get("providerId")),
        {"input": prompt, "cached": cached, "cache_write": written, "output": output},
        said.get("cost"),
        string(said.get("cancelReason")),
    )


class Display(Struct):
    conversation: Conversation = field(default_factory=lambda: Conversation(is_task=True))
    entries: int = 0
    has_asked: bool = False  # the model has been called since the last answer

    def add_printed(self, entry: Json, out: Projection) -> None:
        """A printout runs tasks together. Each takes its id from its time, as in the store."""
        if not is_entry(entry):
            out.unknown(entry.get("type"))
        elif not entry.get("partial"):
            if out.progress.current is None or self._is_task(entry):
                self.conversation, self.entries = Conversation(is_task=True), 0
                out.enter(str(entry["ts"]))
            self.add_entry(entry, "cline", out)

    def add_entry(self, entry: Json, runtime: str, out: Projection) -> None:
        out.at = epoch_ms(entry.get("ts")) or out.at
        self.entries += 1
        key = out.key = f"{out.session.native_id}/shown/{self.entries}"
        kind, text = str(entry.get("say") or entry.get("ask")), string(entry.get("text"))
        if request := request_in(entry, runtime, out):
            self._request(request, mapping(embedded(text)), key, out)
        elif kind == "user_feedback" or self._is_task(entry):
            self.conversation.add_request(text, key, out, shows_images=bool(entry.get("images")))
        elif kind in _NOTICES:
            out.add("runtime.notice", text, key=key)
        elif text and not kind.startswith(_BOOKKEEPING):
            self._response(kind, text, bool(entry.get("partial")), key, out)
        out.note_activity()

    def _is_task(self, entry: Json) -> bool:
        """Older versions write it as they do the agent's text, which can only follow a call to the model."""
        return entry.get("say") == "task" or (entry.get("say") == "text" and not self.has_asked)

    def _request(self, request: Request, said: Json, key: str, out: Projection) -> None:
        if not request.is_total:
            # The person's words have entries of their own.
            texts = markup.texts_in(string(said.get("request")) or "")
            self.conversation.add_task_texts(texts, key, out, has_words=False)
            self.conversation.begin_response(out)
            self.has_asked = True
            out.model(request.model or self.conversation.model)
        request.add(key, self.conversation.model, out)
        request.stop(out)

    def _response(self, kind: str, text: str, is_partial: bool, key: str, out: Projection) -> None:
        calls, said = self.conversation.calls, mapping(embedded(text))
        if kind == "text":
            out.add("agent.commentary", text.strip(), key=key)
        elif kind == "reasoning":
            out.add("agent.reasoning", text, key=key, representation="full")
        elif is_partial:
            return
        elif kind in ("completion_result", "plan_mode_respond"):
            answer = string(said.get("response")) if kind == "plan_mode_respond" else None
            calls.add_call(
                None, "attempt_completion", {"result": answer or text.removesuffix("HAS_CHANGES")}, key, out
            )
            self.has_asked = kind != "completion_result"
        elif kind == "command":
            calls.add_call(None, "execute_command", {"command": text.removesuffix("REQ_APP")}, key, out)
        elif kind == "tool" or kind in _TOOLS:
            calls.add_call(None, _TOOLS.get(kind) or string(said.get("tool")), said, key, out)
        else:
            out.unknown(kind)

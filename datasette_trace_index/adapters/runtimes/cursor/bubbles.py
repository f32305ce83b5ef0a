"""The editor's bubbles: one for each request, thought, passage or call that it shows."""

from msgspec import Struct, json

from datasette_trace_index.adapters import (
    Json,
    Projection,
    count,
    embedded,
    epoch_ms,
    first_string,
    integer,
    mapping,
    string,
    text_of,
    uri_path,
)

from . import searches, tools
from .conversation import Call, Conversation, describe

_PERSON = 1
_ENDED = ("completed", "error", "cancelled")
_OUTPUTS = ("output", "contents", "resultForModel", "result")
# The editor adds these to a call's parameters for its own use.
_NOT_ARGUMENTS = ("parsingResult", "codeResults", "repositoryInfo", "streamingContent")


def time_of(value: Json) -> int | None:
    return epoch_ms(value.get("createdAt")) or epoch_ms(
        mapping(value.get("timingInfo")).get("clientRpcSendTime")
    )


class Bubbles(Struct):
    created_at: int | None = None
    model: str | None = None
    # The Session's status tells how its last bubble, which has this id, left the Loop.
    last: str | None = None
    status: str | None = None
    contents: dict[str, str] = {}  # versions of edited files, by key. A store's rows are never resumed

    def start(self, head: Json, out: Projection) -> None:
        describe(head, out)
        self.created_at, self.status = out.at, string(head.get("status"))
        self.last = string(head.get("lastBubbleId"))
        self.model = string(mapping(head.get("modelConfig")).get("modelName"))
        for child in filter(string, head.get("subagentComposerIds") or ()):
            out.spawned(child)

    def push(self, bubble: Json, talk: Conversation, out: Projection) -> None:
        # A duplicated chat has copies that are older than it is.
        out.replayed = bool(out.at and self.created_at and out.at < self.created_at)
        self.model = string(mapping(bubble.get("modelInfo")).get("modelName")) or self.model
        if bubble.get("type") == _PERSON:
            is_typed = not bubble.get("isSimulatedMsg")
            talk.add_request(string(bubble.get("text")), bool(bubble.get("images")), out, is_typed=is_typed)
            if out.session.description.working_directory is None:
                out.describe(working_directory=uri_path(next(iter(bubble.get("workspaceUris") or ()), None)))
        else:
            self._add_response(bubble, talk, out)
        if self.last and bubble.get("bubbleId") == self.last:
            self._end(talk, out)
        if summary := string(mapping(embedded(bubble.get("conversationSummary"))).get("summary")):
            out.add("runtime.compaction_summary", summary, key=talk.keys.next("summary"))
        model = None if self.model == "default" else self.model  # Cursor chose, and does not say which
        out.model(model)
        tokens = mapping(bubble.get("tokenCount"))
        prompt, output = count(tokens.get("inputTokens")), count(tokens.get("outputTokens"))
        if prompt or output:
            key = string(bubble.get("bubbleId")) or talk.keys.next("usage")
            out.usage(key, model, is_lower_bound=True, input=prompt, output=output or 0)

    def _end(self, talk: Conversation, out: Projection) -> None:
        if self.status == "generating":
            out.reopen_loop()
        elif self.status == "completed" and (out.in_loop or talk.answer is not None):
            talk.end("completed", None, out)
        elif self.status == "aborted" and out.in_loop:  # Cursor also stores this while it is at work
            talk.end("interrupted", None, out)

    def _add_response(self, bubble: Json, talk: Conversation, out: Projection) -> None:
        talk.add_reasoning(text_of(bubble.get("thinking")) or text_of(bubble.get("allThinkingBlocks")), out)
        talk.add_text(string(bubble.get("text")), out)
        tool = mapping(bubble.get("toolFormerData"))
        is_draft = tool.get("status") == "loading" and string(embedded(tool.get("rawArgs")))
        if (name := string(tool.get("name"))) and not is_draft:
            result, more = mapping(embedded(tool.get("result"))), mapping(tool.get("additionalData"))
            child = string(result.get("agentId")) or string(more.get("subagentComposerId"))
            call = talk.add_call(name, _arguments(tool), out, child)
            if out.session.description.working_directory is None:
                out.describe(working_directory=searches.searched_folder(result))
            if call.kind == "edit":
                out.edited(call.item, tools.applied_edits(call.path, result, self.contents))
            if tool.get("status") in _ENDED:
                _add_output(tool, call, child, out)
            elif tool.get("status") not in (None, "loading"):
                out.unknown(f"tool/{tool['status']}")
            if tool.get("status") == "cancelled":
                talk.end("interrupted", None, out)
        if error := mapping(bubble.get("errorDetails")):
            talk.end("failed", string(error.get("message")), out)


def _arguments(tool: Json) -> object:
    """The model's own, where the editor kept them."""
    raw, params = embedded(tool.get("rawArgs")), mapping(embedded(tool.get("params")))
    is_whole = type(raw) is dict or (type(raw) is str and raw.startswith("*** Begin Patch"))
    return raw if raw and is_whole else {name: params[name] for name in params if name not in _NOT_ARGUMENTS}


def _add_output(tool: Json, call: Call, child: str | None, out: Projection) -> None:
    value, key = embedded(tool.get("result")), f"{call.key}/output"
    result, error = mapping(value), embedded(tool.get("error"))
    said = mapping(error).get("modelVisibleErrorMessage")
    text = first_string(*map(result.get, _OUTPUTS), value, said, error)
    is_refused = result.get("rejected") is True or tool.get("userDecision") == "rejected"
    failed, exit_code = tool.get("status") != "completed" or is_refused, None
    if call.kind == "task" and not failed:
        out.add("subagent.report" if text else "subagent.activity", text, peer=child, key=key)
        return
    if call.kind == "shell":
        exit_code = integer(result.get("exitCodeV2", result.get("exitCode")))
        failed = failed or bool(exit_code) or mapping(tool.get("additionalData")).get("status") == "error"
        if exit_code is None and not failed and result.get("notInterrupted"):
            exit_code = 0  # which Cursor leaves out
    elif text is None and result and call.kind != "edit":
        text = searches.found_lines(result) or json.encode(result).decode()
    out.add("tool.output", text, call=call.item, exit_code=exit_code, failed=failed, key=key)

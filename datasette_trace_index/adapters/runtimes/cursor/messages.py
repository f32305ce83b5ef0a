"""Messages as the model saw them: all of each in `store.db`, and only words and calls in a transcript."""

import re
from datetime import datetime, timedelta

from msgspec import Struct, json

from datasette_trace_index.adapters import (
    Json,
    Projection,
    blocks_of,
    count,
    embedded,
    epoch_ms,
    has_images,
    integer,
    mapping,
    string,
    text_of,
    unified_diff,
)

from .conversation import Call, Conversation

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIMESTAMP = re.compile(
    rf"<timestamp>\w+, ({'|'.join(_MONTHS)})\w* (\d\d?), (\d{{4}}), (\d\d?):(\d\d)\s([AP])M"
    r" \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"
)
_SUMMARY = ("[Previous conversation summary]", "Your conversation was summarized")
_WITHHELD = "[REDACTED]"  # stands for reasoning
_EXIT_CODE = re.compile(r"Exit code: (-?\d{1,9})\b")
_AGENT_ID = re.compile(r"^Agent ID: ([0-9a-f-]{36})", re.M)


def time_of(message: Json) -> int | None:
    """The only clock is the minute that a request tells the model, in English whatever the locale."""
    found = _TIMESTAMP.search((text_of(message.get("content")) or "").partition("<user_query>")[0])
    if not found:
        return None
    month, day, year, hour, minute, half, sign, hours, minutes = found.groups("0")
    try:
        local = datetime(
            int(year), _MONTHS.index(month) + 1, int(day), int(hour) % 12 + 12 * (half == "P"), int(minute)
        )
        offset = timedelta(hours=int(hours), minutes=int(minutes))
        return epoch_ms((local + offset if sign == "-" else local - offset).isoformat())
    except (ValueError, OverflowError):
        return None


class Messages(Struct):
    model: str | None = None  # the Session's last, for responses that name none
    waiting: dict[str, Call] = {}

    def push(self, role: object, message: Json, talk: Conversation, out: Projection) -> None:
        blocks = blocks_of(message.get("content"))
        if role == "user":
            _add_prompt(message, talk, out)
        elif role == "assistant":
            self._add_response(blocks, talk, out)
        elif role == "tool":
            outcome = mapping(_options(message).get("highLevelToolCallResult"))
            for block in blocks:
                self._add_result(block, outcome if len(blocks) == 1 else {}, out)
        elif role != "system":
            out.unknown(role)

    def _add_response(self, blocks: list[Json], talk: Conversation, out: Projection) -> None:
        for block in blocks:
            self.model = string(_options(block).get("modelName")) or self.model
            text = string(block.get("text")) or string(block.get("thinking")) or ""
            match kind := block.get("type"):
                case "text":
                    talk.add_text(text.rstrip().removesuffix(_WITHHELD), out)
                case "reasoning" | "thinking" | "redacted-reasoning":
                    talk.add_reasoning(text, out)
                case "tool_use":
                    talk.add_call(string(block.get("name")), embedded(block.get("input")), out)
                case "tool-call":
                    arguments = embedded(block.get("args", block.get("input")))
                    call = talk.add_call(string(block.get("toolName")), arguments, out)
                    self.waiting[str(block.get("toolCallId"))] = call
                case _:
                    out.unknown(f"assistant/{kind}")
        out.model(self.model)

    def _add_result(self, block: Json, outcome: Json, out: Projection) -> None:
        call = self.waiting.pop(str(block.get("toolCallId")), None)
        if call is None:
            return
        result, output = block.get("result"), mapping(outcome.get("output"))
        text = text_of(result) or (json.encode(result).decode() if result else None)
        details, key = mapping(output.get("success") or output.get("failure")), f"{call.key}/output"
        failed = outcome.get("isError") is True or block.get("isError") is True
        if call.kind == "task" and not failed:
            named = _AGENT_ID.search(text or "")
            child = string(details.get("agentId")) or (named[1] if named else None)
            out.amend(call.item, peer=child)
            out.add("subagent.report", text, peer=child, key=key)
            return
        said = _EXIT_CODE.match(text or "") if call.kind == "shell" else None
        exit_code = int(said[1]) if said else integer(details.get("exitCode"))
        if string(details.get("diffString")) and not details["diffString"].startswith("--- /dev/null"):
            out.edited(call.item, unified_diff(call.path, details["diffString"]))
        out.add(
            "tool.output",
            text,
            call=call.item,
            exit_code=exit_code,
            failed=failed or bool(exit_code),
            duration_ms=count(details.get("executionTime")),
            key=key,
        )


def _add_prompt(message: Json, talk: Conversation, out: Projection) -> None:
    text = (text_of(message.get("content")) or "").strip()
    before, tag, rest = text.partition("<user_query>")
    shows_images = has_images(message.get("content")) or "<image_files>" in before
    if _options(message).get("isSummary") or text.startswith(_SUMMARY):
        out.add("runtime.compaction_summary", text, key=f"{out.identity}/{out.fingerprint.hex()}")
    elif tag:
        talk.add_request(rest.rsplit("</user_query>", 1)[0].strip(), shows_images, out)
        if context := _TIMESTAMP.sub("", before).strip():
            out.add("runtime.context", context, heuristic=True, key=talk.keys.next("context"))
    elif text.startswith("<"):
        out.add("runtime.context", text, heuristic=True, key=talk.keys.next("context"))
    elif text or shows_images:
        talk.add_request(text, shows_images, out)


def _options(holder: Json) -> Json:
    return mapping(mapping(holder.get("providerOptions")).get("cursor"))

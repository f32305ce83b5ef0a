"""Messages as the model was sent them: Anthropic-style blocks, in both of Cline's stores."""

import re

from msgspec import Struct, field

from datasette_trace_index.adapters import (
    ItemRef,
    Json,
    Projection,
    Role,
    blocks_of,
    count,
    has_images,
    mapping,
    string,
    text_of,
)

from . import markup
from .tools import ANSWERS, Calls

_INJECTED = ("[SYSTEM]", "[TASK RESUMPTION]", "The user approved switching to act mode.")
_WRAPPERS = re.compile(r"</?user_(?:input|command)\b[^>]{0,200}>|<mode_notice>[^<]*</mode_notice>\s*")
_FOLDER = re.compile(r"^# Current (?:Working|Workspace) Directory \((.+)\) Files$", re.M)
_MODEL = re.compile(r"<model>([^<]+)</model>")


class Conversation(Struct):
    model: str | None = None
    # In a task, all that the person says is in tags, and any other `user` text is the Runtime's.
    is_task: bool = False
    calls: Calls = field(default_factory=Calls)

    def add_message(self, message: Json, key: str, out: Projection) -> None:
        out.key, content, metadata = key, message.get("content"), mapping(message.get("metadata"))
        blocks = blocks_of(content)
        if metadata.get("kind") == "compaction_summary" or message.get("isSummary"):
            summary = string(metadata.get("summary")) or text_of(blocks)
            out.add("runtime.compaction_summary", summary, key=f"{key}/summary")
        elif metadata.get("displayRole") == "error":
            out.add("runtime.notice", text_of(blocks), key=key)
            if out.in_loop:
                out.end_loop("failed")
        elif message.get("role") == "assistant":
            self._response(message, blocks, key, out)
        elif message.get("role") == "user":
            self._user(blocks, metadata, key, out)
        elif message.get("type") != "reasoning":  # Roo Code's, which is encrypted
            out.unknown(message.get("role"))
        out.note_activity()

    def add_request(self, text: str | None, key: str, out: Projection, *, shows_images: bool = False) -> None:
        is_steering = out.in_loop and self.calls.are_answered
        if not is_steering:
            out.open_loop(key=key)
        if out.session.delegated_from:
            out.add("agent.delegation", text, key=key, peer=out.identity, has_images=shows_images)
        else:
            role: Role = "human.steering" if is_steering else "human.request"
            out.add(role, text, key=key, heuristic=True, has_images=shows_images)

    def add_task_texts(
        self,
        texts: list[str],
        key: str,
        out: Projection,
        *,
        shows_images: bool = False,
        has_words: bool = True,
    ) -> None:
        """What a task's model was sent: results, the person's words and context, told apart by their markup."""
        for place, (tool, text) in enumerate(markup.passages(texts)):
            words = markup.persons_words(text)
            if tool is not None and tool not in ANSWERS:
                self.calls.add_result(None, text, None, f"{key}/{place}", out)
            if words is not None and has_words:
                self.add_request(words or None, f"{key}/{place}/words", out, shows_images=shows_images)
            elif tool is None and words is None:
                self._add_context(text, f"{key}/{place}", out)

    def _add_context(self, text: str, key: str, out: Projection) -> None:
        is_environment = text.lstrip().startswith("<environment_details>")
        if is_environment:
            if not out.session.description.working_directory and (folder := _FOLDER.search(text)):
                out.describe(working_directory=folder[1])
            if model := _MODEL.search(text):
                self.model = model[1]
        category = "environment" if is_environment else None
        out.add("runtime.context", text, key=key, heuristic=True, category=category)

    def _user(self, blocks: list[Json], metadata: Json, key: str, out: Projection) -> None:
        results = [block for block in blocks if block.get("type") == "tool_result"]
        texts = [text for block in blocks if (text := string(block.get("text")))]
        for place, block in enumerate(results):
            id, content = string(block.get("tool_use_id")), block.get("content")
            if self.is_task:
                content = markup.without_heading(text_of(content) or "")
                if markup.persons_words(content) is not None:
                    texts.insert(0, content)
            self.calls.add_result(id, content, block.get("is_error"), f"{key}/result/{place}", out)
        shows_images, text = has_images(blocks), _WRAPPERS.sub("", "\n".join(texts))
        if self.is_task:
            self.add_task_texts(texts, key, out, shows_images=shows_images)
        elif metadata.get("userRunSpan") == 0 or "displayRole" in metadata or text.startswith(_INJECTED):
            self._add_context(text, key, out)
        elif text or (shows_images and not results):
            self.add_request(text or None, key, out, shows_images=shows_images)

    def _response(self, message: Json, blocks: list[Json], key: str, out: Projection) -> None:
        self.begin_response(out)
        if self.is_task:
            blocks = [each for block in blocks for each in markup.blocks_in(block)]
        if thought := string(message.get("reasoning_content")):
            blocks.insert(0, {"type": "thinking", "thinking": thought})
        last_text: ItemRef | None = None
        for place, block in enumerate(blocks):
            match kind := block.get("type"):
                case "text":
                    if (text := string(block.get("text"))) and not text.isspace():
                        last_text = out.add("agent.commentary", text, key=f"{key}/{place}", heuristic=True)
                case "thinking" | "redacted_thinking" | "reasoning":
                    text = string(block.get("thinking") or block.get("text"))
                    shown = "full" if text else "unavailable"
                    out.add("agent.reasoning", text, key=f"{key}/{place}", representation=shown)
                case "tool_use":
                    id, name = string(block.get("id")), string(block.get("name"))
                    self.calls.add_call(id, name, block.get("input"), f"{key}/{place}", out)
                case _:
                    out.unknown(f"assistant/{kind}")
        info = mapping(message.get("modelInfo"))
        self.model = string(info.get("id") or info.get("modelId")) or self.model
        out.model(self.model)
        if not self.is_task:
            self._count(mapping(message.get("metrics")), string(info.get("provider")), key, out)
        # Nothing marks the end of a turn, so a response without calls is one until another follows.
        if last_text is not None and not any(block.get("type") == "tool_use" for block in blocks):
            out.end_loop("completed", last_text, heuristic=True)

    def begin_response(self, out: Projection) -> None:
        if out.loop is None:
            out.open_loop()
        out.reopen_loop()
        self.calls.are_answered = False
        # A task's results go by order, so a call that got none must not take a later one's.
        self.calls.waiting.clear()

    def _count(self, metrics: Json, provider: str | None, key: str, out: Projection) -> None:
        if (output := count(metrics.get("outputTokens"))) is not None:
            out.usage(
                key,
                self.model,
                provider=provider,
                cost_usd=metrics.get("cost") or None,
                input=count(metrics.get("inputTokens")),
                cached=count(metrics.get("cacheReadTokens")),
                cache_write=count(metrics.get("cacheWriteTokens")),
                output=output,
            )

"""The entries of Pi, and of the derivatives that share its format."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import field, json

from datasette_trace_index.adapters import (
    ATTRIBUTES,
    ROOT,
    Adapter,
    Edit,
    Extensions,
    ItemRef,
    Json,
    Outcome,
    Projection,
    Role,
    Tree,
    blocks_of,
    count,
    embedded,
    has_images,
    home_folder,
    mapping,
    mappings,
    node_of,
    replacements,
    string,
    text_of,
    whole_file,
)

from . import files, tools

_SKILL = re.compile(rf'<skill(?= name="[^"\n]*" ){ATTRIBUTES}>')
_OUTCOMES: dict[str | None, Outcome] = {
    "stop": "completed",
    "aborted": "interrupted",
    "error": "failed",
    "length": "failed",
}
_EXTENSION_ROLES: dict[str | None, Role] = {
    "subagent-notify": "subagent.report",
    "subagent_control_notice": "subagent.activity",
}
_SECTIONS: dict[str, tuple[Role, str]] = {
    "skills": ("runtime.instructions", "skill"),
    "tools": ("runtime.instructions", "tool_catalog"),
    "cwd": ("runtime.context", "environment"),
}
_OTHER_SECTION: tuple[Role, None] = ("runtime.instructions", None)
_BOOKKEEPING = (
    *("custom", "label"),
    # Oh My Pi's.
    *("credential_pin", "mcp_tool_selection", "reset_boundary", "service_tier_change", "ttsr_injection"),
)


class Pi(Adapter):
    runtime = "pi"
    title = "Pi"
    rules = 2
    colour = "#d1508c"
    dot_folder = ".pi"

    native_id: str | None = None
    forked_at: int | None = None  # older entries are copies of the parent's
    model: str | None = None
    provider: str | None = None
    effort: str | None = None
    pending_title: str | None = None
    awaits_tools: bool = False
    calls: dict[int, ItemRef] = field(default_factory=dict)
    tree: Tree = field(default_factory=Tree)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        kind = record.get("type")
        if kind == "session" and ("cwd" in record or "timestamp" in record):
            return files.id_of(record)
        if kind == "message" and "role" in mapping(record.get("message")) and "timestamp" in record:
            # The header is damaged or lost, but the file's name repeats its id.
            return files.id_in(path)
        return None

    def push(self, record: Json, out: Projection) -> None:
        kind = string(record.get("type"))
        if kind == "session":
            self._header(record, out)
            return
        if kind == "title":  # Oh My Pi keeps it above the header
            self.pending_title = string(record.get("title"))
            return
        if self.native_id is None:
            self.native_id = out.identity
            out.enter(self.native_id)
        out.replayed = out.at is not None and out.at < (self.forked_at or 0)
        # An entry id has only 32 bits, and format 1 has none: its entries go by their bytes.
        entry_id = string(record.get("id"))
        out.key = f"{entry_id}@{out.at}" if entry_id else out.fingerprint.hex()
        if entry_id:
            self._follow_parent(record, out)
        self._entry(kind, record, out)

    def _header(self, record: Json, out: Projection) -> None:
        self.native_id = files.id_of(record) or out.identity
        if not out.enter(self.native_id):
            return
        self.tree, self.awaits_tools, self.forked_at = Tree(), False, None
        self.effort = string(record.get("thinkingLevel"))
        out.describe(
            working_directory=string(record.get("cwd")),
            name=self.pending_title or string(record.get("title")),
        )
        if parent := string(record.get("parentSession") or record.get("branchedFrom")):
            out.forked_from(files.id_in(parent) or re.split(r"[/\\]", parent)[-1].removesuffix(".jsonl"))
            self.forked_at = out.at
        elif owner := files.id_in(os.path.dirname(out.path) + ".jsonl"):
            out.delegated_from(owner)  # Oh My Pi keeps subagents in a folder named after the parent's file

    def _follow_parent(self, record: Json, out: Projection) -> None:
        tree, parent = self.tree, node_of(record.get("parentId"))
        is_root = parent is None and "parentId" in record
        if tree.go_to(ROOT if is_root else tree.step_of(parent), out):
            self.awaits_tools = False
        else:
            tree.begin_step(out)
        tree.join(node_of(record["id"]) or 0)

    def _entry(self, kind: str | None, record: Json, out: Projection) -> None:
        match kind:
            case "message":
                self._message(mapping(record.get("message")), out)
            case "compaction" | "branch_summary":
                out.add("runtime.compaction_summary", string(record.get("summary")))
                _count_usage(record, string(record.get("model")) or self.model, out, self.provider)
            case "model_change":
                self.model, self.provider = string(record.get("modelId")), string(record.get("provider"))
            case "custom_message":
                _extension_message(record, out)
            case "thinking_level_change":
                self.effort = string(record.get("thinkingLevel"))
            case "usage" | "model_usage":
                _count_usage(record, None, out)
            case "session_info":
                out.describe(name=string(record.get("name")))
            case "title_change":
                out.describe(name=string(record.get("title")))
            case "session_init":
                out.add("runtime.instructions", text_of(record.get("systemPrompt")))
            case "mode_change":
                out.add("runtime.state", string(record.get("mode")))
            case "context_edit":
                replacement = record.get("replacement")
                out.add("runtime.state", text_of(replacement) or text_of(mapping(replacement).get("content")))
            case _ if kind not in _BOOKKEEPING:
                _unknown(kind, record, out)

    def _message(self, message: Json, out: Projection) -> None:
        match role := message.get("role"):
            case "assistant":
                self._response(message, out)
            case "toolResult":
                self._result(message, out)
            case "user":
                self._prompt(message, out)
            case "bashExecution" | "pythonExecution":
                text = text_of([message.get("command"), message.get("code"), message.get("output")])
                out.add("runtime.context", text, category="internal")
            case "fileMention":
                for file in mappings(message.get("files")):
                    out.add(
                        "runtime.context", text_of([file.get("path"), file.get("content")]), category="file"
                    )
            case "branchSummary" | "compactionSummary":
                out.add("runtime.compaction_summary", string(message.get("summary")))
            case "custom" | "hookMessage":
                _extension_message(message, out)
            case "system" | "developer":
                _system_message(message, out)
            case _:
                _unknown(f"message/{role}", message, out)

    def _prompt(self, message: Json, out: Projection) -> None:
        content = message.get("content")
        text, skill, images = text_of(content), None, has_images(content)
        is_subagent = out.session.delegated_from is not None
        if not is_subagent and (message.get("synthetic") is True or message.get("attribution") == "agent"):
            out.add("runtime.notice", text, has_images=images)
            return
        if text and _SKILL.match(text) and "</skill>" in text:
            end = text.find("\n</skill>\n\n")
            end = text.rfind("</skill>") if end < 0 else end + 1
            skill, text = text[: end + len("</skill>")], text[end + len("</skill>") :].lstrip("\n")
        steering = self.awaits_tools and out.in_loop
        if not steering:
            out.open_loop()
        role: Role = "human.steering" if steering else "human.request"
        role, peer = ("agent.delegation", self.native_id) if is_subagent else (role, None)
        # An extension can send the same shape as a person.
        out.add(role, text or None, heuristic=True, peer=peer, has_images=images)
        if skill:
            out.add("runtime.instructions", skill, heuristic=True, category="skill")

    def _response(self, message: Json, out: Projection) -> None:
        loop = out.loop
        if loop is not None and loop.outcome == "failed":
            out.reopen_loop()  # a retry
        elif not out.in_loop:
            out.open_loop()  # an extension woke the agent
        answer = None
        for block in blocks_of(message.get("content")):
            answer = self._block(block, message, out) or answer
        if error := string(message.get("errorMessage")):
            out.add("runtime.notice", error)
        model = string(message.get("responseModel")) or string(message.get("model"))
        self.model, self.provider = model or self.model, string(message.get("provider")) or self.provider
        out.model(model, string(message.get("thinkingLevel")) or self.effort)
        _count_usage(message, model, out)
        outcome = _OUTCOMES.get(string(message.get("stopReason")))
        self.awaits_tools = outcome is None
        if outcome is not None:
            out.end_loop(outcome, answer if outcome == "completed" else None)

    def _block(self, block: Json, message: Json, out: Projection) -> ItemRef | None:
        """Add a block of a response; return its Item if it is text."""
        match kind := block.get("type"):
            case "toolCall":
                self.calls[node_of(block.get("id")) or 0] = tools.tool_call(block, out)
            case "text":
                if text := string(block.get("text")):
                    return out.add("agent.commentary", text)
            case "thinking" | "redactedThinking":
                text = None if block.get("redacted") else string(block.get("thinking"))
                shown = "summary" if str(message.get("api")).endswith("-responses") else "full"
                out.add("agent.reasoning", text, representation=shown if text else "unavailable")
            case _:
                _unknown(f"assistant/{kind}", block, out)
        return None

    def _result(self, message: Json, out: Projection) -> None:
        text = text_of(message.get("content"))
        failed = is_error if type(is_error := message.get("isError")) is bool else None
        details = mapping(message.get("details"))
        truncated = mapping(details.get("truncation")).get("truncated")
        out.add(
            "tool.output",
            text,
            call=self.calls.get(node_of(message.get("toolCallId")) or -1),
            failed=failed,
            exit_code=tools.exit_code(text) if failed else None,
            duration_ms=count(message.get("durationMs", details.get("durationMs"))),
            runtime_truncated=truncated if type(truncated) is bool else None,
        )
        for nested in mappings(mapping(message.get("nestedCalls")).get("calls")):
            tools.nested_call(nested, out)
        if "usage" in message:
            _count_usage(message, None, out)

    @staticmethod
    def edits(name: str | None, arguments: object) -> list[Edit]:
        given = mapping(arguments)
        if name == "write":
            return whole_file(given.get("path"), given.get("content"))
        steps = [given, *mappings(embedded(given.get("edits")))] if name == "edit" else []
        return replacements(given.get("path"), [(step.get("oldText"), step.get("newText")) for step in steps])

    @classmethod
    def roots(cls) -> Iterable[Path]:
        agent = home_folder("PI_CODING_AGENT_DIR", ".pi", "agent")
        roots = [
            agent / "sessions",
            home_folder("PI_CODING_AGENT_SESSION_DIR", str(agent), "sessions"),
            Path.home() / ".omp" / "agent" / "sessions",
            *files.configured_folder(agent / "settings.json"),
        ]
        return list(dict.fromkeys(roots))

    @classmethod
    def extensions(cls) -> Extensions:
        home = home_folder("PI_CODING_AGENT_DIR", ".pi", "agent")
        return Extensions(home, home / "skills", home / "mcp.json")

    @classmethod
    def resume_command(cls, native_id: str) -> list[str] | None:
        return ["pi", "--session", native_id.partition("@")[0]]


def _count_usage(holder: Json, model: str | None, out: Projection, provider: str | None = None) -> None:
    usage = mapping(holder.get("usage"))
    output, fresh = count(usage.get("output")), count(usage.get("input"))
    if output is None:
        return
    cached, written = count(usage.get("cacheRead")), count(usage.get("cacheWrite"))
    # A copy keeps the response's time, while migration from format 1 gives it a new entry id.
    key = f"{string(holder.get('responseId')) or model}@{out.at}/{holder.get('timestamp')}/{fresh}/{output}"
    out.usage(
        key if out.at is not None and output else f"{key}/{out.key}",
        model or string(holder.get("model")),
        is_lower_bound=holder.get("stopReason") in ("aborted", "error"),
        provider=string(holder.get("provider")) or provider,
        cost_usd=mapping(usage.get("cost")).get("total"),
        input=None if fresh is None else fresh + (cached or 0) + (written or 0),
        cached=cached,
        cache_write=written,
        cache_write_1h=count(usage.get("cacheWrite1h")),
        output=output,
        reasoning=count(usage.get("reasoning")),
    )


def _extension_message(message: Json, out: Projection) -> None:
    content = message.get("content")
    role = _EXTENSION_ROLES.get(string(message.get("customType")), "runtime.unknown")
    out.add(role, text_of(content), has_images=has_images(content))


def _system_message(message: Json, out: Projection) -> None:
    if text := text_of(message.get("content")):
        out.add("runtime.instructions", text)
    for name, section in mapping(message.get("sections")).items():
        role, category = _SECTIONS.get(name, _OTHER_SECTION)
        if text := text_of(section):
            out.add(role, text, category=category)
    for change in ("toolsAdded", "toolsRemoved"):
        if changed := message.get(change):
            out.add("runtime.instructions", json.encode({change: changed}).decode(), category="tool_catalog")


def _unknown(kind: str | None, value: Json, out: Projection) -> None:
    out.unknown(kind)
    if text := text_of(value.get("content")) or text_of(value):
        out.add("runtime.unknown", text)

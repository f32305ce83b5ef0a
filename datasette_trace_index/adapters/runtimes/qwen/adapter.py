"""Qwen Code: Gemini's message parts, one message to a line, in an envelope like Claude Code's."""

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    ItemRef,
    Json,
    Outcome,
    Projection,
    Retention,
    count,
    has_images,
    mapping,
    mappings,
    node_of,
    string,
    text_of,
)

from ..claude.descriptions import branch_of
from ..claude.files import metadata_files as subagent_metadata
from ..gemini.prompts import parts, spoken
from . import files, prompts, usage
from .tools import Calls, asked_edits

_MESSAGES = ("user", "assistant", "tool_result")
_TURN_RESULTS: dict[str | None, Outcome] = {"cancelled": "interrupted", "error": "failed"}
_BOOKKEEPING = frozenset(
    {
        "agent_bootstrap",
        "agent_launch_prompt",
        "agent_retry",
        "agent_session_ready",
        "at_command",
        "attribution_snapshot",
        "background_notification_delivery",
        "background_task_completed",
        "branch_checkpoint",
        "file_history_snapshot",
        "goal_state",
        "goal_turn_end",
        "microcompaction",
        "omni_recall",
        "session_approval_mode",
        "session_artifact_event",
        "session_artifact_snapshot",
        "session_automatic_memory",
        "session_clear",
        "session_execution_engine",
        "session_model",
        "session_source",
        "session_sources_snapshot",
        "session_workflow_mode",
        "turn_attempt",
        "user_text_elements",
    }
)


class Qwen(Adapter):
    runtime = "qwen"
    title = "Qwen Code"
    rules = 2
    colour = "#6f5be8"
    retention = Retention(30, "only a subagent's: general.cleanupPeriodDays in its settings.json")
    dot_folder = ".qwen"
    telling_arguments = ("skill",)
    edits = staticmethod(asked_edits)
    roots = staticmethod(files.roots)
    metadata_files = staticmethod(subagent_metadata)

    subagent_model: str | None = None  # a subagent's lines do not name it
    calls: Calls = field(default_factory=Calls)
    # Where each request's Items start, by the line before it, which is what a rewind goes back to.
    marks: dict[int, int] = field(default_factory=dict)
    summary: int | None = None  # a hash of the latest compaction's

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        is_message = record.get("type") in _MESSAGES and "parts" in mapping(record.get("message"))
        return _native_id(record) if "uuid" in record and (is_message or "systemPayload" in record) else None

    @classmethod
    def extensions(cls) -> Extensions:
        return Extensions(files.home(), files.home() / "skills", files.home() / "settings.json")

    @classmethod
    def skip_reason(cls, path: str) -> str | None:
        return "a Session's state, which its trace has too" if files.is_state(path) else None

    @classmethod
    def resume_command(cls, native_id: str) -> list[str] | None:
        return None if "/" in native_id else ["qwen", "--resume", native_id]

    def push(self, record: Json, out: Projection) -> None:
        out.key = string(record.get("uuid"))
        origin = string(mapping(record.get("forkedFrom")).get("sessionId"))
        out.replayed = origin is not None
        if out.enter(out.identity) and "/" in out.identity:
            self.subagent_model = files.introduce_subagent(out)
        if origin:
            out.forked_from(origin)
        if out.session.description.working_directory is None:
            out.describe(working_directory=string(record.get("cwd")), git_branch=branch_of(record))
        elif record.get("type") in _MESSAGES:
            out.on_branch(branch_of(record))
        content = parts(mapping(record.get("message")).get("parts") or [])
        # A subagent is filed under the Session that it was started in, even when a fork has copied the call.
        family = origin or out.identity.partition("/")[0]
        match kind := record.get("type"):
            case "user":
                self.marks[node_of(record.get("parentUuid")) or 0] = out.mark
                prompts.add_prompt(record, content, family, out)
            case "assistant":
                self._response(record, content, family, out)
            case "tool_result":
                self.calls.add_results(content, mapping(record.get("toolCallResult")), family, out)
            case "system":
                self._system(record, mapping(record.get("systemPayload")), out)
            case _:
                out.unknown(kind)

    def _response(self, record: Json, content: list[Json], family: str, out: Projection) -> None:
        if out.loop is None:
            out.open_loop()
        if thought := text_of([part for part in content if part.get("thought")]):
            out.add("agent.reasoning", thought, representation="full")
        answer: ItemRef | None = None
        text, shows_images = spoken(content), has_images(content)
        if (text and not text.isspace()) or shows_images:
            answer = out.add("agent.commentary", text, heuristic=True, has_images=shows_images)
        calls = mappings([part.get("functionCall") for part in content])
        for call in calls:
            self.calls.add_call(call, family, out)
        model = string(record.get("model")) or self.subagent_model
        out.model(model, context_window=count(record.get("contextWindowSize")))
        usage.count_response(mapping(record.get("usageMetadata")), model, out, is_early=not content)
        # A subagent's calls come in lines after its text, so an end can be taken back.
        if calls:
            out.reopen_loop()
        elif answer is not None:
            out.end_loop("completed", answer, heuristic=True)

    def _system(self, record: Json, payload: Json, out: Projection) -> None:
        match subtype := string(record.get("subtype")):
            case "ui_telemetry":
                self._event(mapping(payload.get("uiEvent")), out)
            case "custom_title":
                out.describe(name=string(payload.get("customTitle")))
            case "chat_compression":
                summary = prompts.summary_in(mappings(payload.get("compressedHistory")))
                # A compaction that only trims old output repeats the last summary.
                out.add("runtime.compaction_summary", None if node_of(summary) == self.summary else summary)
                self.summary = node_of(summary)
            case "permission_context_snapshot":
                out.add("runtime.instructions", _told(record), category="permission")
            case "memory_catalog_snapshot":
                out.add("runtime.context", _told(record), category="memory")
            case "rewind":
                if (mark := self.marks.get(node_of(record.get("parentUuid")) or 0)) is not None:
                    out.abandon(mark)
            case "slash_command":
                is_typed = payload.get("phase") == "invocation"
                if text := text_of(payload.get("rawCommand" if is_typed else "outputHistoryItems")):
                    out.add("runtime.notice", text)
            case "parent_session":
                if parent := string(payload.get("parentSessionId")):
                    out.delegated_from(parent)
            case "turn_result":
                if out.in_loop and (outcome := _TURN_RESULTS.get(string(payload.get("state")))):
                    out.end_loop(outcome)
            case _ if subtype not in _BOOKKEEPING:
                out.unknown(f"system/{subtype}")

    def _event(self, event: Json, out: Projection) -> None:
        match event.get("event.name"):
            case "qwen-code.tool_call":
                self.calls.note_duration(event)
            case "qwen-code.api_response":
                usage.count_housekeeping(event, out)
            case "qwen-code.api_error" if usage.is_of_main_agent(event):
                out.add("runtime.notice", string(event.get("error_message")) or string(event.get("error")))
                if out.in_loop:
                    out.end_loop("failed")  # until a retry gets a response


def _told(record: Json) -> str | None:
    return spoken(mapping(record.get("message")).get("parts"))


def _native_id(record: Json) -> str | None:
    """A subagent's lines have its parent's `sessionId`."""
    session, agent = string(record.get("sessionId")), string(record.get("agentId"))
    return f"{session}/{agent}" if session and agent and record.get("isSidechain") else session

"""Recognising an event log, and which function reads each type of event."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    Json,
    Projection,
    home_folder,
    mapping,
    string,
    text_of,
)

from . import agents, conversation, session, tools, usage
from .edits import asked_edits
from .state import Agent, Log, unique

_HANDLERS: dict[str, Callable[[Log, Agent, Json, Projection], None]] = {
    "user.message": conversation.user_message,
    "assistant.turn_start": conversation.turn_start,
    "assistant.message": conversation.assistant_message,
    "assistant.reasoning": conversation.reasoning,
    "assistant.turn_end": conversation.turn_end,
    "system.notification": conversation.notification,
    "session.task_complete": conversation.task_complete,
    "session.error": conversation.error,
    "abort": conversation.abort,
    "tool.execution_start": tools.request,
    "tool.execution_complete": tools.complete,
    "tool.user_requested": tools.user_requested,
    "session.start": session.start,
    "session.resume": session.start,
    "session.context_changed": session.context_changed,
    "session.model_change": session.model_change,
    "session.auto_mode_resolved": session.auto_mode_resolved,
    "session.title_changed": session.title_changed,
    "session.mode_changed": session.mode_changed,
    "session.info": session.notice,
    "session.warning": session.notice,
    "session.compaction_complete": session.compaction,
    "system.message": session.system_message,
    "skill.invoked": session.skill_invoked,
    "instruction.update": session.system_message,
    "session.handoff": session.handoff,
    "session.usage_record": usage.receipt,
    "session.journal_link": usage.journal_link,
    "session.shutdown": usage.shutdown,
}
_LIFECYCLE = frozenset({"subagent.started", "subagent.completed", "subagent.failed"})
_BOOKKEEPING = frozenset(
    {
        "assistant.intent",
        "assistant.turn_retry",
        "assistant.usage",
        "human_response.recorded",  # the answer is in the tool's output too
        "session.autopilot_objective_changed",
        "session.binary_asset",
        "session.compaction_start",
        "session.completion_receipt",
        "session.context_cleared",
        "session.idle",
        "session.mode_notice_delivered",
        "session.model_deselected",
        "session.permission_recovery",
        "session.permissions_changed",
        "session.plan_changed",
        "session.remote_steerable_changed",
        "session.session_limits_changed",
        "session.todos_changed",
        "session.truncation",
        "session.usage_checkpoint",
        "session.usage_info",
        "session.workspace_file_changed",
        "skill.context_delivered",
        "skill.context_delivered_ref",
        "skill.invoked_ref",
        "subagent.configured",
        "subagent.deselected",
        "subagent.selected",
        "tool_search.activated",
    }
)
# `model.*` repeats the messages, and logs side calls such as the one for a title.
_BOOKKEEPING_FAMILIES = (
    "assistant.fusion_",
    "external_tool.",
    "hook.",
    "mcp.",
    "model.",
    "permission.",
    "session.canvas.",
    "session.fusion_",
    "session.schedule_",
)


class Copilot(Adapter):
    runtime = "copilot"
    title = "Copilot CLI"
    rules = 2
    colour = "#9461e0"
    dot_folder = ".copilot"
    telling_arguments = ("skill", "intent")
    edits = staticmethod(asked_edits)

    log: Log = field(default_factory=Log)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        kind, data = string(record.get("type")), record.get("data")
        # Copilot Chat in VS Code writes these events too.
        if (
            type(data) is not dict
            or "vscodeVersion" in data
            or "copilot-chat" in Path(path).parent.parent.name
        ):
            return None
        if kind == "session.start" and (native_id := string(data.get("sessionId"))):
            return native_id
        if "parentId" in record and (kind in _HANDLERS or _is_bookkeeping(kind)):
            return _id_in_path(path)
        return None

    def push(self, record: Json, out: Projection) -> None:
        log, kind = self.log, string(record.get("type"))
        if not log.agents:
            log.agents[""] = Agent("", out.identity)
            out.enter(out.identity)
            session.read_workspace(log, out)
        agent_id = string(record.get("agentId")) or ""
        if _is_bookkeeping(kind):
            out.enter((log.agents.get(agent_id) or log.agents[""]).native_id)
            return
        if event_id := string(record.get("id")):
            out.key = unique(event_id, out)
        if kind in _LIFECYCLE:
            agents.lifecycle(log, record, out)
            return
        data = mapping(record.get("data"))
        call_id = string(data.get("parentToolCallId"))
        if call_id and not agent_id:
            agent_id = log.children.get(call_id, call_id)
        agent = agents.enter(log, agent_id, out, call_id)
        if kind in ("user.message", "system.message") and not agent_id:
            session.note_request(log, record, out)
        elif kind == "session.info" and data.get("infoType") == "rewind":
            session.rewind(log, record.get("parentId"), out)
        if handler := _HANDLERS.get(kind or ""):
            handler(log, agent, data, out)
        elif kind == "session.snapshot_rewind":
            session.rewind(log, data.get("upToEventId"), out)
        else:
            out.unknown(kind)
            if text := text_of([data.get("content"), data.get("message"), data.get("text")]):
                out.add("runtime.unknown", text, heuristic=True)

    @classmethod
    def roots(cls) -> Iterable[Path]:
        return (home_folder("COPILOT_HOME", ".copilot") / "session-state",)

    @classmethod
    def metadata_files(cls, path: str) -> Iterable[str]:
        folder, name = os.path.split(path)
        return (os.path.join(folder, session.WORKSPACE),) if name.startswith("events.") else ()

    @classmethod
    def extensions(cls) -> Extensions:
        home = home_folder("COPILOT_HOME", ".copilot")
        return Extensions(home, home / "skills", home / "mcp-config.json", mcp_entry=_mcp_entry)

    @classmethod
    def resume_command(cls, native_id: str) -> list[str] | None:
        return ["copilot", f"--resume={native_id.partition('/')[0]}"]


def _mcp_entry(command: list[str]) -> Json:
    return {"type": "local", "command": command[0], "args": command[1:], "tools": ["*"]}


def _is_bookkeeping(kind: str | None) -> bool:
    return kind is not None and (kind in _BOOKKEEPING or kind.startswith(_BOOKKEEPING_FAMILIES))


def _id_in_path(path: str) -> str:
    """`<id>/events.jsonl`, or the older `<id>.jsonl`."""
    folder, name = os.path.split(path)
    stem = name.partition(".")[0]
    return (os.path.basename(folder) if stem == "events" else stem) or name

"""Which function reads each type of Record."""

from collections.abc import Callable

from datasette_trace_index.adapters import Json, Projection, mapping, string, text_of

from . import inputs, responses, subagents, thread, tool_events, tools, turns, usage
from .state import Rollout

Handler = Callable[[Rollout, Json, Projection], None]
# None marks bookkeeping.
Handlers = dict[str, Handler | None]


def dispatch(
    handlers: Handlers, track: str, kind: object, rollout: Rollout, payload: Json, out: Projection
) -> None:
    handler = handlers.get(kind, _keep_words) if type(kind) is str else _keep_words
    if handler is _keep_words:
        out.unknown(f"{track}{kind}")
    if handler is not None:
        handler(rollout, payload, out)


def _keep_words(rollout: Rollout, payload: Json, out: Projection) -> None:
    if text := text_of([payload.get("message"), payload.get("text"), text_of(payload.get("content"))]):
        out.add("runtime.unknown", text, heuristic=True)


def _message(rollout: Rollout, message: Json, out: Projection) -> None:
    if out.replayed:
        turns.recover(rollout, mapping(message.get("internal_chat_message_metadata_passthrough")), out)
    dispatch(_ROLES, "response_item/message/", message.get("role"), rollout, message, out)


def _item_completed(rollout: Rollout, event: Json, out: Projection) -> None:
    item = mapping(event.get("item"))
    if item.get("type") in _LATE_ITEMS:
        turns.follow(rollout, event, out)
    dispatch(_ITEMS, "event_msg/item_completed/", item.get("type"), rollout, item, out)


def _voice(rollout: Rollout, item: Json, out: Projection) -> None:
    """Only a segment of the transcript has words; the other items mark a call's start, end and hand-offs."""
    if item.get("type") == "transcript_segment" and (text := (string(item.get("text")) or "").strip()):
        (inputs.spoken if item.get("role") == "user" else responses.spoken)(rollout, text, out)


def _notice(rollout: Rollout, event: Json, out: Projection) -> None:
    out.add("runtime.notice", string(event.get("message")))


def _state(rollout: Rollout, event: Json, out: Projection) -> None:
    goal = mapping(event.get("goal"))
    text = string(event.get("user_facing_hint")) or string(goal.get("objective"))
    # A goal is written again whenever its progress changes.
    if text and text != rollout.state:
        out.add("runtime.state", text)
    rollout.state = text


_ROLES: Handlers = {
    "user": inputs.user_message,
    "developer": inputs.developer_message,
    "system": inputs.developer_message,
    "assistant": responses.assistant_message,
}
RESPONSE_ITEMS: Handlers = {
    "message": _message,
    "agent_message": subagents.message,
    "reasoning": responses.reasoning,
    "function_call": tools.function_call,
    "custom_tool_call": tools.custom_call,
    "local_shell_call": tools.local_shell_call,
    "tool_search_call": tools.tool_search_call,
    "web_search_call": tool_events.hosted_call,
    "image_generation_call": tool_events.hosted_call,
    "function_call_output": tools.call_output,
    "custom_tool_call_output": tools.call_output,
    "tool_search_output": tools.tool_search_output,
    **dict.fromkeys(("compaction", "compaction_summary", "context_compaction", "ghost_snapshot")),
    **dict.fromkeys(("compaction_trigger", "configuration_update", "additional_tools")),
}
EVENTS: Handlers = {
    "task_started": turns.started,
    "turn_started": turns.started,
    "task_complete": turns.completed,
    "turn_complete": turns.completed,
    "turn_aborted": turns.aborted,
    "error": turns.failed,
    "thread_rolled_back": turns.rolled_back,
    "thread_settings_applied": turns.settings_applied,
    "thread_name_updated": thread.rename,
    "token_count": usage.token_count,
    "item_completed": _item_completed,
    "user_message": inputs.user_event,
    "agent_message": responses.agent_event,
    "agent_reasoning": responses.reasoning_event,
    "agent_reasoning_raw_content": responses.reasoning_event,
    "context_compacted": responses.compaction_event,
    "exec_command_end": tool_events.command_end,
    "patch_apply_end": tool_events.patch_end,
    "mcp_tool_call_end": tool_events.mcp_end,
    "dynamic_tool_call_request": tool_events.dynamic_request,
    "dynamic_tool_call_response": tool_events.dynamic_end,
    "view_image_tool_call": tool_events.image_viewed,
    "web_search_end": tool_events.hosted_end,
    "image_generation_end": tool_events.hosted_end,
    "sub_agent_activity": subagents.activity,
    **dict.fromkeys(tool_events.COLLAB_EVENTS, tool_events.collab_end),
    **dict.fromkeys(("warning", "stream_error", "guardian_warning"), _notice),
    **dict.fromkeys(("entered_review_mode", "exited_review_mode", "thread_goal_updated"), _state),
    **dict.fromkeys(("guardian_assessment", "undo_completed", "item_started")),
    **dict.fromkeys(("exec_command_begin", "patch_apply_begin", "mcp_tool_call_begin", "web_search_begin")),
}
_ITEMS: Handlers = {
    "UserMessage": inputs.user_item,
    "AgentMessage": responses.agent_item,
    "Plan": responses.plan_item,
    "Reasoning": responses.reasoning_item,
    "ContextCompaction": responses.compaction_item,
    "CommandExecution": tool_events.command_end,
    "FileChange": tool_events.patch_end,
    "McpToolCall": tool_events.mcp_end,
    "DynamicToolCall": tool_events.dynamic_end,
    "CollabAgentToolCall": tool_events.collab_end,
    "ImageView": tool_events.image_viewed,
    "WebSearch": tool_events.hosted_end,
    "ImageGeneration": tool_events.hosted_end,
    "FunctionCallOutput": tools.output_item,
    "Extension": tool_events.extension_item,
    "SubAgentActivity": subagents.activity,
    "EnteredReviewMode": _state,
    "ExitedReviewMode": _state,
    "HookPrompt": None,  # its words are in a message too
}
_LATE_ITEMS = ("CommandExecution", "FileChange", "McpToolCall", "DynamicToolCall")
LINES: Handlers = {
    "session_meta": thread.header,
    "turn_context": turns.context,
    "compacted": responses.compacted,
    "token_usage_record": usage.usage_record,
    "inter_agent_communication": subagents.message,
    "realtime_item": _voice,
    **dict.fromkeys(("inter_agent_communication_metadata", "world_state", "retained_context")),
    **dict.fromkeys(("security_risk_score", "dynamic_tools_updated")),
}

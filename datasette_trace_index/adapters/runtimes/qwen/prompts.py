"""Who speaks in a Qwen Code `user` line: the person, a parent agent or the Runtime."""

import re
from html import unescape

from datasette_trace_index.adapters import Json, Projection, Role, has_images, mapping, string, text_of

from ..gemini.prompts import spoken

_INJECTED = ("<system-reminder>", "<qwen:user-prompt-submit-context>")
# These give the agent work when nobody has asked: a finished task, a timer or a goal.
_WAKING = ("notification", "cron", "goal_runtime")
_AGENT_FINISHED = re.compile(
    r'<task-notification>\s*<task-id>([^<]+)</task-id>(?:\s*<[^<]*</[^<]*){1,3}<summary>Agent "'
)
_AFTER_SUMMARY = "Resume the prior task using the summary above."


def add_prompt(record: Json, content: list[Json], family: str, out: Projection) -> None:
    texts = [text for part in content if (text := spoken(part))]
    subtype = record.get("subtype")
    is_steering = out.loop is not None and (
        subtype == "mid_turn_user_message" or "externalInputKind" in record
    )
    if subtype in _WAKING or record.get("externalInputKind") == "notification":
        if not out.in_loop:
            out.open_loop()
        for text in texts:
            _add_notifications(text, family, out)
        return
    is_subagent = "/" in out.identity
    if is_steering and (out.in_loop or not is_subagent):
        out.reopen_loop()
    else:
        out.open_loop()
    role: Role = "agent.delegation" if is_subagent else "human.steering" if is_steering else "human.request"
    # `displayText` is what was typed, where the model was sent more.
    typed = string(mapping(record.get("systemPayload")).get("displayText"))
    injected = [text for text in texts if text.lstrip().startswith(_INJECTED)]
    words = typed or text_of([text for text in texts if text not in injected])
    out.add(role, words, peer=out.identity if is_subagent else None, has_images=has_images(content))
    for text in texts:
        if text in injected or (typed and typed.strip() not in text):
            out.add("runtime.context", text, heuristic=True)


def summary_in(history: list[Json]) -> str | None:
    """It opens the history that a compaction leaves, perhaps after the injected context."""
    for message in history[:3]:
        text = spoken(message.get("parts")) or ""
        if message.get("role") == "user" and (_AFTER_SUMMARY in text or "<state_snapshot>" in text):
            return text.partition(_AFTER_SUMMARY)[0].strip()
    return None


def _add_notifications(text: str, family: str, out: Projection) -> None:
    """Several can come at once. Their members are escaped, so the tags can be trusted."""
    for notification in filter(str.strip, re.split("(?=<task-notification>)", text)):
        if agent := _AGENT_FINISHED.match(notification):
            result = notification.partition("<result>")[2].partition("</result>")[0]
            peer = f"{family}/{unescape(agent[1])}"
            out.add("subagent.report", unescape(result) or notification, peer=peer, heuristic=True)
        else:
            out.add("runtime.notice", notification)

"""Who speaks in a Qwen Code `user` line: the person, a parent agent or the Runtime."""

import re
from html import unescape

from datasette_trace_index.adapters import Json, Projection, has_images, mapping, opening_of

from ..gemini.prompts import passages, spoken

_INJECTED = ("<system-reminder>", "<qwen:user-prompt-submit-context>")
# These give the agent work when nobody has asked: a finished task, a timer or a goal.
_WAKING = ("notification", "cron", "goal_runtime")
_AGENT_FINISHED = re.compile(
    r'<task-notification>\s*<task-id>([^<]+)</task-id>(?:\s*<[^<]*</[^<]*){1,3}<summary>Agent "'
)
_AFTER_SUMMARY = "Resume the prior task using the summary above."


def add_prompt(record: Json, content: list[Json], family: str, out: Projection) -> None:
    if record.get("subtype") in _WAKING or record.get("externalInputKind") == "notification":
        if not out.in_loop:
            out.open_loop()
        _add_notifications(spoken(content) or "", family, out)
        return
    injected = [part for part in content if opening_of(spoken(part) or "").startswith(_INJECTED)]
    message = {
        "content": [part for part in content if part not in injected],
        # What was typed, where the model was sent more.
        "displayContent": mapping(record.get("systemPayload")).get("displayText"),
    }
    for role, text, category in passages(message, is_listed=False):
        if not role.startswith("human."):
            members: Json = {"category": category} if category else {}
            out.add(role, text, heuristic=True, **members)
        elif text or has_images(content):
            _add_words(record, text, has_images(content), out)
    for part in injected:
        out.add("runtime.context", spoken(part), heuristic=True)


def _add_words(record: Json, text: str | None, shows_images: bool, out: Projection) -> None:
    is_steering = record.get("subtype") == "mid_turn_user_message" and out.loop is not None
    if is_steering:
        out.reopen_loop()
    elif not (out.in_loop and "externalInputKind" in record):  # a message to a subagent that is at work
        out.open_loop()
    if "/" in out.identity:
        out.add("agent.delegation", text, peer=out.identity, has_images=shows_images)
    else:
        out.add("human.steering" if is_steering else "human.request", text, has_images=shows_images)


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

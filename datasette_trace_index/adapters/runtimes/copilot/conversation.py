"""Messages and Loops. Copilot's own "turn" is one model call, so a Loop spans many."""

from typing import Any

from xxhash import xxh3_64_intdigest

from datasette_trace_index.adapters import (
    PLACE_BITS,
    Json,
    Projection,
    Role,
    count,
    mapping,
    mappings,
    opening_of,
    string,
    text_of,
)

from . import agents, tools, usage
from .state import Agent, Log

_NOTICE_OPENINGS = ("<system_reminder>", "<system_notification>", "<reminder>")


def user_message(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    text, source = text_of(data.get("content")), string(data.get("source"))
    source = None if source == "user" else source
    images = any(map(_is_image, mappings(data.get("attachments"))))
    opening = opening_of(text or "")
    if data.get("isAutopilotContinuation") is True:
        # Nobody asked anything, so the earlier stop was not the end.
        _resume(agent, data, out)
        if text:
            out.add("runtime.notice", text)
    elif (source or "").startswith("skill") or opening.startswith("<skill-context"):
        out.add("runtime.instructions", text, heuristic=source is None, category="skill")
    elif agent.parent is not None and source != "system":
        if not out.in_loop or data.get("delivery") != "steering":
            _open(agent, data, out)
        out.add("agent.delegation", text, peer=agent.native_id, has_images=images)
    elif source or opening.startswith(_NOTICE_OPENINGS):
        if text or images:
            _notify(agent, "runtime.notice", text, out, heuristic=source is None, has_images=images)
    else:
        _human(agent, data, text, images, out)


def _human(agent: Agent, data: Json, text: str | None, images: bool, out: Projection) -> None:
    delivery = string(data.get("delivery"))
    is_busy = agent.is_running and out.in_loop
    if (delivery == "steering" and out.loop is not None) or (delivery is None and is_busy):
        agent.waker = None
        _resume(agent, data, out)
        out.add("human.steering", text, heuristic=delivery is None, has_images=images)
    else:
        _open(agent, data, out)
        out.add("human.request", text, has_images=images)


def _is_image(attachment: Json) -> bool:
    name = (string(attachment.get("path")) or "").lower()
    is_image_type = (string(attachment.get("mimeType")) or "").startswith("image/")
    return is_image_type or name.endswith((".png", ".jpg", ".jpeg", ".gif", ".webp"))


def _open(agent: Agent, data: Json, out: Projection, start: int | None = None) -> None:
    out.open_loop(string(data.get("interactionId")), start=start)
    out.model(agent.model, agent.effort)
    agent.is_running, agent.has_stopped = True, False
    agent.waker = agent.answer = agent.thought = agent.response = None


def _resume(agent: Agent, data: Json, out: Projection) -> None:
    """The agent is at work: in the open Loop, in one that a notification began, or in the last one again."""
    if out.in_loop:
        agent.is_running = True
    elif (waker := agent.waker) is not None:
        _open(agent, data, out, waker[0] >> PLACE_BITS)
        out.move(*waker)
    elif out.loop is None:
        _open(agent, data, out)
    else:
        out.reopen_loop()
        agent.is_running, agent.has_stopped = True, False


def notification(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    kind, text = mapping(data.get("kind")), text_of(data.get("content"))
    if kind.get("type") in ("agent_completed", "agent_idle"):
        peer = agents.native_id(log, string(kind.get("agentId")))
        _notify(agent, "subagent.activity", text, out, peer=peer)
    else:
        tools.shell_completed(log, kind, out)
        _notify(agent, "runtime.notice", text, out)


def _notify(agent: Agent, role: Role, text: str | None, out: Projection, **members: Any) -> None:
    item = out.add(role, text, **members)
    agent.waker = None if out.in_loop else (item, role)


def turn_start(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    _resume(agent, data, out)
    agent.has_stopped = False
    agent.answer = agent.response = None


def assistant_message(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    _resume(agent, data, out)
    agent.model = string(data.get("model")) or agent.model
    out.model(agent.model, agent.effort)
    response = string(data.get("apiCallId")) or string(data.get("messageId"))
    if response is None or response != agent.response:  # a response can come in chunks
        agent.response, agent.has_stopped = response, True
        agent.call_key = out.key or out.fingerprint.hex()
        agent.answer = agent.output_tokens = agent.first_item = None
        log.spending.responses_in_run += 1
    if thought := string(data.get("reasoningText")):
        _think(agent, thought, out)
    elif data.get("reasoningOpaque") or data.get("encryptedContent"):
        out.add("agent.reasoning", representation="unavailable")
    if (text := text_of(data.get("content"))) and not text.isspace():
        item = out.add("agent.commentary", text)
        agent.answer = None if data.get("phase") == "commentary" else item
    for request in mappings(data.get("toolRequests")):
        agent.has_stopped = False
        tools.request(log, agent, request, out)
    usage.response(log.spending, agent, count(data.get("outputTokens")), out)


def reasoning(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    if text := text_of(data.get("content")):
        _think(agent, text, out)


def _think(agent: Agent, text: str, out: Projection) -> None:
    """A thought can be written both as an event and in its message."""
    words = xxh3_64_intdigest(text.encode())
    if agent.thought and agent.thought[0] == words and agent.thought[1] >> PLACE_BITS == out.position - 1:
        out.witness(agent.thought[1])
        agent.thought = None
    else:
        agent.thought = (words, out.add("agent.reasoning", text, representation="full"))


def turn_end(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    if agent.has_stopped and out.in_loop:
        out.end_loop("completed", agent.answer)


def task_complete(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    summary = string(data.get("summary"))
    if data.get("success") is False:
        out.add("runtime.notice", summary)  # the call was refused, and the agent goes on
    else:
        out.end_loop("completed", out.add("agent.commentary", summary) if summary else agent.answer)


def error(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    out.add("runtime.notice", string(data.get("message")))
    if out.in_loop:
        out.end_loop("failed")  # a later response opens it again


def abort(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    if out.in_loop:
        out.end_loop("interrupted")

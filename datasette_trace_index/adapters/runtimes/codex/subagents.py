"""Tasks sent to subagents, and what comes back."""

import re

from datasette_trace_index.adapters import (
    ItemRef,
    Json,
    Projection,
    embedded,
    has_images,
    mapping,
    string,
    text_of,
)

from .state import Call, Rollout
from .thread import addressee
from .tracks import EVENT, MODEL, digest
from .turns import note_input

DELEGATING_TOOLS = frozenset({"spawn_agent", "send_input", "send_message", "followup_task", "assign_task"})
AGENT_TOOLS = DELEGATING_TOOLS | {"wait", "wait_agent", "close_agent"}
_ENVELOPE = re.compile(r"\AMessage Type: .*\n(?:.*: .*\n){0,4}?Payload:\n?")


def delegate(
    rollout: Rollout, arguments: Json, target: str | None, key: str | None, out: Projection
) -> ItemRef:
    child, items = _thread_id(rollout, target), arguments.get("items")
    # The same answer to a new task is a new report.
    rollout.reports.pop(child or "", None)
    text = string(arguments.get("message")) or text_of(items)
    return out.add("agent.delegation", text, key=key, peer=child, has_images=has_images(items))


def read_output(rollout: Rollout, call: Call, output: Json, out: Projection) -> None:
    if call.name in DELEGATING_TOOLS:
        out.amend(call.item, peer=string(output.get("agent_id")))
    elif call.name != "close_agent":
        read_statuses(rollout, mapping(output.get("status")), out)
    elif call.target:
        read_statuses(rollout, {call.target: output.get("previous_status") or output.get("status")}, out)


def read_statuses(rollout: Rollout, statuses: Json, out: Projection) -> None:
    for agent, status in statuses.items():
        _report(rollout, agent, mapping(status), False, out)


def notification(rollout: Rollout, text: str, out: Projection) -> ItemRef:
    inner = text.strip().partition(">")[2].removesuffix("</subagent_notification>")
    body = mapping(embedded(inner))
    agent = string(body.get("agent_path")) or string(body.get("agent_id"))
    item = _report(rollout, agent, mapping(body.get("status")), True, out) if agent else None
    if item is None:
        return out.add("subagent.activity", text, heuristic=True, peer=_thread_id(rollout, agent))
    return item


def activity(rollout: Rollout, event: Json, out: Projection) -> None:
    child, path = string(event.get("agent_thread_id")), string(event.get("agent_path"))
    if child and path:
        rollout.agents[path] = child
    call = rollout.calls.get(string(event.get("event_id") or event.get("id")) or "")
    if call and call.name in DELEGATING_TOOLS:
        out.amend(call.item, peer=child)
    out.add("subagent.activity", string(event.get("kind")), peer=child)


def message(rollout: Rollout, mail: Json, out: Projection) -> None:
    """Mail between agents, which go by paths such as `/root/reviewer`. Its body may be encrypted."""
    author, recipient = string(mail.get("author")) or "", string(mail.get("recipient")) or ""
    text = text_of(mail.get("content"))
    words, track = digest(f"{author} {text}"), MODEL if mail.get("type") == "agent_message" else EVENT
    if rollout.inputs.witness(words, track, out) is not None:
        return
    body = _ENVELOPE.sub("", text or "") or None
    if recipient.startswith(author + "/"):
        is_first_task = note_input(rollout, words, out) and not out.replayed
        if is_first_task and body is None and out.session.description.name is None:
            out.describe(name=recipient)
        item = out.add("agent.delegation", body or text, peer=addressee(rollout.thread, out))
    elif text and text.startswith("Message Type: FINAL_ANSWER"):
        item = out.add("subagent.report", body or text, heuristic=True, peer=_thread_id(rollout, author))
    else:
        item = out.add("subagent.activity", text, peer=_thread_id(rollout, author))
    rollout.inputs.offer(words, track, item)


def _thread_id(rollout: Rollout, agent: str | None) -> str | None:
    if not agent:
        return None
    known = rollout.agents.get(agent) or rollout.agents.get(f"{rollout.thread.path}/{agent}")
    return known or (None if "/" in agent else agent)


def _report(rollout: Rollout, agent: str, status: Json, heuristic: bool, out: Projection) -> ItemRef | None:
    """A subagent's last words are repeated by every wait, notification and close: they are one Item."""
    answer = string(status.get("completed"))
    text = answer or string(status.get("errored"))
    if text is None:
        return None
    child, words = _thread_id(rollout, agent), digest(text)
    known_words, item = rollout.reports.get(child or agent, (None, 0))
    if known_words == words:
        out.witness(item)
        if not heuristic:
            out.amend(item, heuristic=False)
    else:
        item = out.add(
            "subagent.report" if answer else "subagent.activity", text, heuristic=heuristic, peer=child
        )
        rollout.reports[child or agent] = (words, item)
    return item

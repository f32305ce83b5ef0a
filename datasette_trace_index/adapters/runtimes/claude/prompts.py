"""The user's channel: prompts, slash commands, queued input and all that is injected beside them."""

from typing import Any

from msgspec import Struct

from datasette_trace_index.adapters import (
    ROOT,
    ItemRef,
    Json,
    Projection,
    Role,
    has_images,
    mapping,
    node_of,
    string,
    text_of,
)

from .markers import Kind, Part, split
from .notifications import read_agent_message, read_notification
from .thread import Thread, Trigger

_SOURCES: dict[str | None, str] = {
    "typed": "human",
    "queued": "human",
    "suggestion_accepted": "human",
    "system": "system",
}
_TURN_ORIGINS = ("human", "scheduled", "system", "task_notification")
_INJECTED: dict[Kind, tuple[Role, dict[str, Any]]] = {
    "shell": ("runtime.context", {"category": "internal"}),
    "memory": ("runtime.context", {"category": "memory"}),
    "ide": ("runtime.context", {"category": "file"}),
    "fork_rules": ("runtime.instructions", {"category": "collaboration"}),
    "summary": ("runtime.compaction_summary", {}),
}
_NOTICE: tuple[Role, dict[str, Any]] = ("runtime.notice", {})
_WAKING = ("notification", "teammate", "wake_up")
# A turn that has been silent for this long was cut off, by a crash or a closed terminal.
_STALE_MS = 30 * 60 * 1000


class Input(Struct, gc=False):
    """One message in the user's channel, with what its Record says of the sender."""

    parts: list[Part]
    images: bool
    sender: str | None  # "human", another origin, or None where the Record does not say
    is_meta: bool = False
    mid_turn: bool = False
    prompt_id: str | None = None


def user_line(thread: Thread, record: Json, content: object, out: Projection) -> list[ItemRef]:
    if record.get("isCompactSummary"):
        return [out.add("runtime.compaction_summary", text_of(content))]
    said = _input(record, content)
    rewound = not thread.is_subagent and _follow_parent(thread, record, said, out)
    if "interruptedMessageId" in record and said.parts and said.parts[0].kind == "interruption":
        said.sender = "interruption"
    if said.is_meta:
        return _meta(thread, record, said, content, out)
    return _deliver(thread, said, out, rewound=rewound)


def beside_results(thread: Thread, blocks: list[Any], out: Projection) -> list[ItemRef]:
    """Blocks that share a line with tool results, such as a comment typed at a permission prompt."""
    return _deliver(thread, Input(split(blocks), has_images(blocks), None, mid_turn=True), out)


def queued_command(thread: Thread, attachment: Json, out: Projection) -> list[ItemRef]:
    """Input that was handed to the agent in the middle of its turn."""
    said = _input(attachment, attachment.get("prompt"))
    mode = string(attachment.get("commandMode")) or "prompt"
    said.mid_turn = True
    if said.is_meta:
        mode = "meta"
    said.sender = said.sender or ("human" if mode == "prompt" else mode)
    if thread.guessed_end:
        thread.go_on(out)
    return _deliver(thread, said, out)


def queue_operation(thread: Thread, record: Json, out: Projection) -> None:
    """Queued input gets its Item at once, as it may never be delivered."""
    operation, content = record.get("operation"), record.get("content")
    part = next(iter(split(content)), None)
    if operation != "enqueue":
        thread.left_off |= operation == "dequeue"
        if operation in ("dequeue", "remove"):
            thread.queue.take(
                "dequeued" if operation == "dequeue" else "removed", part.text if part else None
            )
        return
    item = None
    if part is not None:
        thread.keep_in_loop(out)
        if part.kind == "words":
            busy = out.in_loop or thread.guessed_end
            role, members = _speaker(thread, steering=busy)
            members["has_images"] = has_images(content)
        else:
            role, members = _injected(thread, part)
        item = out.add(role, members.pop("text", part.text), heuristic=True, **members)
    thread.queue.put(item, part.text if part else "", out.at)


def _input(record: Json, content: object) -> Input:
    sender = string(mapping(record.get("origin")).get("kind"))
    sender = sender or _SOURCES.get(string(record.get("promptSource")))
    if sender is None and record.get("turnOrigin") in _TURN_ORIGINS:
        sender = record["turnOrigin"]
    return Input(
        split(content),
        has_images(content),
        sender,
        bool(record.get("isMeta")),
        prompt_id=string(record.get("promptId")),
    )


def _follow_parent(thread: Thread, record: Json, said: Input, out: Projection) -> bool:
    """Go to where this line's parent is; True if that undoes or brings back a turn."""
    tree, parent = thread.tree, node_of(record.get("parentUuid"))
    if parent is not None:
        return tree.go_to(tree.step_of(parent), out)
    if said.is_meta or not said.parts or said.parts[0].kind != "words":
        return False
    if out.loop is None:
        thread.began_at_root = True
        return False
    # A chain also starts afresh after /clear or damage. Only a twin of the first prompt replaces it.
    return thread.began_at_root and thread.is_linked and "parentUuid" in record and tree.go_to(ROOT, out)


def _deliver(thread: Thread, said: Input, out: Projection, *, rewound: bool = False) -> list[ItemRef]:
    items: list[ItemRef] = []
    parts = said.parts
    if said.images and not (parts and parts[0].kind in ("words", "command")):
        parts.insert(0, Part("words", ""))
    if len(parts) > 1 and any(part.kind == "interruption" for part in parts):
        parts.sort(key=lambda part: part.kind != "interruption")
    for place, part in enumerate(parts):
        if part.kind == "words" and (said.sender in (None, "human") or thread.is_subagent):
            items += _prompt(thread, said, part, place, out, rewound=rewound)
        else:
            items += _aside(thread, said, part, place, out)
    return items


def _prompt(
    thread: Thread, said: Input, part: Part, place: int, out: Projection, *, rewound: bool
) -> list[ItemRef]:
    steering = not rewound and _is_steering(thread, said, out)
    if not said.mid_turn:
        thread.tree.begin_step(out)
    if not steering:
        if thread.is_subagent and out.loop is None and part.text == "Warmup":
            out.describe(housekeeping=True)
        thread.open_loop(out, said.prompt_id)
    role, members = _speaker(thread, steering=steering)
    members["has_images"] = said.images
    heuristic = not thread.is_subagent and (said.sender is None or len(said.parts) > 1)
    return _publish(thread, said, part, place, role, members, out, heuristic=heuristic)


def _is_steering(thread: Thread, said: Input, out: Projection) -> bool:
    if not out.in_loop:
        return False
    if said.mid_turn or (said.prompt_id is not None and said.prompt_id == thread.prompt_id):
        return True
    silence = (out.at or 0) - (thread.worked_at or out.at or 0)
    return thread.answer is None and not thread.left_off and silence < _STALE_MS


def _speaker(thread: Thread, *, steering: bool) -> tuple[Role, dict[str, Any]]:
    if thread.is_subagent:
        return "agent.delegation", {"peer": thread.native_id}
    return "human.steering" if steering else "human.request", {}


def _injected(thread: Thread, part: Part) -> tuple[Role, dict[str, Any]]:
    if part.kind == "notification":
        return read_notification(thread, part.text)
    if part.kind == "teammate":
        return read_agent_message(thread, part.text)
    role, members = _INJECTED.get(part.kind, _NOTICE)
    return role, dict(members)


def _aside(thread: Thread, said: Input, part: Part, place: int, out: Projection) -> list[ItemRef]:
    """A part that is not a person's request."""
    kind = part.kind
    if kind == "hook_feedback":
        thread.refuse_end(out)
    elif kind in _WAKING or kind == "words":
        thread.wake(out, said.prompt_id)
    elif kind in ("reminder", "interruption"):
        thread.keep_in_loop(out)
    role, members = _injected(thread, part)
    # An origin says that an agent wrote, and only the words say that it is a report.
    heuristic = said.sender in (None, "human") or (kind == "teammate" and role == "subagent.report")
    items = _publish(thread, said, part, place, role, members, out, heuristic=heuristic)
    if kind == "interruption":
        thread.interrupted(out)
    elif kind == "command":
        thread.command, thread.waker = Trigger(items[0], "human.request", out.position, out.key), None
    elif kind == "command_output" and thread.command is not None:
        thread.command.ran_locally = True
    return items


def _meta(thread: Thread, record: Json, said: Input, content: object, out: Projection) -> list[ItemRef]:
    """A line that the Runtime marks as its own."""
    kind = said.parts[0].kind if said.parts else "words"
    if kind not in ("words", "reminder", "caveat"):
        said.sender = "meta" if kind != "hook_feedback" else None
        return _deliver(thread, said, out)
    part, command = Part(kind, text_of(content) or ""), thread.command
    role: Role = "runtime.notice"
    members: dict[str, Any] = {}
    if kind == "caveat":
        thread.command = thread.waker = None
    elif said.images or part.text.startswith("[Image: "):
        role, members = "runtime.context", {"category": "file", "has_images": said.images}
    elif kind == "words" and command is not None and not command.ran_locally:
        _expand_command(thread, command, said, out)
        role, members = "runtime.instructions", {"category": "skill"}
    elif kind == "words" and record.get("sourceToolUseID"):
        role, members = "runtime.instructions", {"category": "skill"}
    if kind == "reminder":
        thread.keep_in_loop(out)
    heuristic = role == "runtime.context" and not said.images
    items = _publish(thread, said, part, 0, role, members, out, heuristic=heuristic)
    if kind == "words" and not out.in_loop and thread.waker is None:
        thread.waker = Trigger(items[0], role, out.position, out.key)
    return items


def _expand_command(thread: Thread, command: Trigger, said: Input, out: Projection) -> None:
    """The slash command turns out to be a prompt: the agent will work on it."""
    thread.tree.begin_step(out)
    command.role, members = _speaker(thread, steering=False)
    thread.open_loop(out, said.prompt_id, command)
    out.amend(command.item, **members)


def _publish(
    thread: Thread,
    said: Input,
    part: Part,
    place: int,
    role: Role,
    members: dict[str, Any],
    out: Projection,
    *,
    heuristic: bool,
) -> list[ItemRef]:
    """Add the part's Item or, if it has had one since it was queued, bring that here."""
    key = out.key and f"{out.key}/{place}"
    text = members.pop("text", part.text) or None
    queued = thread.queue.claim(part.text, out.at, mid_turn=said.mid_turn) if thread.queue.entries else []
    if not queued:
        return [out.add(role, text, heuristic=heuristic, key=key, **members)]
    if key:
        out.rekey(queued[0], key)  # a fork copies this line, and not the one that queued it
    for item in queued:
        out.move(item, role)
        out.amend(item, role, text if len(queued) == 1 else None, heuristic=heuristic, **members)
        out.witness(item)
        role = "human.steering" if role == "human.request" else role
    return queued

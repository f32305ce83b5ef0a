"""Trajectories that `trace-index export` wrote, whose `extra` members say all that ATIF has no place for.

Texts, arguments and counts are read from ATIF's own members, and nothing is guessed.
"""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct, convert

from datasette_trace_index.adapters import (
    RETOLD,
    Edit,
    ItemRef,
    Json,
    Projection,
    is_unique_id,
    mapping,
    mappings,
    string,
    text_of,
)

NOTE = "trace_index"  # the name of each of these in an `extra`


class _Note(Struct, omit_defaults=True, kw_only=True):
    pass


class LoopNote(_Note):
    native_id: str | None = None
    started_at: int | None = None
    inherited: bool = False
    has_ended: bool = False
    outcome: Literal["completed", "interrupted", "failed"] | None = None
    model: str | None = None
    effort: str | None = None
    context_window: int | None = None
    git_branch: str | None = None


class SessionNote(_Note):
    native_id: str
    created_at: int | None = None
    last_active_at: int | None = None
    name: str | None = None
    working_directory: str | None = None
    project_root: str | None = None
    git_branch: str | None = None
    repository: str | None = None
    housekeeping: bool = False
    forked_from: str | None = None
    delegated_from: str | None = None
    loops: list[LoopNote] = []


class ItemNote(_Note):
    position: int
    role: Any
    loop: int | None = None  # its place among the Session's `loops`
    occurred_at: int | None = None
    heuristic: bool = False
    abandoned: bool = False
    peer: str | None = None
    call: int | None = None  # the position of the call that it answers
    members: dict[str, Any] = {}  # of its value, but for the text, the arguments and ids
    # ATIF has a text where there was none, and arguments are always an object.
    content: Literal["as it is", "absent", "under input"] = "as it is"
    full_bytes: int | None = None  # of a text that is cut
    scripts: list[tuple[str, str]] | None = None
    edits: list[Edit] = []


class CallNote(_Note):
    loop: int | None = None
    item: int | None = None  # the position of the response's first Item
    occurred_at: int | None = None
    is_lower_bound: bool = False
    is_rollup: bool = False
    model: str | None = None
    provider: str | None = None
    tier: str | None = None
    git_branch: str | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None
    reasoning: int | None = None


def exported_id(document: Json) -> str | None:
    return string(_note(document).get("native_id"))


def read_exported(document: Json, out: Projection) -> None:
    """History that a fork inherited is left to the Session that owns it."""
    session = convert(_note(document), SessionNote)
    name = string(document.get("trajectory_id")) or session.native_id
    steps = [step for step in mappings(document.get("steps")) if not step.get("is_copied_context")]
    _enter(session, out)
    loops = {place: _open_loop(loop, f"{name}/loop/{place}", out) for place, loop in enumerate(session.loops)}

    def go_to(loop: int | None, at: int | None) -> None:
        out.within, out.at = None if loop is None else loops[loop], at
        if loop is None:
            out.loop = None

    added: dict[int | None, ItemRef] = {}
    answers: dict[int | None, tuple[ItemRef, bool]] = {}
    items = sorted(_items(steps), key=lambda each: each[0].position)
    for item, content in items:
        go_to(item.loop, item.occurred_at)
        start = out.mark
        added[item.position] = _add(item, content, f"{name}/{item.position}", out)
        if item.abandoned:
            out.abandon(start)
        if item.role == "agent.final_answer":
            answers[item.loop] = added[item.position], item.heuristic
    for item, _ in items:
        if item.call in added:  # which a Runtime may write after its output
            out.amend(added[item.position], call=added[item.call])
    for number, step in enumerate(steps):
        if metrics := mapping(step.get("metrics")):
            call = convert(_note(metrics), CallNote)
            go_to(call.loop, call.occurred_at)
            _count(call, metrics, added.get(call.item), f"{name}/call/{number}", out)
    for place, loop in enumerate(session.loops):
        if loop.has_ended:
            go_to(place, None)
            answer, heuristic = answers.get(place, (None, False))
            out.end_loop(loop.outcome, answer, heuristic=heuristic)


def _note(holder: Json) -> Json:
    return mapping(mapping(holder.get("extra")).get(NOTE))


def _enter(session: SessionNote, out: Projection) -> None:
    out.at = session.created_at
    out.enter(session.native_id)
    out.at = session.last_active_at
    out.note_activity()
    described = ("name", "working_directory", "project_root", "git_branch", "repository", "housekeeping")
    out.describe(**{name: getattr(session, name) for name in described}, second_hand=RETOLD)
    if session.forked_from:
        out.forked_from(session.forked_from)
    if session.delegated_from:
        out.delegated_from(session.delegated_from)


def _open_loop(loop: LoopNote, key: str, out: Projection) -> int:
    out.at = loop.started_at
    out.on_branch(loop.git_branch)
    if loop.native_id and is_unique_id(loop.native_id):
        key = f"{loop.native_id}/{loop.started_at}"  # the same in a fork that goes on with it
    out.replayed = loop.inherited
    number = out.open_loop(loop.native_id, key)
    out.replayed = False
    out.model(loop.model, loop.effort, loop.context_window)
    return number


def _items(steps: list[Json]) -> Iterator[tuple[ItemNote, Any]]:
    for step in steps:
        results = mappings(mapping(step.get("observation")).get("results"))
        for note, content in (
            *(
                (_note(step).get(name), text_of(step.get(name)) or "")
                for name in ("message", "reasoning_content")
            ),
            *((_note(call), call.get("arguments")) for call in mappings(step.get("tool_calls"))),
            *((_note(result), text_of(result.get("content")) or "") for result in results),
        ):
            if note:
                item = convert(note, ItemNote)
                unwrapped = mapping(content).get("input") if item.content == "under input" else content
                yield item, None if item.content == "absent" else unwrapped


def _add(item: ItemNote, content: Any, key: str, out: Projection) -> ItemRef:
    members = item.members
    if item.role not in ("agent.tool_call", "agent.tool_call.shell"):
        role: Any = "agent.commentary" if item.role == "agent.final_answer" else item.role
        return out.add(role, content, heuristic=item.heuristic, key=key, peer=item.peer, **members)
    added = out.tool_call(
        members.get("tool_name"),
        content,
        scripts=item.scripts,
        files=[(file["path"], file["action"]) for file in members.get("files", ())],
        working_directory=members.get("working_directory"),
        key=key,
        heuristic=item.heuristic,
    )
    out.edited(added, item.edits)
    return added


def _count(call: CallNote, metrics: Json, item: ItemRef | None, key: str, out: Projection) -> None:
    out.on_branch(call.git_branch)
    out.session.response = item
    out.usage(
        key,
        call.model,
        is_lower_bound=call.is_lower_bound,
        is_rollup=call.is_rollup,
        provider=call.provider,
        tier=call.tier,
        cost_usd=metrics.get("cost_usd"),
        input=metrics.get("prompt_tokens"),
        cached=metrics.get("cached_tokens"),
        output=metrics.get("completion_tokens"),
        cache_write=call.cache_write,
        cache_write_1h=call.cache_write_1h,
        reasoning=call.reasoning,
    )

"""A rollout's header, and where the history that a fork replays ends."""

import os
import re

from datasette_trace_index.adapters import UUID, Json, Projection, count, epoch_ms, mapping, string, text_of

from .state import Ancestor, Rollout, Thread
from .tracks import digest

_FILE_NAME = re.compile(rf"rollout-[\dT-]*?({UUID})")
_UUID_V7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")
IMPORTED_TURN = "external-import-turn-"
_HOUSEKEEPING = ("guardian", "compact", "memory_consolidation")
# A replay is written in one go, as soon as the fork is made.
_REPLAY_PAUSE_MS = 1000


def id_in_path(path: str) -> str | None:
    found = _FILE_NAME.match(os.path.basename(path))
    return found[1] if found else None


def minted_at(identifier: str | None) -> int | None:
    found = _UUID_V7.match(identifier or "")
    return epoch_ms(int(found[1] + found[2], 16)) if found else None


def id_of_file(header_id: str, written_at: int | None, path: str) -> str:
    """The header's id, unless it is the parent's, replayed in a fork whose own header is damaged."""
    named = id_in_path(path)
    born, header_born = minted_at(named), minted_at(header_id)
    if named and born and header_born and written_at and header_born < born <= written_at:
        return named if written_at - born < 10 * _REPLAY_PAUSE_MS else header_id
    return header_id


def enter(thread: Thread, out: Projection) -> None:
    thread.id = thread.root = out.identity or os.path.basename(out.path).partition(".")[0] or out.path
    thread.born_at = minted_at(thread.id) or out.at
    out.enter(thread.id)


def header(rollout: Rollout, meta: Json, out: Projection) -> None:
    thread = rollout.thread
    native_id = string(meta.get("id")) or thread.id
    if native_id != thread.id:
        _ancestor(thread, native_id, meta, out)
        return
    git = mapping(meta.get("git"))
    out.describe(git_branch=string(git.get("branch")), repository=string(git.get("repository_url")))
    if out.position != out.session.identity_record:
        return  # written again to update the branch or a setting
    set_directory(thread, string(meta.get("cwd")), out)
    rollout.provider = string(meta.get("model_provider"))
    thread.is_paginated |= meta.get("history_mode") == "paginated"
    if text := text_of(meta.get("base_instructions")):
        item = out.add("runtime.instructions", text, key=f"base_instructions:{native_id}")
        thread.instructions = digest(text), item
    if text := text_of(meta.get("instructions")):
        out.add("runtime.instructions", text, key=f"instructions:{native_id}", category="user")
    _delegation(thread, meta, out)
    _fork(rollout, meta, out)


def set_directory(thread: Thread, directory: str | None, out: Projection) -> None:
    if directory:
        thread.directory = directory
        if out.session.description.working_directory is None:
            out.describe(working_directory=directory)


def rename(rollout: Rollout, event: Json, out: Projection) -> None:
    if not out.replayed:
        out.describe(name=string(event.get("thread_name")))


def mark_replay(thread: Thread, record: Json, payload: Json, out: Projection) -> None:
    """Decide whether a fork's Record is still copied history, and give it back its own time."""
    starts_turn = payload.get("type") in ("task_started", "turn_started")
    started_at = _turn_start(payload) if starts_turn else None
    ordinal = count(record.get("ordinal"))
    if thread.own_from_ordinal is not None and ordinal is not None:
        is_own = ordinal >= thread.own_from_ordinal
    elif started_at and thread.born_at and started_at != thread.born_at // 1000 * 1000:
        # A start known only to the second decides nothing in the second of the fork.
        is_own = started_at >= thread.born_at
    elif thread.replay_happened_at and not starts_turn:
        # Within a turn that is known to be older, a pause is only the disk's, until that turn is over.
        is_own = not out.in_loop and _has_paused(thread, out)
    else:
        is_own = _has_paused(thread, out)
    if is_own:
        thread.is_replaying = False
        return
    out.replayed = True
    thread.replay_written_at = out.at
    if starts_turn:
        thread.replay_happened_at = started_at
    elif thread.replay_happened_at and (ended_at := _seconds(payload.get("completed_at"))):
        thread.replay_happened_at = max(ended_at, thread.replay_happened_at)
    out.at = thread.replay_happened_at or (thread.ancestors and thread.ancestors[-1].born_at) or out.at


def mark_import(rollout: Rollout, payload: Json, out: Projection) -> None:
    """Codex stamps a turn that it imports from another Runtime with the time of the import."""
    kind = payload.get("type")
    if kind in ("task_started", "turn_started"):
        is_imported = (string(payload.get("turn_id")) or "").startswith(IMPORTED_TURN)
        rollout.imported_at = (_seconds(payload.get("started_at")) or 0) if is_imported else None
    if rollout.imported_at is None:
        return
    out.replayed = True
    out.at = _seconds(payload.get("completed_at")) or rollout.imported_at or out.at
    if kind in ("task_complete", "turn_complete"):
        rollout.imported_at = None


def addressee(thread: Thread, out: Projection) -> str | None:
    """The subagent that this Record's input was sent to; None if a person sent it."""
    if not out.replayed:
        return thread.id if thread.is_child else None
    for ancestor in thread.ancestors:
        if ancestor.born_at <= (out.at or 0):
            return ancestor.id if ancestor.is_child else None
    return None


def _has_paused(thread: Thread, out: Projection) -> bool:
    return bool(out.at and thread.replay_written_at and out.at - thread.replay_written_at > _REPLAY_PAUSE_MS)


def _turn_start(event: Json) -> int | None:
    return minted_at(string(event.get("turn_id"))) or _seconds(event.get("started_at"))


def _seconds(value: object) -> int | None:
    return epoch_ms((count(value) or 0) * 1000)


def _ancestor(thread: Thread, native_id: str, meta: Json, out: Projection) -> None:
    if out.session.loops == 0:
        out.forked_from(native_id)
        thread.root = native_id
        thread.is_replaying = True
        thread.replay_written_at = thread.replay_written_at or out.at
    born_at = minted_at(native_id) or epoch_ms(meta.get("timestamp")) or 0
    thread.ancestors.append(Ancestor(native_id, born_at, "subagent" in mapping(meta.get("source"))))


def _delegation(thread: Thread, meta: Json, out: Projection) -> None:
    source = mapping(meta.get("source"))
    subagent = source.get("subagent")
    spawn = mapping(mapping(subagent).get("thread_spawn"))
    parent = string(spawn.get("parent_thread_id")) or string(meta.get("parent_thread_id"))
    if parent:
        out.delegated_from(parent)
    thread.path = string(spawn.get("agent_path")) or thread.path
    thread.is_child = bool(parent or subagent)
    if "internal" in source or mapping(subagent).get("other", subagent) in _HOUSEKEEPING:
        thread.is_housekeeping = True
        out.describe(housekeeping=True)


def _fork(rollout: Rollout, meta: Json, out: Projection) -> None:
    thread = rollout.thread
    parent = string(meta.get("forked_from_id"))
    if parent:
        out.forked_from(parent)
        thread.root = parent
    holds_its_history = not meta.get("history_base")
    out.describe(continues_at=count(mapping(meta.get("history_base")).get("end_ordinal_exclusive")))
    rollout.inherits_total = bool(parent) or not holds_its_history
    thread.own_from_ordinal = count(meta.get("subagent_history_start_ordinal"))
    thread.is_replaying = holds_its_history and bool(parent or thread.own_from_ordinal)
    thread.replay_written_at = out.at

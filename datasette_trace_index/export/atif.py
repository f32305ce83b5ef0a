"""A draft's Sessions as ATIF trajectories: a step for each message, and for each response with its calls."""

import re
import sqlite3
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from ..adapters.runtimes.atif.exported import NOTE, CallNote, ItemNote, SessionNote
from ..index.publishing.keyed import session_key
from ..index.publishing.whole_session import Row, WholeItem, WholeSession, whole_sessions
from ..model.semantic import SESSION_MEMBER, TEXT_MEMBER, Delegation, ShellCall, ToolCall, ToolOutput
from ..shell.parsing import own_scripts

Json = dict[str, Any]

_VERSION = "ATIF-v1.7"  # the first in which a call and a result have an `extra`
_FILE_NAME = re.compile(r"[0-9a-z][0-9a-z_-]{7,99}")
_NOT_MEMBERS = {
    *TEXT_MEMBER.values(),
    *SESSION_MEMBER.values(),
    "call_item_id",
    "arguments",
    "shell_fragments",
}
_METRICS = {
    "prompt_tokens": "input",
    "completion_tokens": "output",
    "cached_tokens": "cached",
    "cost_usd": "cost_usd",
}


def atif_files(draft: sqlite3.Connection, file: Path) -> Iterator[str]:
    """Writes each in turn to `file`, and gives its path in the export."""
    for session in whole_sessions(draft):
        file.write_bytes(msgspec.json.format(msgspec.json.encode(_trajectory(session)), indent=1) + b"\n")
        yield f"{session.runtime}/{_file_name(session.runtime, session.description['native_id'])}"


def _file_name(runtime: str, native_id: str) -> str:
    return f"{native_id if _FILE_NAME.fullmatch(native_id) else session_key(runtime, native_id)}.json"


def _trajectory(session: WholeSession) -> Json:
    note = msgspec.convert(
        session.description | {"loops": [*session.loops.values()]}, SessionNote, strict=False
    )
    steps = _Steps(session).steps or [{"step_id": 1, "source": "system", "message": ""}]
    totals = {
        f"total_{name}": sum(counts)
        for name, column in _METRICS.items()
        if (counts := [call[column] for call in session.calls if call[column] is not None])
    }
    return {
        "schema_version": _VERSION,
        "session_id": note.native_id,
        "trajectory_id": f"{session.runtime}/{note.native_id}",
        "agent": {"name": session.runtime, "version": "unknown"},
        "steps": steps,
        "final_metrics": totals | {"total_steps": len(steps)},
        "extra": {NOTE: note},
    }


def _said(**members: object) -> Json:
    return {name: member for name, member in members.items() if member is not None}


class _Steps:
    def __init__(self, session: WholeSession) -> None:
        self._session = session
        self.steps: list[Json] = []
        self._loops = {loop_id: place for place, loop_id in enumerate(session.loops)}
        self._positions = {each.item.item_id: position for position, each in enumerate(session.items)}
        self._step_of_call: dict[int | None, Json] = {}  # by `item_id`
        responses = {
            each.item.item_id
            for each in session.items
            if self._source(each) == "agent" and not each.item.inherited
        }
        opened_by = {call["item_id"]: call for call in session.calls if call["item_id"] in responses}
        # The rest are steps that say nothing, each at its time.
        silent = deque(call for call in session.calls if opened_by.get(call["item_id"]) is not call)
        for each in sorted(session.items, key=self._after_its_call):
            while silent and (silent[0]["occurred_at"] or 0) < (each.item.occurred_at or 0):
                self._add_response(silent.popleft())
            if call := opened_by.get(each.item.item_id):
                self._add_response(call)
            self._add(each)
        for call in silent:
            self._add_response(call)

    def _after_its_call(self, each: WholeItem) -> tuple[int, int]:
        own = self._positions[each.item.item_id]
        call = self._positions.get(getattr(each.item.semantic.value, "call_item_id", 0), -1)
        return max(own, call), call

    def _source(self, each: WholeItem) -> str:
        role = each.item.role
        is_its_task = role == "agent.delegation" and each.peer == self._session.description["native_id"]
        if is_its_task or role.startswith("human."):
            return "user"
        return "agent" if role.startswith("agent.") else "system"

    def _new_step(self, source: str, at: int | None, is_copied: bool = False) -> Json:
        time = (
            None if at is None else datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="milliseconds")
        )
        step = _said(
            step_id=len(self.steps) + 1, timestamp=time, source=source, is_copied_context=is_copied or None
        )
        self.steps.append(step | {"message": ""})
        return self.steps[-1]

    def _add_response(self, call: Row) -> None:
        places = {"loop": self._loops.get(call["loop_id"]), "item": self._positions.get(call["item_id"])}
        note = msgspec.convert(call | places, CallNote, strict=False)
        metrics = _said(**{name: call[column] for name, column in _METRICS.items()}, extra={NOTE: note})
        self._new_step("agent", call["occurred_at"]).update(_said(model_name=call["model"], metrics=metrics))

    def _step_for(self, each: WholeItem, member: str) -> Json:
        """The last, if it is the agent's and this can follow what it holds."""
        item, source = each.item, self._source(each)
        last = self.steps[-1] if self.steps else {}
        held = {*last.get("extra", {}).get(NOTE, ()), *last.keys() & {"tool_calls"}}
        may_follow = {"reasoning_content": set(), "message": {"reasoning_content"}}.get(member, held)
        is_alike = source == last.get("source") == "agent" and item.inherited == ("is_copied_context" in last)
        if is_alike and held <= may_follow:
            return last
        return self._new_step(source, item.occurred_at, item.inherited)

    def _add(self, each: WholeItem) -> None:
        item, value, note = each.item, each.item.semantic.value, self._note(each)
        if isinstance(value, ToolCall):
            self._add_call(each, value.tool_name or "unknown", value.arguments, note)
        elif isinstance(value, Delegation) and self._source(each) == "agent":
            step = self._add_call(each, "delegate", item.text, note)
            if value.child_session_id and each.peer:
                runtime = self._session.runtime
                child = {
                    "trajectory_id": f"{runtime}/{each.peer}",
                    "trajectory_path": _file_name(runtime, each.peer),
                }
                _add_result(step, source_call_id=_call_id(note.position), subagent_trajectory_ref=[child])
        elif isinstance(value, ToolOutput):
            extra = _said(exit_code=value.exit_code, is_error=value.failed) | {NOTE: note}
            asked = self._step_of_call.get(value.call_item_id)
            if asked and item.inherited == ("is_copied_context" in asked):
                _add_result(asked, source_call_id=_call_id(note.call), content=item.text, extra=extra)
            else:
                _add_result(self._step_for(each, "observation"), content=item.text, extra=extra)
        else:
            member = "reasoning_content" if item.role == "agent.reasoning" else "message"
            step = self._step_for(each, member)
            step[member] = item.text or ""
            step.setdefault("extra", {NOTE: {}})[NOTE][member] = note

    def _add_call(self, each: WholeItem, name: str, arguments: object, note: ItemNote) -> Json:
        if arguments is None:
            note.content, arguments = "absent", _said(command=each.item.text)
        elif type(arguments) is not dict:
            note.content, arguments = "under input", {"input": arguments}
        step = self._step_of_call[each.item.item_id] = self._step_for(each, "tool_calls")
        call = {"tool_call_id": _call_id(note.position), "function_name": name, "arguments": arguments}
        step.setdefault("tool_calls", []).append(call | {"extra": {NOTE: note}})
        return step

    def _note(self, each: WholeItem) -> ItemNote:
        item, semantic = each.item, each.item.semantic
        value, text = semantic.value, semantic.text
        members = {name: getattr(value, name) for name in value.__struct_fields__ if name not in _NOT_MEMBERS}
        return ItemNote(
            position=self._positions[item.item_id],
            role=item.role,
            loop=self._loops.get(item.loop_id or 0),
            occurred_at=item.occurred_at,
            heuristic=semantic.evidence_strength == "heuristic",
            abandoned=item.abandoned,
            peer=each.peer,
            call=self._positions.get(getattr(value, "call_item_id", 0)),
            members=_said(**members),
            content="as it is" if text or isinstance(value, ToolCall) else "absent",
            full_bytes=text.full_bytes if text and text.full_bytes > len(text.value.encode()) else None,
            scripts=own_scripts(value.shell_fragments) if isinstance(value, ShellCall) else None,
            edits=each.edits,
        )


def _call_id(position: int | None) -> str:
    return f"call_{position}"


def _add_result(step: Json, **members: object) -> None:
    step.setdefault("observation", {"results": []})["results"].append(_said(**members))

"""A Session as a Markdown document."""

import sqlite3
from collections.abc import Iterator
from datetime import tzinfo
from typing import Literal

import msgspec

from ..index.reading.items import session_items
from ..index.reading.published import left_out_of
from ..index.reading.sessions import SessionSummary, sessions_by_id
from ..index.reading.times import format_time, zone_label
from ..index.storage.database import is_snapshot
from ..index.storage.sql import scalar
from ..model.objects import Item
from ..model.semantic import MAX_INTEGER, Delegation, ShellCall, ToolCall, ToolOutput
from .markdown_text import as_typed, fenced, inline, plain, prose

# Requests and final answers; all but tool output; all.
Detail = Literal["answers", "calls", "all"]

_SPEAKERS = {
    "human.request": "Request",
    "human.steering": "Steering",
    "agent.commentary": "Agent",
    "agent.final_answer": "Final answer",
    "agent.reasoning": "Reasoning",
    "agent.delegation": "Delegation",
    "subagent.activity": "Subagent activity",
    "subagent.report": "Subagent report",
    "runtime.compaction_summary": "Compaction summary",
}
_INJECTED = ("runtime.instructions", "runtime.context")


def session_markdown(
    db: sqlite3.Connection,
    session: SessionSummary,
    detail: Detail = "all",
    zone: tzinfo | None = None,
    *,
    start: int = 0,
    stop: int = MAX_INTEGER,
    injected: bool = False,
) -> Iterator[str]:
    """Pieces to join with line feeds. Instructions and context are only named, unless `injected`."""
    yield _header(db, session, zone)
    sql = """SELECT loop_id, session_position + 1, json_extract("end", '$.outcome') FROM loops WHERE session_id = ?"""
    loops = {row[0]: row[1:] for row in db.execute(sql, (session.session_id,))}
    loop_id, was_named, has_wholes = None, False, not is_snapshot(db)
    for item in session_items(db, session.session_id, start, stop):
        is_withheld = item.semantic.role == "agent.reasoning" and not item.semantic.text
        if is_withheld or not is_shown(item, detail):
            continue
        if item.loop_id != loop_id and item.loop_id is not None:
            loop_id = item.loop_id
            number, outcome = loops[loop_id]
            facts = f"Loop {number}", format_time(item.occurred_at, zone), outcome != "completed" and outcome
            yield f"\n## {' · '.join(filter(None, facts))}"
            was_named = False
        if item.semantic.role in _INJECTED and not injected:
            # Runtimes inject a dozen of these at a time, so a run of them is one list.
            yield ("- " if was_named else "\n- ") + _label(db, item)
            was_named = True
        else:
            yield from (f"\n{block}" for block in (_label(db, item), *_body(item, has_wholes)))
            was_named = False


def is_shown(item: Item, detail: Detail) -> bool:
    role = item.semantic.role
    if detail == "answers":
        is_task = role == "agent.delegation" and item.loop_position == 0
        return is_task or role in ("human.request", "human.steering", "agent.final_answer")
    return detail == "all" or role != "tool.output"


def _header(db: sqlite3.Connection, session: SessionSummary, zone: tzinfo | None) -> str:
    relatives = sessions_by_id(db, filter(None, (session.parent_id, session.forked_id)))
    native_ids = {session_id or None: relative.native_id for session_id, relative in relatives.items()}
    began, ended = format_time(session.created_at, zone), format_time(session.last_active_at, zone)
    cost = [f"about {session.cost_usd:,.2f} USD, subagents aside"] if session.cost_usd is not None else []
    if session.unpriced_calls:
        cost.append(f"calls with no known price: {session.unpriced_calls:,}")
    facts = {
        "Session": f"{session.runtime}/{session.native_id}",
        "Subagent of": native_ids.get(session.parent_id),
        "Fork of": native_ids.get(session.forked_id),
        "Folder": session.working_directory,
        "Branch": session.git_branch,
        "Model": session.model,
        "Time": began and f"{began} to {ended}, {zone_label(zone)}",
        "Cost": "; ".join(cost),
        "Note": left_out_of(db, session.session_id),
    }
    lines = (f"- {name}: {inline(fact)}" for name, fact in facts.items() if fact)
    return "\n".join([f"# {inline(session.name or session.native_id)}", "", *lines])


def _label(db: sqlite3.Connection, item: Item) -> str:
    role, value = item.semantic.role, item.semantic.value
    title, facts = _SPEAKERS.get(role, role.replace("runtime.", "Runtime ")), [f"Item {item.item_id}"]
    if isinstance(value, ToolCall):
        title = inline(value.tool_name or "") or "Tool call"
    elif isinstance(value, ToolOutput):
        is_benign = value.exit_code == 1 and scalar(
            db, "SELECT benign FROM timeline WHERE item_id = ?", item.item_id
        )
        title = "Failed" if value.failed and not is_benign else "Output"
        if value.call_item_id is not None:
            facts.append(f"answers Item {value.call_item_id}")
        if value.exit_code is not None:
            facts.append(f"exit code {value.exit_code}")
    elif isinstance(value, Delegation) and value.child_session_id not in (None, item.session_id):
        children = sessions_by_id(db, filter(None, [value.child_session_id]))
        facts += [f"to {inline(child.native_id)}" for child in children.values()]
    if role in _INJECTED and (text := item.semantic.text):
        facts.append(f"{text.full_bytes:,} bytes")
    flags = {
        "with images": getattr(value, "has_images", False),
        "inherited": item.inherited,
        "undone by a rewind": item.abandoned,
    }
    return " · ".join([f"**{title}**", *facts, *(flag for flag, is_set in flags.items() if is_set)])


def _body(item: Item, has_wholes: bool) -> Iterator[str]:
    value = item.semantic.value
    whole = f" `trace-index record inspect {item.record_ids[0]}` leads to the whole." if has_wholes else ""
    texts = [item.semantic.text] if item.semantic.text else []
    if isinstance(value, ShellCall) and value.shell_fragments:
        texts = [fragment.text for fragment in value.shell_fragments]
        yield from (fenced(fragment.text.value, fragment.language) for fragment in value.shell_fragments)
    elif isinstance(value, ToolCall):
        yield from (
            _arguments(value.arguments) if value.arguments is not None else [f"No arguments held.{whole}"]
        )
    elif texts and texts[0].value.strip():
        yield _words(item.semantic.role, texts[0].value)
    for text in texts:
        if text.is_cut:
            yield f"Cut at {len(text.value.encode()):,} of {text.full_bytes:,} bytes.{whole}"


def _words(role: str, text: str) -> str:
    if role.startswith("human."):
        return as_typed(text)
    return prose(text) if role in _SPEAKERS else fenced(plain(text))


def _arguments(arguments: object) -> Iterator[str]:
    """A patch or a file's content is unreadable as a JSON string, so it gets a block of its own."""
    if isinstance(arguments, str):
        yield fenced(arguments)
        return
    long: dict[str, str] = {}
    if isinstance(arguments, dict):
        long = {name: text for name, text in arguments.items() if isinstance(text, str) and "\n" in text}
        arguments = {name: member for name, member in arguments.items() if name not in long}
    if arguments != {}:
        yield fenced(msgspec.json.format(msgspec.json.encode(arguments), indent=0).decode(), "json")
    for name, text in long.items():
        yield f"Argument {inline(name)}:\n\n{fenced(text)}"

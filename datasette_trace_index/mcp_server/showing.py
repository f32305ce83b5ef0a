"""The tools that read: `show` and `record`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import DecodeError, json
from pydantic import Field

from ..errors import TraceIndexError
from ..index.proof.checked import MEANING
from ..index.proof.evidence import Evidence
from ..index.reading.items import position_of, session_items
from ..index.reading.sessions import SessionSummary, sessions_of_source
from ..index.reading.times import format_time
from ..model.objects import Item
from ..model.semantic import Delegation, ShellCall, ToolCall, ToolOutput
from ..render.markdown import Detail, is_shown
from .answer import Answer
from .parameters import Offset

# Characters of each Item, in a list of them.
_SAID, _DONE = 900, 300
_BEFORE, _AFTER = 3, 6


def show(
    answer: Answer,
    session: Annotated[str, Field(description="A Session's id, or the start of one.")] = "",
    item: Annotated[
        int, Field(description="In place of a Session: one Item in full, among its neighbours.")
    ] = 0,
    detail: Annotated[
        Literal["answers", "calls", "all"],
        Field(description="For a Session: requests and final answers; tool calls too; or their output too."),
    ] = "answers",
    offset: Offset = 0,
) -> None:
    """Read a past Session, or one Item of it (a request, an answer, a tool call or its output)."""
    if item:
        _show_item(answer, answer.traces.item(item), offset)
    elif session:
        _show_session(answer, answer.traces.session(session), detail, offset)
    else:
        raise TraceIndexError("Give a Session or an Item to show.")


def _show_session(answer: Answer, session: SessionSummary, detail: Detail, start: int) -> None:
    answer.add_heading(answer.about(session))
    answer.notes.append(
        f"Its Items are at offsets 0 to {session.items - 1:,}. `item` gives a cut one in full."
    )
    with answer.traces.reading() as db:
        for position, item in enumerate(session_items(db, session.session_id, start), start):
            if is_shown(item, detail) and _says_something(item) and not answer.add(_brief(answer, item)):
                answer.goes_on(position)
                break


def _show_item(answer: Answer, item: Item, offset: int) -> None:
    session = answer.traces.session(item.session_id)
    with answer.traces.reading() as db:
        position = position_of(db, item.item_id)
    answer.add_heading(answer.about(session))
    records = ", ".join(map(str, item.record_ids[:_BEFORE]))
    label = f"{_label(answer, item)} · {format_time(item.occurred_at, None)} · from Record {records}"
    is_whole = answer.add_text(f"\n{label}:", answer.quote(_text(item), item.session_id), offset)
    if item.semantic.text and item.semantic.text.is_cut:
        answer.notes.append(
            "The index holds only the start of this text. `record` gives what its Record holds."
        )
    if is_whole:
        after = answer.traces.items(session, position + 1, position + 1 + _AFTER)
        before = answer.traces.items(session, max(position - _BEFORE, 0), position)
        for words, others in ("Before it", before), ("After it", after):
            heading = f"\n{words}:"
            for other in filter(_says_something, others):
                if not answer.add(heading + _brief(answer, other)):
                    break
                heading = ""
    answer.notes.append(f'To read on from here, give its session, detail="all" and offset={position}.')


def _says_something(item: Item) -> bool:
    if item.role in ("runtime.instructions", "runtime.context"):
        return False
    return bool(item.text) or isinstance(item.semantic.value, ToolCall | ToolOutput | Delegation)


def _brief(answer: Answer, item: Item) -> str:
    is_said = item.role.startswith("human.") or item.role == "agent.final_answer"
    text = answer.quote(_text(item), item.session_id, most=_SAID if is_said else _DONE)
    return f"\n{_label(answer, item)}:\n{text}"


def _label(answer: Answer, item: Item) -> str:
    return " · ".join([f"Item {item.item_id}", item.role, *_facts(answer, item)])


def _facts(answer: Answer, item: Item) -> Iterator[str]:
    match item.semantic.value:
        case ToolCall(tool_name=str(name)):
            yield answer.line(name)
        case ToolOutput() as output:
            if output.call_item_id is not None:
                yield f"of Item {output.call_item_id}"
            if output.exit_code is not None:
                yield f"exit code {output.exit_code}"
            elif output.failed:
                yield "failed"
        case Delegation(child_session_id=int(child)) if child != item.session_id:
            yield f"to Session {answer.line(answer.traces.session(child).native_id)}"
    if item.inherited:
        yield "inherited"
    if item.abandoned:
        yield "undone by a rewind"


def _text(item: Item) -> str:
    value = item.semantic.value
    text = (
        value.shell_fragments[0].text
        if isinstance(value, ShellCall) and value.shell_fragments
        else item.semantic.text
    )
    if text and text.is_cut:
        # The cut may be inside a secret, whose start alone could not be told.
        return re.sub(r"^\S*", "", text.value[::-1])[::-1] + "…"
    return item.text or ""


def record(
    answer: Answer,
    record_id: Annotated[int, Field(description="`show` gives it for an Item.")],
    offset: Offset = 0,
) -> None:
    """Check the line of a trace that an Item came from against its fingerprint, and read all of it."""
    traces = answer.traces
    found = traces.record(record_id)
    place = f"bytes {found.content_range.start:,} to {found.content_range.end:,} of {answer.line(found.source.locator)}"
    answer.notes.append(f"Record {record_id} is {found.status}: {MEANING[found.status]}.")
    data = found.data or b""
    with suppress(DecodeError, ValueError, RecursionError):
        data = json.encode(json.decode(data))  # so that each character has one spelling
    with traces.reading() as db, traces.evidence() as evidence:
        session_ids = sessions_of_source(db, found.source_id)
        if answer.screen and isinstance(evidence, Evidence):
            for session_id in session_ids:
                answer.screen.read(session_id, evidence)
    text = answer.quote(data.decode(errors="replace"), *session_ids)
    answer.add_text(f"Record {record_id}, {place}:", text, offset)

"""What the model said and thought, and the summaries that replace it."""

from datasette_trace_index.adapters import Json, Projection, has_images, string, text_of

from .state import Answer, Rollout, Thought
from .tracks import EVENT, ITEM, MODEL, digest
from .turns import note_work

_IMPORT_MARKER = "<EXTERNAL SESSION IMPORTED>"
_COMPACTION = 0  # in place of a digest: only one of a compaction's Records has words


def assistant_message(rollout: Rollout, message: Json, out: Projection, track: int = MODEL) -> None:
    content = message.get("content")
    said = False
    for block in content if type(content) is list else [content]:
        for text in _as_shown(text_of(block) or ""):
            _say(rollout, text, string(message.get("phase")), track, out)
            said = True
    if not said and has_images(content):
        note_work(rollout, out)
        out.add("agent.commentary", has_images=True)


def agent_item(rollout: Rollout, item: Json, out: Projection) -> None:
    assistant_message(rollout, item, out, ITEM)


def agent_event(rollout: Rollout, event: Json, out: Projection) -> None:
    for text in _as_shown(text_of(event.get("message")) or ""):
        _say(rollout, text, string(event.get("phase")), EVENT, out)


def plan_item(rollout: Rollout, item: Json, out: Projection) -> None:
    if text := string(item.get("text")):
        _say(rollout, text, None, ITEM, out)


def spoken(rollout: Rollout, text: str, out: Projection) -> None:
    """What a voice says beside a turn is not that turn's answer."""
    _say(rollout, text, "commentary" if rollout.turn.is_bracketed else None, EVENT, out)


def _as_shown(text: str) -> list[str]:
    """The interface shows a plan apart from the words around it, and no memory citations."""
    if "<oai-mem-citation>" in text and text.rstrip().endswith("</oai-mem-citation>"):
        text = text.rpartition("<oai-mem-citation>")[0]
    if "<proposed_plan>\n" not in text:
        return [text] if text and not text.isspace() else []
    before, _, rest = text.partition("<proposed_plan>\n")
    plan, _, after = rest.partition("</proposed_plan>")
    return [part for part in (before + after.removeprefix("\n"), plan) if part.strip()]


def _say(rollout: Rollout, text: str, phase: str | None, track: int, out: Projection) -> None:
    if text == _IMPORT_MARKER and rollout.imported_at is not None:
        out.add("runtime.notice", text, heuristic=True)
        return
    note_work(rollout, out)
    turn, words = rollout.turn, digest(text)
    item = turn.pairing.witness(words, track, out)
    if item is None:
        item = out.add("agent.commentary", text, heuristic=phase is None)
        turn.pairing.offer(words, track, item)
    elif phase:
        out.amend(item, heuristic=False)
    loop = out.loop
    if loop is None:
        return
    answer = rollout.answers.get(loop.number)
    if phase == "commentary":
        is_kept = answer and answer.has_phase and answer.final != item
        answer = Answer(item, words, answer.final if answer and is_kept else None, True)
    elif phase or answer is None or answer.item != item:
        answer = Answer(item, words, item, phase is not None)
    rollout.answers[loop.number] = answer
    if not turn.is_bracketed and answer.final == item:
        out.end_loop(None, item, heuristic=not answer.has_phase)


def reasoning(rollout: Rollout, item: Json, out: Projection) -> None:
    _think(rollout, item.get("summary"), item.get("content"), string(item.get("id")), MODEL, out)


def reasoning_item(rollout: Rollout, item: Json, out: Projection) -> None:
    _think(rollout, item.get("summary_text"), item.get("raw_content"), string(item.get("id")), ITEM, out)


def _think(
    rollout: Rollout, summary: object, content: object, id: str | None, track: int, out: Projection
) -> None:
    full = text_of(content) if content else None
    text = full or (text_of(summary) if summary else None)
    representation = "full" if full else "summary" if text else "unavailable"
    thought = rollout.turn.thought
    # A migrated rollout invents its items' ids, so a different id rules out only a second telling that comes late.
    if thought and not thought.tracks & track and (track == MODEL or thought.id in (id, None)):
        out.witness(thought.item)
        if text:
            out.amend(thought.item, text=text, representation=representation)
        thought.tracks |= track
        thought.text = ""
        return
    note_work(rollout, out)
    item = out.add("agent.reasoning", text, representation=representation)
    parts = [
        digest(text_of(part) or "") for each in (summary, content) if type(each) is list for part in each
    ]
    rollout.turn.thought = Thought(item, track, id, parts)


def reasoning_event(rollout: Rollout, event: Json, out: Projection) -> None:
    """One part of a thought."""
    text = string(event.get("text"))
    if text is None:
        return
    representation = "summary" if event.get("type") == "agent_reasoning" else "full"
    thought = rollout.turn.thought
    if thought and thought.tracks == EVENT and thought.mark == out.mark:
        thought.text += "\n" + text
        out.amend(thought.item, text=thought.text, representation=representation)
        out.witness(thought.item)
    elif thought and digest(text) in thought.parts:
        thought.parts.remove(digest(text))
        out.witness(thought.item)
    else:
        note_work(rollout, out)
        item = out.add("agent.reasoning", text, representation=representation)
        rollout.turn.thought = Thought(item, EVENT, text=text, mark=out.mark)


def compacted(rollout: Rollout, compaction: Json, out: Projection, track: int = MODEL) -> None:
    """`replacement_history` only copies earlier messages."""
    summary, pairing = string(compaction.get("message")), rollout.turn.pairing
    item = pairing.witness(_COMPACTION, track, out)
    if item is None:
        pairing.offer(_COMPACTION, track, out.add("runtime.compaction_summary", summary))
    else:
        out.amend(item, text=summary)


def compaction_event(rollout: Rollout, event: Json, out: Projection) -> None:
    compacted(rollout, event, out, EVENT)


def compaction_item(rollout: Rollout, item: Json, out: Projection) -> None:
    compacted(rollout, item, out, ITEM)

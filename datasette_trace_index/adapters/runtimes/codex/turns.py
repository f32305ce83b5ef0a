"""Turns as Loops. Older rollouts do not bracket them, so there a request opens one and an answer ends it."""

from datasette_trace_index.adapters import Json, Projection, count, mapping, string

from .state import Rollout, Turn
from .thread import set_directory
from .tracks import digest

_UUID_LENGTH = 36


def started(rollout: Rollout, event: Json, out: Projection) -> None:
    turn_id = string(event.get("turn_id"))
    turn, loop = rollout.turn, out.loop
    if loop and out.in_loop and not (turn.is_bracketed or turn.has_work):
        loop.native_id = turn_id  # the request was written first
        out.reopen_loop()
        number = loop.number
    else:
        number = _open_turn(rollout, out, turn_id)
    rollout.turn.is_bracketed = True
    if turn_id:
        rollout.loops[turn_id] = number
        rollout.turn.key = turn_id if len(turn_id) >= _UUID_LENGTH else None
    out.model(None, None, count(event.get("model_context_window")))


def _open_turn(rollout: Rollout, out: Projection, turn_id: str | None = None, request: int = 0) -> int:
    """`request` is the digest of the words that open it."""
    rollout.turn = Turn(mark=out.mark)
    return out.open_loop(
        turn_id, _loop_key(rollout, turn_id, request, out), imported=rollout.imported_at is not None
    )


def _loop_key(rollout: Rollout, turn_id: str | None, request: int, out: Projection) -> str:
    thread = rollout.thread
    if turn_id and len(turn_id) >= _UUID_LENGTH:
        return turn_id
    if turn_id and not turn_id.removeprefix("rollout-").isdigit():
        return f"{thread.root}/{turn_id}"
    # With no id, a turn is known by its place in the family's history. A fork's next turn has the
    # same place as its parent's next, so only the request or the owner tells those two apart.
    owner = thread.root if out.replayed or request else thread.id
    return f"{owner}/{out.session.loops}/{rollout.total}/{request}"


def context(rollout: Rollout, settings: Json, out: Projection) -> None:
    mode = mapping(mapping(settings.get("collaboration_mode")).get("settings"))
    rollout.model = string(settings.get("model")) or rollout.model
    rollout.effort = string(settings.get("effort")) or string(mode.get("reasoning_effort"))
    if "service_tier" in settings:
        rollout.tier = string(settings["service_tier"])
    set_directory(rollout.thread, string(settings.get("cwd")), out)
    if rollout.turn.is_bracketed and not out.in_loop:
        recover(rollout, settings, out)
    follow(rollout, settings, out)
    if out.in_loop:
        out.model(rollout.model, rollout.effort)


def settings_applied(rollout: Rollout, event: Json, out: Projection) -> None:
    settings = mapping(event.get("thread_settings"))
    rollout.provider = string(settings.get("model_provider_id")) or rollout.provider
    rollout.tier = string(settings.get("service_tier"))


def recover(rollout: Rollout, mention: Json, out: Projection) -> None:
    """Start a turn whose `task_started` is damaged, or was left out of a fork's copy."""
    turn_id = string(mention.get("turn_id"))
    if turn_id and turn_id not in rollout.loops:
        started(rollout, mention, out)


def follow(rollout: Rollout, event: Json, out: Projection) -> None:
    """A late line belongs to the turn that it names."""
    number = rollout.loops.get(string(event.get("turn_id")) or "")
    if number is not None and number != out.session.loop:
        out.within = number


def note_input(rollout: Rollout, words: int, out: Projection) -> bool:
    """Somebody has addressed the agent. True if that is the turn's request."""
    turn = rollout.turn
    if not out.in_loop or (not turn.is_bracketed and (turn.has_work or turn.proven is not None)):
        _open_turn(rollout, out, request=words)
        turn = rollout.turn
    if turn.has_request:
        return False
    turn.has_request = True
    rollout.request_marks.append(turn.mark)
    return True


def note_work(rollout: Rollout, out: Projection) -> None:
    """The model has responded."""
    turn = rollout.turn
    if not turn.is_bracketed:
        if out.loop is None:
            _open_turn(rollout, out)
            turn = rollout.turn
        elif not out.in_loop:
            out.reopen_loop()
    if not turn.has_work:
        turn.has_work = True
        rollout.inherits_total = False
        if (loop := out.loop) and loop.model.id is None:
            out.model(rollout.model, rollout.effort)
    turn.has_failed = False
    rollout.inputs.waiting.clear()


def completed(rollout: Rollout, event: Json, out: Projection) -> None:
    follow(rollout, event, out)
    loop = out.loop
    answer = rollout.answers.pop(loop.number, None) if loop else None
    final, is_guess = (answer.final, not answer.has_phase) if answer else (None, False)
    if text := string(event.get("last_agent_message")):
        if answer is None and out.in_loop:
            final = out.add("agent.commentary", text)
        elif answer and answer.digest == digest(text):
            out.witness(answer.item)
    error = event.get("error")
    if message := string(error) or string(mapping(error).get("message")):
        out.add("runtime.notice", message)
    if error or (rollout.turn.has_failed and out.within is None):
        out.end_loop("failed")
    elif out.in_loop or final is not None:
        out.end_loop("completed", final, heuristic=is_guess)


def aborted(rollout: Rollout, event: Json, out: Projection) -> None:
    follow(rollout, event, out)
    if out.in_loop or not rollout.turn.is_bracketed:
        out.end_loop("interrupted")


def failed(rollout: Rollout, event: Json, out: Projection) -> None:
    out.add("runtime.notice", string(event.get("message")))
    rollout.turn.has_failed = True
    if out.in_loop and not rollout.turn.is_bracketed:
        out.end_loop("failed")


def rolled_back(rollout: Rollout, event: Json, out: Projection) -> None:
    """Codex counts only the turns that have a request."""
    marks = rollout.request_marks
    if undone := min(count(event.get("num_turns")) or 0, len(marks)):
        out.abandon(marks[-undone])
        del marks[-undone:]
    out.add("runtime.state")

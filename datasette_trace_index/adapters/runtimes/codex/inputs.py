"""The user's channel. An event proves that a message is a person's; without one it can only be guessed."""

from datasette_trace_index.adapters import PLACE_BITS, ItemRef, Json, Projection, Role, has_images, text_of

from . import injected, subagents
from .state import Rollout
from .thread import addressee, set_directory
from .tracks import EVENT, ITEM, MODEL, digest
from .turns import note_input


def developer_message(rollout: Rollout, message: Json, out: Projection) -> None:
    for text in _texts(message.get("content")):
        kind = injected.kind_of(text)
        if kind and kind[0] != "runtime.unknown":
            _add_injected(rollout, kind, text, out)
        elif (known := rollout.thread.instructions) and known[0] == digest(text):
            out.witness(known[1])
        else:
            out.add("runtime.instructions", text)


def user_message(rollout: Rollout, message: Json, out: Projection) -> None:
    content = message.get("content")
    texts, images = _texts(content), has_images(content)
    joined = "".join(texts)
    whole = digest(joined)
    if relay(rollout, joined, MODEL, out) or rollout.inputs.witness(whole, MODEL, out) is not None:
        return
    unmarked, item, labelled = [], None, injected.labelled(message)
    for text in texts:
        kind = injected.kind_of(text)
        if text in labelled and (kind is None or kind[0] == "runtime.unknown"):
            item = out.add(labelled[text], text)
        elif kind:
            item = _add_injected(rollout, kind, text, out)
        else:
            unmarked.append(text)
    if unmarked or (images and not texts):
        words = digest("".join(unmarked))
        if words != whole and rollout.inputs.witness(words, MODEL, out) is not None:
            return
        item = _add_unproven(rollout, "\n".join(unmarked), words, images, out)
        if words != whole:
            rollout.inputs.offer(words, MODEL, item)
    if item is not None:
        rollout.inputs.offer(whole, MODEL, item)


def user_event(rollout: Rollout, event: Json, out: Projection) -> None:
    text = text_of(event.get("message")) or ""
    # In 2025 injected messages had events too, told apart by `kind`.
    if event.get("kind") in ("user_instructions", "environment_context"):
        if rollout.inputs.witness(digest(text), EVENT, out) is None:
            item = _add_injected(rollout, injected.kind_of(text) or ("runtime.unknown", None), text, out)
            rollout.inputs.offer(digest(text), EVENT, item)
    else:
        _prove(rollout, text, bool(event.get("images") or event.get("local_images")), EVENT, out)


def user_item(rollout: Rollout, item: Json, out: Projection) -> None:
    content = item.get("content")
    _prove(rollout, "".join(_texts(content)), has_images(content), ITEM, out)


def spoken(rollout: Rollout, text: str, out: Projection) -> None:
    role, peer = _next_input(rollout, digest(text), out)
    out.add(role, text, peer=peer)


def relay(rollout: Rollout, text: str, track: int, out: Projection) -> bool:
    """Read input that starts a turn and is no person's. False if this is not such input."""
    role = injected.relayed_role(text)
    if role is None:
        return False
    words = digest(text)
    if rollout.inputs.witness(words, track, out) is None:
        note_input(rollout, words, out)
        peer = rollout.thread.id if role == "agent.delegation" and not out.replayed else None
        rollout.inputs.offer(words, track, out.add(role, text, heuristic=True, peer=peer))
    return True


def _texts(content: object) -> list[str]:
    blocks = content if type(content) is list else [content]
    return [text for block in blocks if (text := text_of(block)) and not injected.is_image_wrapper(text)]


def _add_injected(rollout: Rollout, kind: injected.Kind, text: str, out: Projection) -> ItemRef:
    role, category = kind
    if role == "subagent.report":
        return subagents.notification(rollout, text, out)
    if category is None:
        return out.add(role, text, heuristic=True)
    if category == "environment":
        directory, shell = injected.environment(text)
        rollout.thread.shell = shell or rollout.thread.shell
        set_directory(rollout.thread, rollout.thread.directory or directory, out)
    return out.add(role, text, heuristic=True, category=category)


def _add_unproven(rollout: Rollout, text: str, words: int, images: bool, out: Projection) -> ItemRef:
    if rollout.has_user_events and rollout.turn.has_request and out.in_loop:
        return _add_words("runtime.unknown", None, text, images, True, out)
    role, peer = _next_input(rollout, words, out)
    item = _add_words(role, peer, text, images, True, out)
    rollout.turn.guesses.append(item)
    return item


def _prove(rollout: Rollout, text: str, images: bool, track: int, out: Projection) -> None:
    words, turn = digest(text), rollout.turn
    rollout.has_user_events = True
    if relay(rollout, text, track, out):
        return
    item = rollout.inputs.witness(words, track, out)
    if item is not None:
        if item == turn.proven:
            return
        if turn.has_work and item in turn.guesses:
            out.amend(item, heuristic=False)
            return
    if turn.guesses and not turn.has_work:
        # The request is only now known, so whatever else was taken for it was injected.
        for guess in turn.guesses:
            out.amend(guess, "runtime.unknown")
        turn.guesses.clear()
        role, peer = _sender(rollout, "human.request", out)
    else:
        role, peer = _next_input(rollout, words, out)
    if item is None:
        item = _add_words(role, peer, text, images, False, out)
        rollout.inputs.offer(words, track, item)
    else:
        if item >> PLACE_BITS < (out.loop.start_record if out.loop else 0):
            out.move(item, role)
        out.amend(item, role, heuristic=False, peer=peer, has_images=images or None)
    rollout.turn.proven = item


def _next_input(rollout: Rollout, words: int, out: Projection) -> tuple[Role, str | None]:
    is_request = note_input(rollout, words, out)
    return _sender(rollout, "human.request" if is_request else "human.steering", out)


def _sender(rollout: Rollout, human: Role, out: Projection) -> tuple[Role, str | None]:
    if rollout.thread.is_housekeeping and not out.replayed:
        return "runtime.context", None
    peer = addressee(rollout.thread, out)
    return "agent.delegation" if peer else human, peer


def _add_words(
    role: Role, peer: str | None, text: str, images: bool, heuristic: bool, out: Projection
) -> ItemRef:
    context, words = injected.split_editor_context(text)
    if context:
        out.add("runtime.context", context, heuristic=True, category="file")
    return out.add(role, words or None, heuristic=heuristic, peer=peer, has_images=images)

"""A response as a list of passages and calls.

The order and the words are those that the chat showed, since they are there from the start and only grow. The
rounds, which come when the request ends, add each call's arguments and any call that was not shown.
"""

import re
from collections import defaultdict, deque
from pathlib import PureWindowsPath

from msgspec import Struct

from datasette_trace_index.adapters import Json, Role, mapping, mappings, string, text_of, uri_path

from .tools import Call, made_call, shown_call

_FENCE = re.compile(r"\s*`{3,}\s*")  # the chat draws an edit between a pair
_ID_SUFFIX = re.compile(r"__vscode-\d+$")


class Passage(Struct):
    role: Role
    pieces: list[str]

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()


Step = Passage | Call


def steps_of(parts: list[Json], rounds: list[Json]) -> list[Step]:
    steps = _shown(parts)
    if not steps:
        for each in rounds:
            steps.append(Passage("agent.commentary", [string(each.get("response")) or ""]))
            steps += map(made_call, mappings(each.get("toolCalls")))
        return [step for step in steps if isinstance(step, Call) or step.text]
    return _with_made(steps, [call for each in rounds for call in mappings(each.get("toolCalls"))])


def _shown(parts: list[Json]) -> list[Step]:
    steps: list[Step] = []
    calls: dict[str | None, Call] = {}
    for part in parts:
        if part.get("kind") == "toolInvocationSerialized":
            call, id = shown_call(part), string(part.get("toolCallId"))
            if id and id in calls:
                calls[id].shown = part
            elif not call.name.endswith("_internal"):
                calls[id] = call
                steps.append(call)
        elif passage := _passage(part):
            if steps and isinstance(steps[-1], Passage) and steps[-1].role == passage.role:
                steps[-1].pieces += passage.pieces
            else:
                steps.append(passage)
    return [step for step in steps if isinstance(step, Call) or step.text]


def _passage(part: Json) -> Passage | None:
    role: Role = "agent.commentary"
    match part.get("kind"):
        case None:
            text = string(part.get("value"))
        case "markdownContent" | "markdownVuln":
            text = string(mapping(part.get("content")).get("value"))
        case "inlineReference":
            target = mapping(part.get("inlineReference"))
            path = uri_path(target.get("uri") or target) or ""
            text = f"`{string(part.get('name')) or string(target.get('name')) or PureWindowsPath(path).name}`"
        case "thinking":
            role, text = "agent.reasoning", text_of(part.get("value"))
        case "warning":
            role, text = "runtime.notice", string(mapping(part.get("content")).get("value"))
        case _:
            return None
    return Passage(role, [text]) if text and not _FENCE.fullmatch(text) else None


def _with_made(steps: list[Step], made: list[Json]) -> list[Step]:
    """A call that was not shown goes before the next one that was, or else before the closing words."""
    places = _places(steps, made)
    hidden: dict[int, list[Call]] = defaultdict(list)
    place = len(steps) - 1 if isinstance(steps[-1], Passage) else len(steps)
    for number, call in reversed(list(enumerate(made))):
        place = places.get(number, place)
        if number in places and isinstance(shown := steps[place], Call):
            shown.made = call
        else:
            hidden[place].insert(0, made_call(call))
    return [each for place, step in enumerate(steps) for each in (*hidden[place], step)] + hidden[len(steps)]


def _places(steps: list[Step], made: list[Json]) -> dict[int, int]:
    """Where each call was shown. Older versions give the two unrelated ids, and some tools two names."""
    shown = {place: step for place, step in enumerate(steps) if isinstance(step, Call)}
    places: dict[int, int] = {}
    for label in (_id, lambda call: call.name, lambda call: ""):
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for place, step in shown.items():
            waiting[label(step)].append(place)
        for number, call in enumerate(made):
            if number not in places and (free := waiting[label(made_call(call))]):
                places[number] = free.popleft()
                del shown[places[number]]
    return places


def _id(call: Call) -> str:
    return _ID_SUFFIX.sub("", str(call.shown.get("toolCallId") or call.made.get("id")))

"""The log of changes to a chat's document, which VS Code keeps in place of the document."""

from contextlib import suppress
from typing import Any

from datasette_trace_index.adapters import Json, count, mapping, mappings, string

_WHOLE, _SET, _APPEND, _DELETE = range(4)


def first_document(change: Json) -> Json:
    return mapping(change.get("v")) if change.get("kind") == _WHOLE else {}


def replay(changes: list[Json]) -> tuple[Json, list[tuple[Json, bool]]]:
    """The document as the changes leave it, and each request that it ever had, with whether it was taken back."""
    document: Json = {}
    ever: dict[object, Json] = {}
    for change in changes:
        path = change.get("k")
        if whole := first_document(change):
            document = whole
        elif type(path) is list and path:
            with suppress(LookupError, TypeError):  # its target was in a line that is damaged
                _apply(change, document, path)
        if whole or (type(path) is list and path[:1] == ["requests"] and len(path) <= 2):
            ever |= {_name(request): request for request in mappings(document.get("requests"))}
    kept = set(map(_name, mappings(document.get("requests"))))
    return document, [(request, name not in kept) for name, request in ever.items()]


def _name(request: Json) -> object:
    return string(request.get("requestId")) or id(request)


def _apply(change: Json, target: Any, path: list[Any]) -> None:
    *steps, last = path
    for step in steps:
        target = target[step]
    kind = change.get("kind")
    if kind == _APPEND:
        held = target.get(last) if type(target) is dict else target[last]
        target[last] = (held or [])[: count(change.get("i"))] + (change.get("v") or [])
    elif kind in (_SET, _DELETE):
        target[last] = change.get("v")

"""A tool call's Edits as `_items.edits` holds them. Text that the call holds too is kept as its place there,
so they can be read only with the very value that they were packed with."""

import re

import msgspec
from msgspec import Struct

from ...model.edits import Edit, EditAction, marked
from .stored_calls import decode_call, strings_in

# Hunks are whole or left out. Their bound is this many times that of a text, so that blame has large files.
_BOUND_IN_TEXTS = 16
_SHORTEST_SHARED = 32
# Lines with one mark, without the last LF: several, or one long one.
_LONG_RUN = re.compile(rf"^([-+ ])(?:.*+(?:\n\1.*+)++|.{{{_SHORTEST_SHARED},}}+)", re.M)

# Lines as they stand; or the mark to put before each ("" if they have one), and their start and length.
_Piece = str | tuple[str, int, int]


class StoredEdit(Struct, array_like=True, gc=False):
    path: str
    action: EditAction
    added: int
    removed: int
    moved_from: str | None
    pieces: list[_Piece] | None


decode_edits = msgspec.json.Decoder(list[StoredEdit]).decode


def pack_edits(edits: list[Edit], value: bytes | str, max_text_bytes: int) -> str | None:
    """`value` is the call as it is stored."""
    if not edits:
        return None
    shared, room, stored = _shared_text(value), _BOUND_IN_TEXTS * max_text_bytes, []
    for edit in edits:
        pieces = None
        if edit.hunks is not None and (size := len(edit.hunks.encode())) <= room:
            pieces, room = _pieces(edit.hunks, shared), room - size
        stored.append(StoredEdit(edit.path, edit.action, edit.added, edit.removed, edit.moved_from, pieces))
    return msgspec.json.encode(stored).decode()


def unpack_edits(packed: bytes | str | None, value: bytes | str) -> list[Edit]:
    if packed is None:
        return []
    shared = _shared_text(value)
    return [
        Edit(each.path, each.action, _hunks(each.pieces, shared), each.added, each.removed, each.moved_from)
        for each in decode_edits(packed)
    ]


def _shared_text(value: bytes | str) -> str:
    call = decode_call(value)
    return "\n".join(
        [*strings_in(call.arguments), *(fragment.text.value for fragment in call.shell_fragments[:1])]
    )


def _pieces(hunks: str, shared: str) -> list[_Piece]:
    if len(hunks) >= _SHORTEST_SHARED and (start := shared.find(hunks[:-1])) >= 0:
        return [("", start, len(hunks) - 1)]
    pieces: list[_Piece] = []
    stored = 0
    for run in _LONG_RUN.finditer(hunks):
        lines = run[0]
        for mark, text in (lines[0], lines[1:].replace("\n" + lines[0], "\n")), ("", lines):
            if (start := shared.find(text)) >= 0:
                pieces += hunks[stored : run.start()], (mark, start, len(text))
                stored = run.end() + 1
                break
    return list(filter(None, [*pieces, hunks[stored:]]))


def _hunks(pieces: list[_Piece] | None, shared: str) -> str | None:
    if pieces is None:
        return None
    return "".join(
        piece if isinstance(piece, str) else marked(piece[0], shared[piece[1] : piece[1] + piece[2]] + "\n")
        for piece in pieces
    )

"""What a run of edits changed in all, file by file, from their hunks alone.

The files themselves are not known. Each hunk shows a stretch of one, and stretches that overlap are joined.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct

from ..index.reading.edits import MadeEdit
from ..model.edits import Edit, EditAction, as_new_file, compared, edit_of
from ..model.paths import path_key
from .matching import LEAST_RUN


class NetChange(Struct):
    edit: Edit
    item_ids: list[int]


class _Stretch(Struct):
    was: list[str]
    now: list[str]


class _File(Struct):
    path: str
    moved_from: str | None = None
    action: EditAction = "edit"
    is_new: bool = False
    is_too_long: bool = False
    stretches: list[_Stretch] = []
    item_ids: list[int] = []


def net_changes(edits: Iterable[MadeEdit]) -> list[NetChange]:
    """`edits` are oldest first."""
    files: dict[str, _File] = {}
    for made in edits:
        edit = made.edit
        file = files.pop(path_key(edit.moved_from or edit.path), None)
        file = file or _File(edit.path, is_new=edit.is_new_file)
        file.path, file.moved_from = edit.path, file.moved_from or edit.moved_from
        file.item_ids.append(made.item_id)
        _apply(file, edit)
        files[path_key(edit.path)] = file
    return [NetChange(_summed(file), list(dict.fromkeys(file.item_ids))) for _, file in sorted(files.items())]


def _apply(file: _File, edit: Edit) -> None:
    hunks = list(_hunks(edit))
    file.is_too_long |= edit.hunks is None
    if edit.action == "delete" or edit.is_blind or edit.is_new_file:
        # All of the file is replaced. What it held is known only as far as earlier hunks showed it.
        was = [line for stretch in file.stretches or hunks for line in stretch.was]
        file.stretches = [_Stretch(was, [line for hunk in hunks for line in hunk.now])]
        file.action = edit.action
    else:
        for hunk in hunks:
            _join(file.stretches, hunk)


def _hunks(edit: Edit) -> Iterator[_Stretch]:
    for is_heading, group in groupby(edit.lines(), lambda line: line[0] == "@"):
        lines = list(group)
        if not is_heading:
            yield _Stretch(*([line[1:] for line in lines if line[0] in marks] for marks in (" -", " +")))


def _join(stretches: list[_Stretch], hunk: _Stretch) -> None:
    """Put a hunk among the stretches, as one with those that it overlaps."""
    old, new = _text(hunk.was), _text(hunk.now)
    # Whole lines first, and then part of one.
    for was, now in (("\n" + old, "\n" + new), (old[:-1], new[:-1])) if old.strip() else ():
        holders = [each for each in stretches if ("\n" + _text(each.now)).count(was) == 1]
        if len(holders) == 1:
            holders[0].now = ("\n" + _text(holders[0].now)).replace(was, now).split("\n")[1:-1]
            return
    shifts = ((_shift(each.now, hunk.was), place) for place, each in enumerate(stretches))
    joined, reached, places = _Stretch([], list(hunk.now)), 0, list[int]()
    for shift, place in sorted((shift, place) for shift, place in shifts if shift is not None):
        stretch = stretches[place]
        if shift >= reached or not places:
            joined.was += hunk.was[reached : max(shift, 0)] + stretch.was
            joined.now = stretch.now[: max(-shift, 0)] + joined.now + stretch.now[len(hunk.was) - shift :]
            reached = shift + len(stretch.now)
            places.append(place)
    joined.was += hunk.was[reached:]
    first = min(places, default=len(stretches))
    stretches[:] = [each for place, each in enumerate(stretches) if place not in places]
    stretches.insert(first, joined)


def _shift(known: list[str], seen: list[str]) -> int | None:
    """Where `known` starts among the lines `seen`, if the two agree wherever they overlap, and in something telling."""
    starts = {at for at, line in enumerate(seen) if known[:1] == [line]}
    starts |= {-at for at, line in enumerate(known) if seen[:1] == [line]}
    overlaps = {}
    for shift in starts:
        pairs = list(zip(known[max(-shift, 0) :], seen[max(shift, 0) :], strict=False))
        if all(one == other for one, other in pairs):
            overlaps[shift] = sum(len(line.strip()) for line, _ in pairs)
    return max(
        (shift for shift in overlaps if overlaps[shift] >= LEAST_RUN), key=overlaps.__getitem__, default=None
    )


def _summed(file: _File) -> Edit:
    if file.is_too_long:
        return Edit(file.path, file.action, None, 0, 0, file.moved_from)
    hunks = "@@\n".join(filter(None, (compared(_text(each.was), _text(each.now)) for each in file.stretches)))
    summed = edit_of(file.path, file.action, hunks, file.moved_from)
    return as_new_file(summed) if file.is_new and file.action == "write" else summed


def _text(lines: list[str]) -> str:
    return "\n".join([*lines, ""])

"""Facts of one Source before they have index ids. Records go by position; Sessions and Loops by number."""

from enum import IntEnum
from typing import Any

from msgspec import Struct, structs

from ..model.edits import Edit
from ..model.objects import Outcome, Usage
from ..model.semantic import SESSION_MEMBER, SHAPES, TEXT_MEMBER, Count, Message, Role, Value, validate_value

# An Item's handle: the position of its first witness, then its place among that Record's Items.
ItemRef = int
PLACE_BITS = 24
PLACE_MASK = (1 << PLACE_BITS) - 1

RETOLD = 2  # see `Description.second_hand`

# A language (only "bash" is parsed) and the script's text.
Script = tuple[str, str]

# For each role whose value must say whether it has images, the value that says nothing else.
_BARE = {role: shape(has_images=False) for role, shape in SHAPES.items() if issubclass(shape, Message)}


class Claim(IntEnum):
    """How far a fact's own Source can tell whose it is. The lowest claim to a key owns it."""

    OWN = 0  # no native id, so no other Session can claim it
    UNSTATED = 1
    REPLAYED = 2
    IMPORTED = 3  # a Loop that was copied from another Runtime, without its ids
    INHERITED = 4  # another index found it so, and did not pass on the model calls that show it


class Description(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What a Source says about one of its Sessions."""

    name: str | None = None
    working_directory: str | None = None
    project_root: str | None = None  # the repository's main folder, where that differs
    git_branch: str | None = None
    repository: str | None = None
    housekeeping: bool | None = None  # the Runtime ran it for itself
    # Another Source, if there is one, tells it better. RETOLD says that this is a copy of such a one, with new ids.
    second_hand: bool | int | None = None
    # It goes on from so many Records of the Session's earlier Sources, and undoes the rest of them.
    continues_at: Count | None = None


class SessionFact(Struct):
    number: int
    native_id: str
    identity_record: int
    description: Description
    created_at: int | None = None
    last_active_at: int | None = None
    forked_from: tuple[str, int] | None = None
    delegated_from: tuple[str, int] | None = None
    loop: int | None = None  # the latest
    loops: int = 0
    items: int = 0
    reordered: bool = False  # an Item of an earlier run was moved, and left a gap in the positions
    texts_in_loop: dict[int, int] = {}
    branch: str | None = None  # the one that is checked out now
    response: ItemRef | None = None  # the agent's first Item since the last model call was counted
    early_call: "CallFact | None" = None  # counted before its response was written


class ModelSettings(Struct, forbid_unknown_fields=True):
    id: str | None = None
    effort: str | None = None
    context_window: Count | None = None


class LoopFact(Struct, array_like=True):
    number: int
    session: int
    position: int
    native_id: str | None
    key: int
    claim: int
    start_record: int
    started_at: int | None
    model: ModelSettings
    git_branch: str | None
    end_record: int | None = None
    outcome: Outcome | None = None
    answer: ItemRef | None = None
    items: int = 0


class Placement(Struct, gc=False):
    seq: int  # order in the Source
    position: int  # order in the Session
    loop: int | None
    loop_position: int | None


class Amendment(Struct, gc=False):
    """A change to an earlier Item; None leaves a member as it is."""

    role: Role | None = None
    heuristic: bool | None = None
    text: str | None = None
    members: dict[str, Any] | None = None
    call: ItemRef | None = None
    peer: str | None = None
    witness: int | None = None
    placement: Placement | None = None
    identity: tuple[int, int] | None = None  # key and claim
    edits: list[Edit] | None = None


class ItemFact(Struct, gc=False):
    """`value` lacks what needs bounding or an id: `text`, `scripts`, `call` and `peer` hold that."""

    ref: ItemRef
    session: int
    placement: Placement
    occurred_at: int | None
    role: Role
    heuristic: bool
    value: Value
    text: str | None
    scripts: list[Script] | None
    call: ItemRef | None
    peer: str | None
    key: int
    claim: int
    witnesses: list[int] | None = None  # all of them, when there is more than the first
    edits: list[Edit] | None = None

    def amend(self, change: Amendment) -> None:
        role = change.role or self.role
        if change.members or SHAPES[role] is not type(self.value):
            shape = SHAPES[role].__struct_fields__
            kept = {
                name: member
                for name, member in structs.asdict(self.value).items()
                # Two shapes have a `category`, with no value in common.
                if name in shape and (name != "category" or role == self.role)
            }
            self.value = make_value(role, kept | (change.members or {}))
        self.role = role
        if change.heuristic is not None:
            self.heuristic = change.heuristic
        if change.text is not None:
            self.text = change.text
        if change.call is not None:
            self.call = change.call
        if change.peer is not None:
            self.peer = change.peer
        if change.placement is not None:
            self.placement = change.placement
        if change.identity is not None:
            self.key, self.claim = change.identity
        if change.edits is not None:
            self.edits = change.edits
        if change.witness is not None:
            witnesses = self.witnesses or [self.ref >> PLACE_BITS]
            if change.witness not in witnesses:
                self.witnesses = sorted([*witnesses, change.witness])
        if self.role not in TEXT_MEMBER:
            self.text = None
        if self.role not in SESSION_MEMBER:
            self.peer = None
        if self.role != "tool.output":
            self.call = None


class CallUsage(Usage, frozen=True):
    cache_write_1h: Count | None = None  # the part of `cache_write` that costs the one-hour price


class CallFact(Struct, gc=False):
    """One model call, or a Session's roll-up of several."""

    key: int
    claim: int
    session: int
    loop: int | None
    record: int
    occurred_at: int | None
    model: str | None
    usage: CallUsage
    is_lower_bound: bool
    is_rollup: bool
    item: ItemRef | None  # the response's first
    git_branch: str | None
    provider: str | None
    tier: str | None
    recorded_cost_usd: float | None


class Rewind(Struct, gc=False):
    session: int
    start: int
    end: int
    abandoned: bool


class Spawn(Struct, gc=False):
    session: int
    child: str
    record: int


class Facts(Struct):
    """What a run of Records added or changed. Sessions, Loops and calls replace their earlier selves."""

    sessions: dict[int, SessionFact] = {}
    loops: dict[int, LoopFact] = {}
    items: dict[ItemRef, ItemFact] = {}
    amendments: list[tuple[ItemRef, Amendment]] = []  # to Items of earlier runs
    calls: dict[int, CallFact] = {}
    rewinds: list[Rewind] = []
    spawns: list[Spawn] = []
    unknown: list[tuple[str, int]] = []  # a record type, and where it was met
    damaged: list[tuple[str, int]] = []  # why a Record could not be read, and its position


def make_value(role: Role, members: dict[str, Any]) -> Value:
    if role in _BARE:
        if not members:
            return _BARE[role]
        members.setdefault("has_images", False)
    return validate_value(role, members)

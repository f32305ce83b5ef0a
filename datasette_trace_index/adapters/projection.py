"""What an adapter writes to. It keeps the counters and rules that are the same for every Runtime."""

from collections.abc import Callable
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest as hash64

from ..model.edits import Edit
from ..model.semantic import SESSION_MEMBER, TEXT_MEMBER, FileAction, Role, Value
from .edits import files_of
from .facts import (
    PLACE_BITS,
    Amendment,
    CallFact,
    CallUsage,
    Claim,
    Facts,
    ItemFact,
    ItemRef,
    Placement,
    Rewind,
    Script,
    SessionFact,
    make_value,
)
from .structure import Progress, Structure, checked_text, optional_text
from .values import amount

_OWN, _UNSTATED, _REPLAYED = map(int, (Claim.OWN, Claim.UNSTATED, Claim.REPLAYED))
_OUTSIDE_ENDED_LOOPS = ("runtime.", "human.")
_STANDARD_TIERS = ("standard", "default", "auto")


class Projection(Structure):
    """Facts go to the current Session and cite the current Record.

    Before each Record `at` is set to its time, and `key`, `replayed` and `within` are cleared.
    """

    def __init__(
        self,
        path: str,
        identity: str,
        metadata: dict[str, bytes],
        edits_of: Callable[[str | None, object], list[Edit]],
        progress: Progress | None = None,
    ) -> None:
        super().__init__(progress)
        self.path = path
        self.identity = identity  # what `Adapter.identify` said
        self.metadata = metadata
        self._edits_of = edits_of
        self._place = 0
        self._placements: list[tuple[SessionFact, Placement]] = []  # those in `_facts`, in order

    # Items

    def add(
        self,
        role: Role,
        text: str | None = None,
        *,
        heuristic: bool = False,
        key: str | None = None,
        call: ItemRef | None = None,
        peer: str | None = None,
        **members: Any,
    ) -> ItemRef:
        """Add an Item with the whole of its text, and return its handle.

        `call` is the tool call that an output answers. `peer` is the native id of the Session that a
        delegation, activity or report names. `key` is the Item's own native id, where it has one that
        the Record's key and its place there do not give.
        """
        if text is not None and (type(text) is not str or role not in TEXT_MEMBER):
            raise ValueError(f"{role} cannot hold this text")
        if peer is not None and (type(peer) is not str or role not in SESSION_MEMBER):
            raise ValueError(f"{role} cannot name this Session")
        if role == "agent.final_answer":
            raise ValueError("a final answer comes from end_loop")
        return self._add(role, make_value(role, members), text, None, call, peer, key, heuristic)

    def _add(
        self,
        role: Role,
        value: Value,
        text: str | None,
        scripts: list[Script] | None,
        call: ItemRef | None,
        peer: str | None,
        key: str | None,
        heuristic: bool,
    ) -> ItemRef:
        session = self.session
        claim = _UNSTATED
        if key is not None:
            hashed = hash64(key.encode())
        elif self.key is not None:
            hashed = hash64(self.key.encode(), self._place)
        else:
            claim, hashed = _OWN, self._key_by_position(text or role)
        ref = self.position << PLACE_BITS | self._place
        self._place += 1
        if session.response is None and role.startswith("agent.") and peer != session.native_id:
            self._begin_response(session, ref)
        self._facts.items[ref] = ItemFact(
            ref,
            session.number,
            self._next_place(session, role),
            self.at,
            role,
            heuristic,
            value,
            text,
            scripts,
            call,
            peer,
            hashed >> 1,
            _REPLAYED if self.replayed else claim,
        )
        return ref

    def tool_call(
        self,
        name: str | None,
        arguments: Any,
        *,
        scripts: list[Script] | None = None,
        files: list[tuple[str, FileAction]] | None = None,
        working_directory: str | None = None,
        key: str | None = None,
        heuristic: bool = False,
    ) -> ItemRef:
        """Add a tool call; with `scripts`, a shell call. `files` are by default those of its edits."""
        role: Role = "agent.tool_call"
        members = {"tool_name": name, "arguments": arguments, "working_directory": working_directory}
        edits = self._edits_of(name, arguments)
        if files := files or files_of(edits):
            members["files"] = [{"path": path, "action": action} for path, action in files]
        if scripts is not None:
            role, members["shell_fragments"] = "agent.tool_call.shell", []
            scripts = [(checked_text(language), checked_text(script)) for language, script in scripts]
        call = self._add(role, make_value(role, members), None, scripts, None, None, key, heuristic)
        self.edited(call, edits)
        return call

    def edited(self, call: ItemRef, edits: list[Edit]) -> None:
        """Say what a call changed, where a later Record knows better than its arguments. An empty list says nothing."""
        if edits:
            self._amend(call, Amendment(edits=edits))

    def witness(self, item: ItemRef, position: int | None = None) -> None:
        """Cite this Record, or the earlier one at `position`, for an Item that exists."""
        self._amend(item, Amendment(witness=self.position if position is None else position))

    def amend(
        self,
        item: ItemRef,
        role: Role | None = None,
        text: str | None = None,
        *,
        heuristic: bool | None = None,
        call: ItemRef | None = None,
        peer: str | None = None,
        **members: Any,
    ) -> None:
        """Change an Item; None leaves a member as it is. It keeps its id, and gains no witness."""
        said = {name: member for name, member in members.items() if member is not None}
        self._amend(item, Amendment(role, heuristic, optional_text(text), said, call, optional_text(peer)))

    def rekey(self, item: ItemRef, key: str) -> None:
        """Give an earlier Item the native id that only this Record tells, as `add(key=key)` would."""
        self._amend(
            item, Amendment(identity=(hash64(key.encode()) >> 1, _REPLAYED if self.replayed else _UNSTATED))
        )

    def move(self, item: ItemRef, role: Role) -> None:
        """Put an earlier Item of this Session where a new one of `role` would go."""
        session, moved = self.session, self._facts.items.get(item)
        if moved is None or moved.session != session.number:
            session.reordered = True
        else:
            self._close_gap(session, moved.placement)
        self._amend(item, Amendment(role, placement=self._next_place(session, role)))

    @property
    def mark(self) -> int:
        """The point between the Items so far and the next, for `abandon`."""
        return self.progress.seq

    def abandon(self, start: int, end: int | None = None, *, abandoned: bool = True) -> None:
        """Say that a rewind undid (or gave back) the Session's Items from one mark to another, or to now."""
        self._facts.rewinds.append(
            Rewind(self.session.number, start, self.mark if end is None else end, abandoned)
        )

    # Usage and drift

    def usage(
        self,
        key: str,
        model: str | None,
        *,
        is_lower_bound: bool = False,
        is_rollup: bool = False,
        is_early: bool = False,
        item: ItemRef | None = None,
        provider: str | None = None,
        tier: str | None = None,
        cost_usd: object = None,
        **tokens: int | None,
    ) -> CallFact:
        """Count a model call, with the members of `CallUsage`. The same `key` again replaces it.

        `key` must be unique in the Runtime: Sessions that share one are relatives. A roll-up is for
        the whole Session and belongs to no Loop. `item` is the response's first Item: by default the
        agent's first since the last call or, if the count `is_early`, its next. `tier` is a speed or
        service tier, such as "fast", and `cost_usd` what the Runtime says that the call cost.
        """
        session = self.session
        if item is None and not (is_rollup or is_early):
            item = session.response
        hashed = hash64(key.encode()) >> 1
        loop = None if is_rollup else self.loop
        call = self._facts.calls[hashed] = CallFact(
            hashed,
            _REPLAYED if self.replayed else _UNSTATED,
            session.number,
            None if loop is None else loop.number,
            self.position,
            self.at,
            optional_text(model),
            msgspec.convert(tokens, CallUsage),
            is_lower_bound,
            is_rollup,
            item,
            session.branch,
            optional_text(provider),
            None if tier in _STANDARD_TIERS else optional_text(tier),
            amount(cost_usd),
        )
        if not is_rollup:
            session.response, session.early_call = None, call if is_early else None
        return call

    def complete(self, call: CallFact) -> None:
        """Say that a roll-up has given what an earlier call lacked, so that it is a lower bound no more."""
        call.is_lower_bound = False
        self._facts.calls[call.key] = call

    def unknown(self, kind: object) -> None:
        """Report a record type that the adapter neither maps nor knows to be bookkeeping."""
        self._facts.unknown.append((str(kind)[:80], self.position))

    # For whoever feeds the adapter

    def begin_record(self, position: int, fingerprint: bytes, at: int | None) -> None:
        self.position = position
        self.fingerprint = fingerprint
        self.at = at
        self.key = None
        if self._within is not None:
            self.within = None
        self.replayed = False
        self._place = 0

    def take_facts(self) -> Facts:
        facts, self._facts, self._placements = self._facts, Facts(), []
        return facts

    def _begin_response(self, session: SessionFact, first: ItemRef) -> None:
        session.response = first
        if call := session.early_call:
            call.item, session.early_call = first, None
            self._facts.calls[call.key] = call

    def _next_place(self, session: SessionFact, role: Role) -> Placement:
        progress = self.progress
        placement = Placement(progress.seq, session.items, None, None)
        progress.seq += 1
        session.items += 1
        self._placements.append((session, placement))
        loop = self.loop
        # The agent's late work still belongs to the Loop that asked for it.
        if loop is not None and (
            loop.end_record is None or self._within is not None or not role.startswith(_OUTSIDE_ENDED_LOOPS)
        ):
            placement.loop, placement.loop_position = loop.number, loop.items
            loop.items += 1
        return placement

    def _close_gap(self, session: SessionFact, vacated: Placement) -> None:
        session.items -= 1
        if vacated.loop is not None:
            self.progress.loops[vacated.loop].items -= 1
        for owner, later in reversed(self._placements):
            if later is vacated:
                break
            later.position -= owner is session
            if later.loop == vacated.loop and later.loop_position is not None:
                later.loop_position -= 1

    def _key_by_position(self, text: str) -> int:
        """For an Item with no native id: the nth with these words in a Loop that has one."""
        loop, seen = self.loop, self.session.texts_in_loop
        words = hash64(text.encode(), 0 if loop is None else loop.key)
        seen[words] = nth = seen.get(words, 0) + 1
        return hash64(words.to_bytes(8), nth)

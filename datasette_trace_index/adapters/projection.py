"""What an adapter writes to. It keeps the counters and rules that are the same for every Runtime."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct, structs
from xxhash import xxh3_64_intdigest as hash64

from ..model.edits import Edit
from ..model.objects import Outcome
from ..model.semantic import SESSION_MEMBER, TEXT_MEMBER, FileAction, Role, Value
from .edits import files_of
from .facts import (
    PLACE_BITS,
    Amendment,
    CallFact,
    CallUsage,
    Claim,
    Description,
    Facts,
    ItemFact,
    ItemRef,
    LoopFact,
    ModelSettings,
    Placement,
    Rewind,
    Script,
    SessionFact,
    Spawn,
    make_value,
)
from .values import amount

_OWN, _UNSTATED, _REPLAYED, _IMPORTED = map(int, Claim)
_OUTSIDE_ENDED_LOOPS = ("runtime.", "human.")
_STANDARD_TIERS = ("standard", "default", "auto")


class Progress(Struct):
    """All that a Projection needs in order to go on later."""

    sessions: dict[str, SessionFact] = {}
    loops: list[LoopFact] = []
    current: str | None = None
    seq: int = 0


class Projection:
    """Facts go to the current Session and cite the current Record.

    Before each Record `at` is set to its time, and `key`, `replayed` and `within` are cleared.
    """

    session: SessionFact  # the current one, from the first `enter` on

    def __init__(
        self,
        path: str,
        identity: str,
        metadata: dict[str, bytes],
        edits_of: Callable[[str | None, object], list[Edit]],
        progress: Progress | None = None,
    ) -> None:
        self.path = path
        self.identity = identity  # what `Adapter.identify` said
        self.metadata = metadata
        self._edits_of = edits_of
        self.progress = progress or Progress()
        self.position = -1
        self.fingerprint = b""
        self.at: int | None = None
        # The native id of the event in this Record: equal keys in two Sources are one event.
        self.key: str | None = None
        # Set when the Runtime shows that this Record is another Session's history.
        self.replayed = False
        # The Loop that `within` names, or else the Session's latest, ended or not.
        self.loop: LoopFact | None = None
        self._within: int | None = None
        self._place = 0
        self._facts = Facts()
        self._placements: list[tuple[SessionFact, Placement]] = []  # those in `_facts`, in order
        if self.progress.current is not None:
            self.session = self.progress.sessions[self.progress.current]
            self.within = None

    # Sessions

    def enter(self, native_id: str) -> bool:
        """Make this Session the current one; True if it is new."""
        if native_id == self.progress.current is not None:
            return False
        sessions = self.progress.sessions
        is_new = native_id not in sessions
        if is_new:
            if not native_id or type(native_id) is not str:
                raise ValueError("a Session needs a native id")
            sessions[native_id] = SessionFact(len(sessions), native_id, self.position, Description())
        self.session = sessions[native_id]
        self.progress.current = native_id
        self.within = self._within
        self.note_activity()
        return is_new

    def describe(self, **members: str | int | None) -> None:
        """Set members of the Session's `Description`; None leaves one as it is."""
        self.session.description = _updated(self.session.description, members)
        if members.get("git_branch"):
            self.on_branch(self.session.description.git_branch)

    def on_branch(self, name: str | None) -> None:
        """Loops and model calls from here on are on this git branch, or on none."""
        self.session.branch = _optional(name)

    def forked_from(self, native_id: str) -> None:
        if self.session.forked_from is None and native_id != self.session.native_id:
            self.session.forked_from = (_checked(native_id), self.position)

    def delegated_from(self, native_id: str) -> None:
        if self.session.delegated_from is None and native_id != self.session.native_id:
            self.session.delegated_from = (_checked(native_id), self.position)

    def spawned(self, child_native_id: str) -> None:
        """Name a subagent whose own Source does not name its parent."""
        self._facts.spawns.append(Spawn(self.session.number, _checked(child_native_id), self.position))

    def note_activity(self) -> None:
        """Count `at` as a time when the Session was active. Done for each Record; call it for other times."""
        if self.progress.current is None:
            return
        session, at = self.session, self.at
        self._facts.sessions[session.number] = session
        if at is not None and not self.replayed:
            if session.created_at is None:
                session.created_at = at
            if at > (session.last_active_at or 0):
                session.last_active_at = at

    # Loops

    @property
    def within(self) -> int | None:
        """Set it to the number of the Loop that this Record belongs to, where position would mislead."""
        return self._within

    @within.setter
    def within(self, number: int | None) -> None:
        in_force = self.session.loop if number is None else number
        self.loop = None if in_force is None else self.progress.loops[in_force]
        self._within = number

    @property
    def in_loop(self) -> bool:
        loop = self.loop
        return loop is not None and loop.end_record is None

    def open_loop(
        self,
        native_id: str | None = None,
        key: str | None = None,
        start: int | None = None,
        *,
        imported: bool = False,
    ) -> int:
        """Start a Loop and return its number. An open one is left without an end.

        `key` (by default the Record's) must be unique in the Runtime: Sessions that share one are
        relatives. `start` is the position of an earlier Record that began the Loop. An `imported` one
        was copied from another Runtime: the original is known by the second and the words of a request.
        """
        session, loops = self.session, self.progress.loops
        key = key or self.key
        claim = _IMPORTED if imported else _REPLAYED if self.replayed else _UNSTATED if key else _OWN
        loop = LoopFact(
            len(loops),
            session.number,
            session.loops,
            _optional(native_id),
            hash64((key or f"{session.native_id}/{session.loops}/{self.at}").encode()) >> 1,
            claim,
            self.position if start is None else start,
            self.at,
            ModelSettings(),
            session.branch,
        )
        loops.append(loop)
        self._facts.loops[loop.number] = loop
        session.loop = loop.number
        session.loops += 1
        session.texts_in_loop = {}
        session.response = session.early_call = None
        self.within = None
        return loop.number

    def end_loop(
        self, outcome: Outcome | None, answer: ItemRef | None = None, *, heuristic: bool = False
    ) -> None:
        """End the Loop at this Record, replacing any earlier end.

        `answer`, an `agent.commentary`, becomes the final answer: the only way to make one.
        `heuristic` says how that was decided.
        """
        loop = self.loop
        if loop is None:
            return
        self.reopen_loop()
        loop.end_record, loop.outcome, loop.answer = self.position, outcome, answer
        if answer is not None:
            self._amend(answer, Amendment("agent.final_answer", heuristic))

    def reopen_loop(self) -> None:
        """Take the end back; the final answer becomes commentary again."""
        loop = self.loop
        if loop is None:
            return
        if loop.answer is not None:
            self._amend(loop.answer, Amendment("agent.commentary"))
        loop.end_record = loop.outcome = loop.answer = None
        self._facts.loops[loop.number] = loop

    def model(self, id: str | None, effort: str | None = None, context_window: int | None = None) -> None:
        """Set the Loop's model; None leaves a member as it is."""
        loop = self.loop
        if loop is None:
            return
        said = loop.model
        if context_window is not None or id not in (said.id, None) or effort not in (said.effort, None):
            loop.model = _updated(said, {"id": id, "effort": effort, "context_window": context_window})
            self._facts.loops[loop.number] = loop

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
            scripts = [(_checked(language), _checked(script)) for language, script in scripts]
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
        self._amend(item, Amendment(role, heuristic, _optional(text), said, call, _optional(peer)))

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
            _optional(model),
            msgspec.convert(tokens, CallUsage),
            is_lower_bound,
            is_rollup,
            item,
            session.branch,
            _optional(provider),
            None if tier in _STANDARD_TIERS else _optional(tier),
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

    def _amend(self, ref: ItemRef, change: Amendment) -> None:
        item = self._facts.items.get(ref)
        if item is not None:
            item.amend(change)
        elif type(ref) is int:
            self._facts.amendments.append((ref, change))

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


def _checked(text: object) -> str:
    if type(text) is not str:
        raise ValueError("expected a string")
    return text


def _optional(text: object) -> str | None:
    return None if text is None else _checked(text)


def _updated(old: Any, members: dict[str, Any]) -> Any:
    said = {name: member for name, member in members.items() if member is not None}
    return msgspec.convert(structs.asdict(old) | said, type(old))

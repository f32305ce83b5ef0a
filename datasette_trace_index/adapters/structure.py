"""The half of a Projection that follows Sessions and Loops."""

from typing import Any

import msgspec
from msgspec import Struct, structs
from xxhash import xxh3_64_intdigest as hash64

from ..model.objects import Outcome
from .facts import (
    Amendment,
    Claim,
    Description,
    Facts,
    ItemRef,
    LoopFact,
    ModelSettings,
    SessionFact,
    Spawn,
)


class Progress(Struct):
    """All that a Projection needs in order to go on later."""

    sessions: dict[str, SessionFact] = {}
    loops: list[LoopFact] = []
    current: str | None = None
    seq: int = 0


class Structure:
    """The current Record, and the Session and Loop that it belongs to."""

    session: SessionFact  # the current one, from the first `enter` on

    def __init__(self, progress: Progress | None) -> None:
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
        self._facts = Facts()
        if self.progress.current is not None:
            self.session = self.progress.sessions[self.progress.current]
            self.within = None

    # Sessions

    def enter(self, native_id: str) -> bool:
        """Make this Session the current one; True if it is new."""
        if self.progress.current is not None and native_id == self.progress.current:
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
        self.session.branch = optional_text(name)

    def forked_from(self, native_id: str) -> None:
        if self.session.forked_from is None and native_id != self.session.native_id:
            self.session.forked_from = (checked_text(native_id), self.position)

    def delegated_from(self, native_id: str) -> None:
        if self.session.delegated_from is None and native_id != self.session.native_id:
            self.session.delegated_from = (checked_text(native_id), self.position)

    def spawned(self, child_native_id: str) -> None:
        """Name a subagent whose own Source does not name its parent."""
        self._facts.spawns.append(Spawn(self.session.number, checked_text(child_native_id), self.position))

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
        claim = Claim.UNSTATED if key else Claim.OWN
        if imported or self.replayed:
            claim = Claim.IMPORTED if imported else Claim.REPLAYED
        loop = LoopFact(
            len(loops),
            session.number,
            session.loops,
            optional_text(native_id),
            hash64((key or f"{session.native_id}/{session.loops}/{self.at}").encode()) >> 1,
            int(claim),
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

    def _amend(self, ref: ItemRef, change: Amendment) -> None:
        item = self._facts.items.get(ref)
        if item is not None:
            item.amend(change)
        elif type(ref) is int:
            self._facts.amendments.append((ref, change))


def checked_text(text: object) -> str:
    if type(text) is not str:
        raise ValueError("expected a string")
    return text


def optional_text(text: object) -> str | None:
    return None if text is None else checked_text(text)


def _updated(old: Any, members: dict[str, Any]) -> Any:
    said = {name: member for name, member in members.items() if member is not None}
    return msgspec.convert(structs.asdict(old) | said, type(old))

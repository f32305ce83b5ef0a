"""What is remembered of a rollout between Records."""

from msgspec import Struct, field

from datasette_trace_index.adapters import ItemRef

from .tracks import Pairing


class Ancestor(Struct, array_like=True):
    id: str
    born_at: int
    is_child: bool


class Thread(Struct):
    id: str = ""
    root: str = ""  # the oldest thread whose history this file is known to hold
    born_at: int | None = None
    path: str = "/root"  # its address among the agents
    is_child: bool = False
    is_housekeeping: bool = False
    is_paginated: bool = False
    directory: str | None = None
    shell: str | None = None
    instructions: tuple[int, ItemRef] | None = None  # the header's, with their digest
    ancestors: list[Ancestor] = []  # the parent first
    is_replaying: bool = False
    own_from_ordinal: int | None = None
    replay_written_at: int | None = None
    replay_happened_at: int | None = None


class Thought(Struct, array_like=True):
    item: ItemRef
    tracks: int
    id: str | None = None
    parts: list[int] = []  # digests of the parts whose events may still come
    text: str = ""  # while only events have told it
    mark: int = 0  # an event adds to it only while no other Item has come


class Turn(Struct):
    """The latest Loop."""

    key: str | None = None  # only if no unrelated thread can have it
    is_bracketed: bool = False  # it began with `task_started`
    mark: int = 0
    has_request: bool = False
    has_work: bool = False
    has_failed: bool = False
    guesses: list[ItemRef] = []  # taken for the person's, with no event to say so
    proven: ItemRef | None = None  # the latest input that an event vouched for
    thought: Thought | None = None
    pairing: Pairing = field(default_factory=Pairing)
    responses: set[str] = set()
    usage_seen: dict[str, int] = {}


class Answer(Struct, array_like=True):
    """A Loop's latest message."""

    item: ItemRef
    digest: int
    final: ItemRef | None
    has_phase: bool


class Call(Struct, array_like=True, gc=False):
    item: ItemRef
    name: str | None
    target: str | None = None  # the process that it polls, or the subagent that it addresses
    has_key: bool = True
    is_answered: bool = False
    output: ItemRef | None = None
    output_length: int = 0
    has_ended: bool = False  # an event gave its outcome, which beats the output's header


class Rollout(Struct):
    thread: Thread = field(default_factory=Thread)
    turn: Turn = field(default_factory=Turn)
    loops: dict[str, int] = {}  # by turn id
    answers: dict[int, Answer] = {}  # by Loop
    request_marks: list[int] = []
    model: str | None = None
    effort: str | None = None
    provider: str | None = None
    tier: str | None = None
    imported_at: int | None = None  # when the turn that is being imported happened; 0 if that is not said
    has_user_events: bool = False
    inputs: Pairing = field(default_factory=Pairing)
    calls: dict[str, Call] = {}
    processes: dict[str, str] = {}  # the call that started each
    running_script: str | None = None  # a Code Mode call whose commands were read from its source
    hosted: tuple[ItemRef, int] | None = None  # a hosted tool's Item, and the track that told it
    reports: dict[str, tuple[int, ItemRef]] = {}  # each subagent's latest, with its digest
    agents: dict[str, str] = {}  # thread ids by path
    state: str | None = None  # the goal or review last announced
    total: str | None = None
    inherits_total: bool = False  # the running total goes on from one that this file does not hold

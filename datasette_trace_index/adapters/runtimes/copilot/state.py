"""What is remembered of an event log between Records."""

from msgspec import Struct, field

from datasette_trace_index.adapters import CallFact, ItemRef, Projection, Role

_UUID_LENGTH = 36


class Agent(Struct):
    """The main agent or a subagent: each is a Session, with its own open Loop."""

    id: str
    native_id: str
    parent: str | None = None  # a key of `Log.agents`
    model: str | None = None
    effort: str | None = None
    is_running: bool = False  # False too when the process left with a Loop open
    waker: tuple[ItemRef, Role] | None = None  # a notification that came while it was idle
    response: str | None = None  # its id, which a gateway may give to others too
    call_key: str = ""  # of the model call that made it
    first_item: ItemRef | None = None
    output_tokens: int | None = None  # counted for that response so far
    has_stopped: bool = False  # the latest response asked for no tool
    answer: ItemRef | None = None
    thought: tuple[int, ItemRef] | None = None  # with its digest


class Call(Struct, array_like=True, gc=False):
    item: ItemRef
    name: str | None
    agent: str
    target: str | None = None  # the shell that it polls, or the subagent that it names
    is_background: bool = False
    title: str | None = None


class Spending(Struct):
    """Output tokens by model, to set against the next shutdown's figures."""

    is_itemised: bool = False  # each call has a Record of its own, so the shutdown adds nothing
    since_shutdown: dict[str, int] = {}
    calls_in_run: dict[str, CallFact] = {}  # those that lack their input, by key
    in_run: int = 0
    responses_in_run: int = 0
    last_requests: int = 0  # the model calls that the last shutdown counted
    last_shutdown: dict[str, dict[str, int]] = {}


class Log(Struct):
    agents: dict[str, Agent] = {}  # by agent id; "" is the main agent
    children: dict[str, str] = {}  # agent ids, by the id or the name in their `task` call
    calls: dict[str, Call] = {}  # until they complete
    shells: dict[str, ItemRef] = {}  # the first output of each command that is still running
    marks: dict[str, int] = {}  # where each request begins, by its event id and its parent's
    directory: str | None = None
    spending: Spending = field(default_factory=Spending)


def unique(identifier: str, out: Projection) -> str:
    """A key that no unrelated Session has. A UUID stays as it is, so that a copy of its event is known."""
    return identifier if len(identifier) >= _UUID_LENGTH else f"{out.identity}/{identifier}"

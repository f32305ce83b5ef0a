"""What is remembered of one Session, and when its Loops start and end."""

from msgspec import Struct, field

from datasette_trace_index.adapters import ItemRef, Outcome, Projection, Role, Tree

from .queue import Queue


class Trigger(Struct, array_like=True):
    """Input that came while the agent was idle. It opens a Loop if the agent goes to work on it."""

    item: ItemRef
    role: Role
    position: int
    key: str | None
    ran_locally: bool = False


class EarlyResult(Struct, array_like=True):
    """A result that was written before its call."""

    item: ItemRef
    agent: str | None
    task: str | None


class Counted(Struct, array_like=True, gc=False):
    output: int
    is_final: bool
    first_item: ItemRef | None


class Relayed(Struct, array_like=True):
    """The latest line whose response id came from a gateway, and so may be that of other responses too."""

    id: str
    prompt_tokens: int | None
    stop_reason: str | None


class Thread(Struct):
    native_id: str
    is_subagent: bool = False
    described: bool = False
    lone_reply: bool = False  # all that the Session holds so far is one response to no task
    tree: Tree = field(default_factory=Tree)
    began_at_root: bool = False  # the first prompt has no parent
    is_linked: bool = False  # responses name their parents
    queue: Queue = field(default_factory=Queue)
    lines: dict[int, list[ItemRef]] = {}  # the Items of each line, should it be written again

    pull_requests: set[str] = set()

    system_prompts: dict[int, ItemRef] = {}  # by hash

    # The latest response's key, and what is known of each one by a hash of that.
    response: str | None = None
    first_item: ItemRef | None = None
    calls_tools: bool = False
    answer: ItemRef | None = None
    counted: dict[int, Counted] = {}
    relayed: Relayed | None = None
    relayed_lines: dict[int, str] = {}  # the response of each line, where its id does not tell

    # Tool use, by hash of the native id or of the task's text.
    calls: dict[int, ItemRef] = {}
    early_results: dict[int, EarlyResult] = {}
    background: dict[str, ItemRef] = {}
    delegations: dict[ItemRef, str | None] = {}  # with the child, once known
    unclaimed_tasks: dict[int, list[ItemRef]] = {}
    agents: dict[str, str] = {}  # a child's native id, by agent id
    named: dict[str, ItemRef] = {}  # the delegation that gave a child its name
    handed_back: set[str] = set()  # the agents that send their reports as messages

    # The latest Loop.
    prompt_id: str | None = None
    worked_at: int | None = None
    left_off: bool = False  # the Runtime has restarted, or gone to its queue, since the agent worked
    guessed_end: bool = False  # only a closing text says that it has ended
    refused_end: bool = False  # a hook has sent the agent back to work
    settled: bool = False  # the Runtime has gone back to its prompt
    command: Trigger | None = None
    waker: Trigger | None = None

    def child_id(self, agent_id: str) -> str:
        """Agent ids can be short, so a subagent goes by the id of the Session at the top too."""
        return f"{self.native_id.partition('/')[0]}/{agent_id}"

    def open_loop(
        self, out: Projection, prompt_id: str | None = None, trigger: Trigger | None = None
    ) -> None:
        if out.in_loop and self.answer is not None:
            out.end_loop("completed", self.answer, heuristic=True)
        if trigger is None:
            out.open_loop(prompt_id)
        else:
            out.open_loop(prompt_id, trigger.key, trigger.position)
            out.move(trigger.item, trigger.role)
        self.prompt_id = prompt_id
        self.response = self.answer = self.command = self.waker = None
        self.calls_tools = self.guessed_end = self.refused_end = self.settled = self.left_off = False
        self.worked_at = out.at

    def wake(self, out: Projection, prompt_id: str | None = None) -> None:
        """Start a Loop if the agent is idle."""
        if not out.in_loop:
            self.open_loop(out, prompt_id)

    def resume_work(self, out: Projection) -> None:
        """A new response has begun: find the Loop that it belongs to."""
        loop, waker, command = out.loop, self.waker, self.command
        self.refused_end = False
        if out.in_loop:
            self.command = self.waker = None
        elif command is not None and (waker is not None or not command.ran_locally):
            self.tree.begin_step(out)
            self.open_loop(out, None, command)
            if waker is not None:
                out.move(waker.item, waker.role)
        elif waker is not None or loop is None or loop.outcome == "interrupted":
            self.open_loop(out, None, waker)
        else:
            self.go_on(out)

    def go_on(self, out: Projection) -> None:
        self._withdraw_guess(out)
        out.reopen_loop()
        self.command = self.waker = None
        self.guessed_end = self.settled = False

    def end(self, out: Projection, outcome: Outcome, *, guessed: bool = False) -> None:
        self._withdraw_guess(out)
        out.end_loop(outcome, self.answer if outcome == "completed" else None, heuristic=guessed)
        self.guessed_end = guessed

    def refuse_end(self, out: Projection) -> None:
        self.go_on(out)
        self.answer = None
        self.refused_end = True

    def stopped(self, out: Projection) -> None:
        """The Runtime says that the agent's turn is over."""
        if self.refused_end:
            return
        if out.in_loop or self.guessed_end:
            self.end(out, "completed")
        self.settled = True

    def interrupted(self, out: Projection) -> None:
        # After the turn is over, what is interrupted is a local command.
        if not self.settled and self.command is None:
            self.end(out, "interrupted")

    def keep_in_loop(self, out: Projection) -> None:
        """Keep this Record in a Loop whose end is only guessed, since the response may yet go on."""
        if self.guessed_end and self.command is None:
            out.within = out.session.loop

    def _withdraw_guess(self, out: Projection) -> None:
        """As commentary, a text rests on no guess."""
        if self.guessed_end and (loop := out.loop) is not None and loop.answer is not None:
            out.amend(loop.answer, heuristic=False)

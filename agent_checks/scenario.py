"""What is asked of every agent, and what the model makes it do."""

from dataclasses import dataclass
from typing import Literal

HOME = "/home/dev"
PROJECT = f"{HOME}/shop"
LIST = f"{PROJECT}/fruit.txt"


@dataclass(frozen=True)
class Shell:
    command: str
    exit_code: int = 0


@dataclass(frozen=True)
class Write:
    path: str
    content: str


@dataclass(frozen=True)
class Edit:
    """Replaces one whole line."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Overwrite:
    """Replaces all the lines of a file, and keeps none."""

    path: str
    content: str
    old_content: str


@dataclass(frozen=True)
class Delegate:
    task: str


@dataclass(frozen=True)
class Wait:
    """For the subagent, where delegating does not wait."""


@dataclass(frozen=True)
class Recall:
    """Search past Sessions through `trace-index mcp`."""

    query: str


Action = Shell | Write | Edit | Overwrite | Delegate | Wait | Recall
Start = Literal["new", "resume", "fork"]


@dataclass(frozen=True)
class Turn:
    """One Loop: a response for each action that the agent has a tool for, and then the answer."""

    prompt: str
    actions: tuple[Action, ...]
    answer: str
    # Names the Session that owns the Loop.
    session: str
    # How the program is run. A resume or a fork continues the first Session; a subagent is not run.
    start: Start | None


SUBAGENT = Turn(
    "Count the commits of this repository.",
    (Shell("git rev-list --count HEAD"), Shell("git rev-parse --verify no-such-branch", 128)),
    "The repository has two commits.",
    session="subagent",
    start=None,
)
RECALL = Turn(
    "Who checked the spelling of the list?",
    # The first search starts a build, so by the second the Session that asks is in the index.
    (Shell("sleep 6"), Recall("spelling"), Shell("sleep 5"), Recall("list spelling")),
    "An earlier Session did.",
    session="recall",
    start="new",
)
TURNS = (
    Turn(
        "Start a list of fruit, check its spelling and commit it.",
        (
            Shell("sh -c 'echo no list yet >&2; exit 4'", 4),
            Write(LIST, "apple\nbananna\ncherry\n"),
            Edit(LIST, "bananna", "banana"),
            Overwrite(LIST, "damson\nelderberry\n", "apple\nbanana\ncherry\n"),
            Shell("git add fruit.txt && git commit -m 'List the fruit'"),
        ),
        "The list is written and committed.",
        session="first",
        start="new",
    ),
    Turn(
        "Is there a fig on the list?", (Shell("grep fig fruit.txt", 1),), "There is none.", "first", "resume"
    ),
    Turn("Try another way: sort it backwards.", (Shell("sort -r fruit.txt"),), "Sorted.", "fork", "fork"),
    Turn(
        "Have a subagent look at the history.",
        (Delegate(SUBAGENT.prompt), Wait()),
        "The subagent has looked.",
        session="parent",
        start="new",
    ),
    SUBAGENT,
    RECALL,
)

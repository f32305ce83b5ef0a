"""How an agent's own tools do the scenario's actions."""

from collections.abc import Callable
from dataclasses import dataclass

from .protocols.wire import Call
from .scenario import Action, Delegate, Edit, Overwrite, Recall, Shell, Turn, Wait, Write


@dataclass(frozen=True)
class Tools:
    shell: Callable[[str], Call]
    # Given a path and its content.
    write: Callable[[str, str], Call]
    # Given a path, an old line and a new one.
    edit: Callable[[str, str, str], Call]
    can_overwrite: bool = True
    delegate: Callable[[str], Call] | None = None
    wait: Call | None = None
    # Given words, the tool `search` of the MCP server.
    recall: Callable[[str], Call] | None = None
    # Where a subagent has to give its answer through a tool.
    report: Callable[[str], Call] | None = None

    def calls(self, turn: Turn) -> dict[Action, Call]:
        """The Turn's actions that there is a tool for, in order."""
        return {action: call for action in turn.actions if (call := self._call(action))}

    def _call(self, action: Action) -> Call | None:
        match action:
            case Shell(command):
                return self.shell(command)
            case Write(path, content):
                return self.write(path, content)
            case Overwrite(path, content):
                return self.write(path, content) if self.can_overwrite else None
            case Edit(path, old, new):
                return self.edit(path, old, new)
            case Delegate(task):
                return self.delegate(task) if self.delegate else None
            case Wait():
                return self.wait
            case Recall(query):
                return self.recall(query) if self.recall else None


def call(name: str, /, **arguments: object) -> Call:
    return Call(name, arguments)

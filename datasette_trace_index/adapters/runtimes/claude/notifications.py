"""How a background command or subagent tells the agent that it has finished."""

import re
from typing import Any

from ....model.semantic import Role
from ...tree import node_of
from .markers import tagged
from .thread import Thread

_EXIT_CODE = re.compile(r"exit code (-?\d{1,9})\)?$")
_FAILED = {"completed": False, "failed": True}


def read_notification(thread: Thread, text: str) -> tuple[Role, dict[str, Any]]:
    # A subagent's result may quote these very tags.
    head, _, tail = text.partition("<result>")
    task = tagged(head, "task-id") or ""
    call = thread.background.get(task, thread.calls.get(node_of(tagged(head, "tool-use-id")) or 0))
    if task in thread.agents or call in thread.delegations:
        peer = thread.agents.get(task) or thread.child_id(task)
        return "subagent.report", {"peer": peer, "text": tail.rpartition("</result>")[0] or text}
    if call is None:
        return "runtime.notice", {}
    exit_code = _EXIT_CODE.search(tagged(head, "summary") or "")
    return "tool.output", {
        "call": call,
        "exit_code": int(exit_code[1]) if exit_code else None,
        "failed": _FAILED.get(tagged(head, "status") or ""),
    }

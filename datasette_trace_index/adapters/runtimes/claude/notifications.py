"""How a background command or subagent tells the agent that it has finished."""

import re
from typing import Any

from datasette_trace_index.adapters import Role, node_of

from .markers import tagged
from .thread import Thread

_EXIT_CODE = re.compile(r"exit code (-?\d{1,9})\)?$")
HAND_BACK = "[Subagent hand-back]"
_FAILED = {"completed": False, "failed": True}


def read_agent_message(thread: Thread, text: str) -> tuple[Role, dict[str, Any]]:
    """A subagent can hand its report back as a message. Its notification then only says that it ended."""
    sender, _, body = text.partition('<agent-message from="')[2].partition(">")
    agent = sender.partition('"')[0]
    if agent and body.lstrip().startswith(HAND_BACK):
        thread.handed_back.add(agent)
        report = body.partition("The report follows:\n")[2].rpartition("</agent-message>")[0]
        report = "\n".join(line.removeprefix("  ") for line in report.split("\n")).strip()
        return "subagent.report", {"peer": thread.child_id(agent), "text": report or text}
    if thread.is_subagent and agent not in thread.agents:
        return "agent.delegation", {"peer": thread.native_id}
    return "subagent.activity", {"peer": thread.agents.get(agent)}


def read_notification(thread: Thread, text: str) -> tuple[Role, dict[str, Any]]:
    # A subagent's result may quote these very tags.
    head, _, tail = text.partition("<result>")
    task = tagged(head, "task-id") or ""
    call = thread.background.get(task, thread.calls.get(node_of(tagged(head, "tool-use-id")) or 0))
    if task in thread.agents or call in thread.delegations:
        peer = thread.agents.get(task) or thread.child_id(task)
        if task in thread.handed_back:
            return "subagent.activity", {"peer": peer}
        return "subagent.report", {"peer": peer, "text": tail.rpartition("</result>")[0] or text}
    if call is None:
        return "runtime.notice", {}
    exit_code = _EXIT_CODE.search(tagged(head, "summary") or "")
    return "tool.output", {
        "call": call,
        "exit_code": int(exit_code[1]) if exit_code else None,
        "failed": _FAILED.get(tagged(head, "status") or ""),
    }

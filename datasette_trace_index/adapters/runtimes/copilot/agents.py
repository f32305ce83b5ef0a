"""Whose line it is: subagents run inside their parent's file, interleaved."""

from datasette_trace_index.adapters import Json, Projection, mapping, string

from .state import Agent, Log


def enter(log: Log, agent_id: str, out: Projection, call_id: str | None = None) -> Agent:
    """Make the agent's Session the current one. `call_id` is the `task` call that started it."""
    agent = log.agents.get(agent_id)
    if agent is not None:
        out.enter(agent.native_id)
        return agent
    call_id = call_id or agent_id
    call = log.calls.get(call_id)
    parent = call.agent if call else ""
    agent = log.agents[agent_id] = Agent(agent_id, f"{log.agents[''].native_id}/{agent_id}", parent)
    out.enter(agent.native_id)
    out.delegated_from(log.agents[parent].native_id)
    main = out.progress.sessions[log.agents[""].native_id]
    out.describe(
        name=call.title if call else None,
        working_directory=log.directory,
        project_root=main.description.project_root,
        git_branch=main.branch,
        repository=main.description.repository,
    )
    log.children[call_id] = agent_id
    if call:
        out.amend(call.item, peer=agent.native_id)
        log.children[call.target or call_id] = agent_id
    return agent


def native_id(log: Log, name: str | None) -> str | None:
    """Of the subagent that has this id or name, or that this call started."""
    agent = log.agents.get(log.children.get(name, name)) if name else None
    return agent.native_id if agent else None


def lifecycle(log: Log, record: Json, out: Projection) -> None:
    """`subagent.started`, `.completed` or `.failed`: the child's line, but news for its parent."""
    data, event = mapping(record.get("data")), record["type"].removeprefix("subagent.")
    call_id = string(data.get("toolCallId"))
    agent_id = string(record.get("agentId")) or call_id
    if agent_id is None:
        enter(log, "", out)
        out.add("subagent.activity", string(data.get("error")))
        return
    child = enter(log, agent_id, out, call_id)
    child.model = string(data.get("model")) or child.model
    if event != "started" and out.in_loop:
        child.is_running = False
        if event == "failed":
            out.end_loop("failed")
        elif data.get("cancelled") is True:
            out.end_loop("interrupted")
        else:
            out.end_loop("completed", child.answer if child.has_stopped else None)
    enter(log, child.parent or "", out)
    out.add("subagent.activity", string(data.get("error")) or event, peer=child.native_id)

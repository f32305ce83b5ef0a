"""Events about the Session itself: where it runs, its model, and what was done to its history."""

from datasette_trace_index.adapters import Json, Projection, mapping, string, text_of, without_surrogates

from . import usage
from .state import Agent, Log

WORKSPACE = "workspace.yaml"


def read_workspace(log: Log, out: Projection) -> None:
    if WORKSPACE not in out.metadata:
        return
    import yaml  # slow to import, and most builds never need it

    try:
        # The base loader reads every scalar as text, so a Session named "no" keeps its name.
        workspace = mapping(yaml.load(out.metadata[WORKSPACE], yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        out.unknown(f"{WORKSPACE} (not valid YAML)")
        return
    # An escape in YAML can spell half a character.
    said = {name: without_surrogates(text) for name, text in workspace.items() if string(text)}
    out.describe(name=said.get("name") or said.get("summary"))
    _locate(log, said | {"gitRoot": said.get("git_root")}, out)


def start(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    """`session.start` or `session.resume`: a new process."""
    _locate(log, mapping(data.get("context")), out)
    _select(agent, data.get("selectedModel"), data)
    agent.is_running = False
    log.spending.in_run = log.spending.responses_in_run = 0
    log.spending.calls_in_run.clear()
    log.shells.clear()


def context_changed(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    log.directory = string(data.get("cwd")) or log.directory
    if out.session.description.working_directory in (None, log.directory):
        _locate(log, data, out)
    out.on_branch(string(data.get("branch")))


def _locate(log: Log, context: Json, out: Projection) -> None:
    log.directory = string(context.get("cwd")) or log.directory
    repository = string(context.get("repository"))
    out.describe(
        working_directory=log.directory,
        project_root=string(context.get("gitRoot")),
        git_branch=string(context.get("branch")),
        repository=repository
        and f"https://{string(context.get('repositoryHost')) or 'github.com'}/{repository}",
    )


def model_change(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    _select(agent, data.get("newModel"), data)


def auto_mode_resolved(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    _select(agent, data.get("chosenModel"), data)


def _select(agent: Agent, model: object, data: Json) -> None:
    if name := string(model):
        agent.model = None if name == "auto" else name
    if "reasoningEffort" in data:
        agent.effort = string(data["reasoningEffort"])


def title_changed(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    if WORKSPACE not in out.metadata:
        out.describe(name=string(data.get("title")))


def mode_changed(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    out.add("runtime.state", string(data.get("newMode")))


def system_message(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    out.add("runtime.instructions", text_of(data.get("content")))


def handoff(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    out.add(
        "runtime.context", text_of([data.get("summary"), data.get("context")]), category="session_reference"
    )


def skill_invoked(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    out.add("runtime.instructions", text_of(data.get("content")), category="skill")


def notice(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    out.add("runtime.notice", string(data.get("message")))


def compaction(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    if data.get("success") is False:
        out.add("runtime.notice", string(data.get("error")))
    else:
        out.add("runtime.compaction_summary", string(data.get("summaryContent")))
    usage.compaction(log.spending, agent, mapping(data.get("compactionTokensUsed")), out)


def note_request(log: Log, record: Json, out: Projection) -> None:
    """A request begins at its system prompt, if it has one."""
    for member in ("id", "parentId"):
        if event_id := string(record.get(member)):
            log.marks.setdefault(event_id, out.mark)


def rewind(log: Log, event_id: object, out: Projection) -> None:
    """Undo from the request that is this event or follows it. Copilot usually cuts that from the file."""
    mark = log.marks.get(string(event_id) or "")
    if mark is not None:
        out.abandon(mark)

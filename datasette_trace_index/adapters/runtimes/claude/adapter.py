"""Which Session each line belongs to, and who reads it."""

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    ItemRef,
    Json,
    Projection,
    Retention,
    epoch_ms,
    home_folder,
    mapping,
    node_of,
    string,
    text_of,
)

from . import descriptions, files
from .edits import asked_edits
from .notices import attachment_line, system_line, unknown_line
from .prompts import beside_results, queue_operation, user_line
from .responses import assistant_line, repeated_line
from .thread import Thread
from .tools import claim_task, link_child, tool_result

_MESSAGES = ("user", "assistant")
# A `summary` is the title of a conversation in another file.
_ABOUT_NO_SESSION = {"summary": "leafUuid", "file-history-snapshot": "snapshot"}
_BOOKKEEPING = frozenset(
    {
        "agent-color",
        "agent-setting",
        "api-request",
        "api-request-blob",
        "api-request-route",
        "api-request-shape",
        "artifact-autoreact-ledger",
        "artifact-comment-monitor",
        "atis-latch",
        "attribution-snapshot",
        "bridge-session",
        "call-started",
        "content-replacement",
        "continued-in",
        "cost-state",
        "data-flow-records",
        "derived-from",
        "ended-by-model",
        "file-history-delta",
        "frame-link",
        "history-suppression",
        "isolation-latch",
        "last-prompt",
        "marble-origami-commit",
        "marble-origami-snapshot",
        "memory-mode",
        "mode",
        "permission-mode",
        "relocated",
        "session-owner",
        "tag",
        "teleport-skipped-branch",
        "teleported-from",
        "tools-used",
    }
)


class Claude(Adapter):
    runtime = "claude"
    title = "Claude Code"
    rules = 2
    colour = "#d9773f"
    retention = Retention(30, "cleanupPeriodDays in its settings.json")
    dot_folder = ".claude"
    telling_arguments = ("skill",)
    edits = staticmethod(asked_edits)
    roots = staticmethod(files.roots)
    skip_reason = staticmethod(files.skip_reason)
    metadata_files = staticmethod(files.metadata_files)
    attached_files = staticmethod(files.attached_files)

    threads: dict[str, Thread] = field(default_factory=dict)
    main: str | None = None  # the Session of lines that do not name theirs
    title_rank: int = 0
    # Version 1.0 writes subagents inline, with no id: a line's Session is its parent line's.
    inline: dict[int, str] = field(default_factory=dict)
    latest_inline: str | None = None

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        kind, session = record.get("type"), string(record.get("sessionId"))
        if _is_qwens(record):
            return None
        if kind == "fork-context-ref":
            return _forked_agent(record)
        if session is None:
            return "" if type(kind) is str and _ABOUT_NO_SESSION.get(kind) in record else None
        if kind in _MESSAGES and type(record.get("message")) is dict and "uuid" in record:
            agent = _agent_id(record)
            return f"{session}/{agent}" if agent and files.stem(path) != session else session
        if kind == "queue-operation":
            return session if record.get("content") else ""
        known = kind in _BOOKKEEPING or kind in (*descriptions.KINDS, "pr-link") or "parentUuid" in record
        return "" if known else None

    def push(self, record: Json, out: Projection) -> None:
        kind = string(record.get("type"))
        if kind in _ABOUT_NO_SESSION:
            return
        if self.main is None:
            self.main = out.identity or self.identify(record, out.path) or None
            if self.main is None:
                return
        thread = self.threads.get(self.main)
        is_plain = "forkedFrom" not in record and not record.get("isSidechain")
        if thread is not None and thread.described and is_plain and record.get("sessionId") == self.main:
            out.enter(self.main)
        else:
            thread = self._enter(record, kind, self.main, out)
        if record.get("gitBranch", out.session.branch) != out.session.branch:
            out.on_branch(descriptions.branch_of(record))
        if kind in _MESSAGES:
            self._line(thread, record, kind, out)
        elif kind == "queue-operation":
            queue_operation(thread, record, out)
        elif kind == "pr-link":
            descriptions.link_pull_request(thread, record, out)
        elif kind in descriptions.KINDS:
            self.title_rank = descriptions.note(record, self.title_rank, out)
        elif kind not in _BOOKKEEPING:
            self._line(thread, record, kind, out)

    def _enter(self, record: Json, kind: str | None, main: str, out: Projection) -> Thread:
        session = record.get("sessionId")
        if forked := record.get("forkedFrom"):
            out.replayed = True
        native_id = main
        if type(session) is str and session:
            if record.get("isSidechain"):
                native_id = self._sidechain(record, session, out)
            elif session != main and kind in _MESSAGES and "/" not in main:
                native_id = self.main = session
        thread = self._thread(native_id, out)
        if forked and (parent := string(mapping(forked).get("sessionId"))):
            out.forked_from(parent)
        elif native_id != main and not thread.is_subagent and self._continues(record, main):
            out.forked_from(main)
        if not thread.described:
            thread.described = descriptions.locate(record, out)
        return thread

    def _continues(self, record: Json, native_id: str) -> bool:
        """Some versions resume by copying the old lines, with their old Session id, to a new file."""
        earlier = self.threads.get(native_id)
        return earlier is not None and node_of(record.get("parentUuid")) in earlier.lines

    def _thread(self, native_id: str, out: Projection) -> Thread:
        if out.enter(native_id):
            parent, is_subagent, agent = native_id.partition("/")
            self.threads[native_id] = Thread(native_id, bool(is_subagent))
            if is_subagent:
                descriptions.introduce_subagent(parent, agent, out)
        return self.threads[native_id]

    def _sidechain(self, record: Json, session: str, out: Projection) -> str:
        if agent := _agent_id(record):
            return f"{session}/{agent}"
        if "/" in out.identity:
            return out.identity
        parent = node_of(record.get("parentUuid"))
        child = None if parent is None else self.inline.get(parent, self.latest_inline)
        if child is None:
            child = f"{session}/{string(record.get('uuid')) or out.position}"
            task = text_of(mapping(record.get("message")).get("content"))
            claim_task(self._thread(session, out), task, child, out)
        self.inline[node_of(record.get("uuid")) or 0] = self.latest_inline = child
        return child

    def _line(self, thread: Thread, record: Json, kind: str | None, out: Projection) -> None:
        uuid = record.get("uuid")
        # The SDK's forks give each copy a new uuid.
        original = mapping(record["forkedFrom"]).get("messageUuid") if "forkedFrom" in record else None
        out.key = string(original or uuid)
        node = node_of(uuid)
        if node is not None and (written := thread.lines.get(node)) is not None:
            for item in written:
                out.witness(item)
            if kind == "assistant":
                repeated_line(thread, record, out)
            return
        items = self._items(thread, record, kind, out)
        if node is None:
            return
        if kind != "progress":
            thread.lines[node] = items
        if not thread.is_subagent:
            # Parallel calls branch too, so the agent's work belongs to the turn in which it is written.
            thread.tree.join(node, None if kind in _MESSAGES else node_of(record.get("parentUuid")))

    def _items(self, thread: Thread, record: Json, kind: str | None, out: Projection) -> list[ItemRef]:
        match kind:
            case "assistant":
                return assistant_line(thread, record, out)
            case "user":
                return _user_or_results(thread, record, out)
            case "progress":
                data = mapping(record.get("data"))
                if data.get("type") == "agent_progress":
                    self._second_hand(thread, record, data, out)
            case "attachment":
                return attachment_line(thread, record, out)
            case "system":
                return system_line(thread, record, out)
            case "fork-context-ref":
                if parent := string(record.get("parentSessionId")):
                    out.forked_from(parent)
            case _:
                return unknown_line(record, out)
        return []

    def _second_hand(self, parent: Thread, record: Json, data: Json, out: Projection) -> None:
        """Read a subagent's line that its parent repeats: the subagent's own file may be gone."""
        agent, line = string(data.get("agentId")), mapping(data.get("message"))
        if agent is None or line.get("type") not in _MESSAGES:
            return
        link_child(parent, parent.calls.get(node_of(record.get("parentToolUseID")) or 0), agent, out)
        written_at, out.at = out.at, epoch_ms(line.get("timestamp")) or out.at
        child = self._thread(parent.child_id(agent), out)
        if not child.described:
            out.describe(second_hand=True)
            child.described = descriptions.locate(record, out) or True
        out.on_branch(descriptions.branch_of(record))
        self._line(child, line, line["type"], out)
        out.note_activity()
        out.at, out.within = written_at, None
        out.enter(parent.native_id)

    @classmethod
    def extensions(cls) -> Extensions:
        home = home_folder("CLAUDE_CONFIG_DIR", ".claude")
        return Extensions(home, home / "skills", home_folder("CLAUDE_CONFIG_DIR") / ".claude.json")

    @classmethod
    def resume_command(cls, native_id: str) -> list[str] | None:
        return None if "/" in native_id else ["claude", "--resume", native_id]


def _is_qwens(record: Json) -> bool:
    """Qwen Code writes the same envelope around messages of another shape."""
    return "parts" in mapping(record.get("message")) or "systemPayload" in record or "provenance" in record


def _agent_id(record: Json) -> str | None:
    return string(record.get("agentId")) if record.get("isSidechain") else None


def _forked_agent(record: Json) -> str:
    parent, agent = string(record.get("parentSessionId")), string(record.get("agentId"))
    return f"{parent}/{agent}" if parent and agent else ""


def _user_or_results(thread: Thread, record: Json, out: Projection) -> list[ItemRef]:
    message = record.get("message")
    content = message.get("content") if type(message) is dict else message
    if type(content) is not list:
        return user_line(thread, record, content, out)
    items: list[ItemRef] = []
    others = []
    for block in content:
        if type(block) is dict and block.get("type") == "tool_result":
            # The typed fields describe one result.
            details = {} if items else mapping(record.get("toolUseResult"))
            items.append(tool_result(thread, block, details, out))
        else:
            others.append(block)
    if not items:
        return user_line(thread, record, content, out)
    thread.worked_at = out.at
    if record.get("toolEndsTurn") is True:
        thread.end(out, "completed")
    return items + beside_results(thread, others, out) if others else items

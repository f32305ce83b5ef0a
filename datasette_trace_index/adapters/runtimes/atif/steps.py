"""The steps of one trajectory."""

import re

from datasette_trace_index.adapters import (
    ItemRef,
    Json,
    Projection,
    count,
    epoch_ms,
    has_images,
    mapping,
    mappings,
    node_of,
    opening_of,
    string,
    text_of,
)

from . import ids
from .tools import add_call, add_output, first_of

_INJECTED = ("<environment_context>", "<user_instructions>", "<system-reminder>", "# AGENTS.md instructions")
_FINISHING_TOOLS = ("finish", "mark_task_complete", "submit", "attempt_completion")
_SAYS_FINISHED = re.compile(r'"task_complete":\s*true|<task_complete>true<')
_CACHE_WRITES = ("cache_creation_input_tokens", "cache_write_tokens", "cache_write_input_tokens")


class Trajectory:
    def __init__(self, document: Json, native_id: str, out: Projection) -> None:
        self.document, self.id, self.out = document, native_id, out
        self.agent, self.steps = mapping(document.get("agent")), mappings(document.get("steps"))
        self.is_continuation = ids.is_continuation(document, out.path)
        # Step ids start again in each file of a Session.
        self.prefix = f"{native_id}/{self._continuation_name()}"
        self.asked: dict[int | None, int] = {}  # how often each request has come

    def read(self, parent: str | None) -> None:
        out, copied = self.out, self._copied()
        out.at = next(filter(None, (epoch_ms(step.get("timestamp")) for step in self.steps[copied:])), None)
        out.enter(self.id)
        self._describe(parent)
        for number, step in enumerate(self.steps):
            out.at, key = epoch_ms(step.get("timestamp")), f"{self.prefix}/{number}"
            if number < copied or step.get("is_copied_context"):
                self._add_copied(step, key)
                continue
            self._enter_speaker(mapping(step.get("extra")))
            out.note_activity()
            match source := step.get("source"):
                case "user":
                    self._add_prompt(step, key)
                case "agent":
                    self._add_response(step, key)
                case "system":
                    self._add_system(step, key)
                case _:
                    out.unknown(f"step/{source}")
        out.enter(self.id)
        if not any(mapping(step.get("metrics")).get("completion_tokens") for step in self.steps):
            totals = mapping(self.document.get("final_metrics"))
            self._count(f"{self.id}/totals", totals, string(self.agent.get("model_name")), "total_")

    def _continuation_name(self) -> str:
        index = mapping(self.agent.get("extra")).get("continuation_index")
        return str(index or node_of(self.out.path.rpartition(".cont-")[2])) if self.is_continuation else "0"

    def _copied(self) -> int:
        """How many steps open a continuation unmarked. Before version 1.5 only their lack of metrics shows it."""
        if not self.is_continuation or any("is_copied_context" in step for step in self.steps):
            return 0
        return next((number for number, step in enumerate(self.steps) if step.get("metrics")), 0)

    def _describe(self, parent: str | None) -> None:
        extra = mapping(self.agent.get("extra")) | mapping(self.document.get("extra"))
        git = mapping(extra.get("git"))
        self.out.describe(
            name=string(extra.get("title")),
            working_directory=_one(first_of(extra, "cwd", "cwds")),
            git_branch=_one(first_of(extra, "git_branch", "git_branches") or git.get("branch")),
            repository=string(git.get("repository_url")),
            second_hand=self.is_continuation or None,  # which puts it after the file that it continues
        )
        if not parent and (run := string(extra.get("parent_session_id"))):
            main_file = re.sub(r"[^/\\]*$", "trajectory.json", self.out.path, count=1)
            parent = ids.file_id({"session_id": run}, main_file)
        if parent:
            self.out.delegated_from(parent)

    def _enter_speaker(self, extra: Json) -> None:
        """Harbor puts the steps of Claude Code's subagents among their parent's."""
        if not extra.get("is_sidechain"):
            self.out.enter(self.id)
        elif self.out.enter(f"{self.id}/{string(extra.get('agent_id')) or 'sidechain'}"):
            self.out.delegated_from(self.id)

    def _open_loop(self, request: str | None) -> None:
        """Keyed by its words, which a continuation repeats, so that the Loop goes on there."""
        words = node_of(request)
        self.asked[words] = nth = self.asked.get(words, 0) + 1
        self.out.open_loop(key=f"{self.out.session.native_id}/{words}/{nth}")

    def _add_copied(self, step: Json, key: str) -> None:
        """Only a continuation's are shown: they hold the summary that it goes on from."""
        out, text = self.out, text_of(step.get("message"))
        if not self.is_continuation or step.get("source") == "system":
            return
        if out.loop is None:
            self._open_loop(text)
        elif text:
            out.add("runtime.context", text, category="session_reference", key=key)

    def _add_prompt(self, step: Json, key: str) -> None:
        out, message = self.out, step.get("message")
        text, session = text_of(message), self.out.session
        if opening_of(text or "").startswith(_INJECTED):
            out.add("runtime.context", text, heuristic=True, key=key)
            return
        self._open_loop(text)
        if session.delegated_from:
            out.add("agent.delegation", text, peer=session.native_id, has_images=has_images(message), key=key)
        else:
            out.add("human.request", text, has_images=has_images(message), key=key)

    def _add_system(self, step: Json, key: str) -> None:
        out, text = self.out, text_of(step.get("message"))
        if "context_management" in mapping(step.get("extra")):
            out.add("runtime.compaction_summary", text, key=key)
        elif text:
            out.add("runtime.notice" if out.loop else "runtime.instructions", text, heuristic=True, key=key)
        self._add_tools(step, key)

    def _add_response(self, step: Json, key: str) -> None:
        out, message = self.out, step.get("message")
        if out.loop is None:
            self._open_loop(None)
        if thought := string(step.get("reasoning_content")):
            out.add("agent.reasoning", thought, representation="full", key=f"{key}/reasoning")
        text, answer = text_of(message) or "", None
        if text.strip() or has_images(message):
            answer = out.add("agent.commentary", text, has_images=has_images(message), key=key)
        used_tools = self._add_tools(step, key)
        model = string(step.get("model_name")) or string(self.agent.get("model_name"))
        out.model(model, string(step.get("reasoning_effort")))
        self._count(key, mapping(step.get("metrics")), model)
        names = [call.get("function_name") for call in mappings(step.get("tool_calls"))]
        is_finishing = any(name in _FINISHING_TOOLS for name in names) or _SAYS_FINISHED.search(text)
        if is_finishing or (answer is not None and not used_tools):
            out.end_loop("completed", answer, heuristic=True)
        elif used_tools:
            out.reopen_loop()

    def _add_tools(self, step: Json, key: str) -> bool:
        """Returns whether the step has any call or result."""
        out, calls = self.out, mappings(step.get("tool_calls"))
        results = mappings(mapping(step.get("observation")).get("results"))
        answered = _calls_answered(calls, results)
        children = list(map(self._children, results))
        delegated = {call: named[0] for call, named in zip(answered, children, strict=True) if named}
        added: dict[int | None, tuple[ItemRef | None, bool]] = {}
        for number, call in enumerate(calls):
            call_key = f"{key}/call/{number}"
            if number in delegated:
                task = first_of(mapping(call.get("arguments")), "prompt", "task", "message", "description")
                out.add("agent.delegation", text_of(task), peer=delegated[number], key=call_key)
            else:
                added[number] = add_call(call, call_key, out)
        for number, result in enumerate(results):
            result_key, text = f"{key}/result/{number}", text_of(result.get("content"))
            for child in children[number]:
                out.spawned(child)
                if text:
                    out.add("subagent.report", text, peer=child, key=f"{result_key}/{child}")
                text = None
            if not children[number]:
                add_output(result, *added.get(answered[number], (None, False)), result_key, out)
        return bool(calls or results)

    def _children(self, result: Json) -> list[str]:
        embedded = mappings(self.document.get("subagent_trajectories"))
        return [
            ids.referenced_id(reference, self.id, self.out.path, embedded)
            for reference in mappings(result.get("subagent_trajectory_ref"))
        ]

    def _count(self, key: str, metrics: Json, model: str | None, prefix: str = "") -> None:
        """`prefix` is that of the names in `final_metrics`."""
        output, extra = count(metrics.get(f"{prefix}completion_tokens")), mapping(metrics.get("extra"))
        if output is None:
            return
        self.out.usage(
            key,
            model,
            is_rollup=bool(prefix),
            tier=string(extra.get("service_tier")),
            cost_usd=metrics.get(f"{prefix}cost_usd"),
            input=count(metrics.get(f"{prefix}prompt_tokens")),
            cached=count(metrics.get(f"{prefix}cached_tokens")),
            cache_write=count(first_of(extra, *(prefix + name for name in _CACHE_WRITES))),
            cache_write_1h=count(mapping(extra.get("cache_creation")).get("ephemeral_1h_input_tokens")),
            output=output,
            reasoning=count(first_of(extra, "reasoning_tokens", "reasoning_output_tokens")),
        )


def _one(value: object) -> str | None:
    return string(value[0] if type(value) is list and value else value)


def _calls_answered(calls: list[Json], results: list[Json]) -> list[int | None]:
    """For each result, its call's place. With no id, results go with calls in order, or all with the last."""
    places = {string(call.get("tool_call_id")): number for number, call in enumerate(calls)}
    last = len(calls) - 1 if calls else None
    in_order = range(len(results)) if len(calls) == len(results) else [last] * len(results)
    return [
        places.get(string(result["source_call_id"])) if result.get("source_call_id") else place
        for place, result in zip(in_order, results, strict=True)
    ]

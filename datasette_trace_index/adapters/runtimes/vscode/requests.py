"""A chat's requests. Each is a Loop, and holds its response and all that any subagent did for it."""

import re
from collections import defaultdict

from datasette_trace_index.adapters import (
    ItemRef,
    Json,
    Outcome,
    Projection,
    TurnKeys,
    count,
    epoch_ms,
    mapping,
    mappings,
    string,
    text_of,
    uri_path,
)

from . import tools
from .parts import Step, steps_of

_OUTCOMES: dict[int | None, Outcome] = {1: "completed", 2: "interrupted", 3: "failed"}
_FIRST_WITH_TRANSCRIPTS = [0, 37]
_LISTED_FOLDER = re.compile(r"workspace with the following folders:\s*- (.*\S)")


def metadata_of(request: Json) -> Json:
    return mapping(mapping(request.get("result")).get("metadata"))


def folder_of(request: Json) -> str | None:
    metadata = metadata_of(request)
    listed = _LISTED_FOLDER.search(text_of(metadata.get("renderedGlobalContext")) or "")
    return listed[1] if listed else uri_path(metadata.get("cacheKey"))


class Request:
    def __init__(self, request: Json, keys: TurnKeys, out: Projection) -> None:
        self.request, self.keys, self.out = request, keys, out
        self.result, self.metadata = mapping(request.get("result")), metadata_of(request)
        self.rounds, self.outcome = mappings(self.metadata.get("toolCallRounds")), self._outcome()
        # By the id of the subagent's call; the main agent's are under None.
        self.parts: dict[str | None, list[Json]] = defaultdict(list)
        for part in mappings(request.get("response")):
            owner = string(part.get("subAgentInvocationId"))
            self.parts[None if owner == part.get("toolCallId") else owner].append(part)

    def add(self) -> None:
        out = self.out
        self._add_prompt()
        answer = self._add_steps(steps_of(self.parts.pop(None, []), self.rounds), self.keys)
        if ended := epoch_ms(mapping(self.request.get("modelState")).get("completedAt")):
            out.at = ended
            out.note_activity()
        summaries = [mapping(self.metadata.get("summary")), *mappings(self.metadata.get("summaries"))]
        texts = [each.get("text") for each in summaries] + [each.get("summary") for each in self.rounds]
        for summary in dict.fromkeys(filter(None, map(string, texts))):
            out.add("runtime.compaction_summary", summary, key=self.keys.next("summary"))
        if error := string(mapping(self.result.get("errorDetails")).get("message")):
            out.add("runtime.notice", error, key=self.keys.next("error"))
        self._count()
        if self.outcome:
            out.end_loop(self.outcome, answer if self.outcome == "completed" else None)

    def _add_prompt(self) -> None:
        out, request = self.out, self.request
        text, id = text_of(request.get("message")), string(request.get("requestId"))
        # A transcript knows only the Session's id. An export from before there were any knows only the request's.
        version = re.findall(r"\d{1,9}", str(mapping(request.get("agent")).get("extensionVersion")))
        is_old = version and list(map(int, version)) < _FIRST_WITH_TRANSCRIPTS
        out.open_loop(id, self.keys.next_loop(id if id and is_old else out.identity, text))
        key = self.keys.next("request")
        if request.get("confirmation") or request.get("isSystemInitiated"):
            out.add("runtime.notice", text, key=key)
        else:
            attached = mappings(mapping(request.get("variableData")).get("variables"))
            has_images = any(each.get("kind") == "image" for each in attached)
            out.add("human.request", text, has_images=has_images, key=key)

    def _add_steps(self, steps: list[Step], keys: TurnKeys) -> ItemRef | None:
        """Returns the closing words, if no call follows them."""
        out, answer = self.out, None
        for step in steps:
            if isinstance(step, tools.Call):
                self._add_call(step, keys.next(f"call/{step.name}"))
                answer = None
            elif step.role == "agent.reasoning":
                out.add(step.role, step.text, representation="full", key=keys.next(step.role))
            else:
                item = out.add(step.role, step.text, key=keys.next(step.role))
                answer = item if step.role == "agent.commentary" else answer
        return answer

    def _add_call(self, call: tools.Call, key: str) -> None:
        results = mapping(self.metadata.get("toolCallResults"))
        text = tools.result_text(results.get(string(call.made.get("id")) or ""))
        if call.name == tools.SUBAGENT or call.details.get("kind") == "subagent":
            self._add_subagent(call, string(call.details.get("result")) or text, key)
            return
        # What the chat shows of an output is a draft until the request ends.
        text = text or (tools.shown_output(call) if self.outcome else None)
        tools.add_output(call, tools.add_call(call, key, self.out), text, f"{key}/output", self.out)

    def _add_subagent(self, call: tools.Call, report: str | None, key: str) -> None:
        out, parent, id = self.out, self.out.session.native_id, string(call.shown.get("toolCallId"))
        asked = mapping(call.arguments) | call.details
        task, child = string(asked.get("prompt")), id and f"{out.identity}/{id}"
        out.add("agent.delegation", task, peer=child, key=key)
        if child:
            keys = TurnKeys()
            out.enter(child)
            out.delegated_from(parent)
            folder = out.progress.sessions[parent].description.working_directory
            out.describe(name=string(asked.get("description")), working_directory=folder)
            out.open_loop(key=keys.next_loop(key, task))
            out.model(string(asked.get("modelName")))
            out.add("agent.delegation", task, peer=child, key=keys.next("request"))
            self._add_steps(steps_of(self.parts.pop(id, []), []), keys)
            if report:
                out.end_loop("completed", out.add("agent.commentary", report, key=keys.next("report")))
            out.enter(parent)
        if report:
            out.add("subagent.report", report, peer=child, key=f"{key}/output")

    def _outcome(self) -> Outcome | None:
        error = mapping(self.result.get("errorDetails"))
        if self.request.get("isCanceled") or error.get("code") == "canceled":
            return "interrupted"
        if "modelState" in self.request:
            stated = _OUTCOMES.get(count(mapping(self.request["modelState"]).get("value")))
            return "failed" if error and stated == "completed" else stated
        if error:
            return "failed"
        return "completed" if self.result else None

    def _count(self) -> None:
        """VS Code keeps one count for a request of many rounds, and its prompt is only the last round's."""
        provider, _, model = (string(self.request.get("modelId")) or "").partition("/")
        if model in ("", "auto"):
            model = string(self.metadata.get("resolvedModel")) or model or provider
        self.out.model(model or None)
        places = (self.request, mapping(self.result.get("usage")), self.metadata)
        output = _first_count(places, "completionTokens", "outputTokens")
        if output is not None:
            self.out.usage(
                string(self.metadata.get("responseId")) or self.keys.loop,
                model or None,
                provider=provider if provider not in ("", model) else None,
                is_lower_bound=len(self.rounds) != 1,
                input=_first_count(places, "promptTokens"),
                output=output,
            )


def _first_count(places: tuple[Json, ...], *names: str) -> int | None:
    counts = (count(place.get(name)) for place in places for name in names)
    return next((number for number in counts if number is not None), None)

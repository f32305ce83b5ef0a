"""A task of the older extension, which keeps its conversation twice.

What the model was sent has whole calls and results, so the Items come from there. What the person was shown
has the times and the tokens, and gives the Items too where it is alone.
"""

from msgspec import Struct

from datasette_trace_index.adapters import (
    Json,
    Projection,
    count,
    epoch_ms,
    integer,
    mapping,
    mappings,
    string,
)

from .conversation import Conversation
from .files import SENT
from .shown import Display, Request, is_entry, request_in


class Task(Struct):
    has_sent: bool = False  # the file of what was sent is still to come
    model: str | None = None
    requests: dict[int, list[Request]] = {}  # by the position of the message that each sent

    def read(self, value: object, runtime: str, out: Projection) -> None:
        listed = mappings(value)
        if out.identity.isdigit():
            out.at = epoch_ms(int(out.identity))
        out.enter(out.identity)
        if not listed:
            self._describe(mapping(value), out)
        elif not is_entry(listed[0]):
            self._sent(listed, out)
        elif self.has_sent:
            self._note_requests(listed, runtime, out)
        else:
            display = Display(Conversation(self.model, is_task=True))
            for entry in listed:
                display.add_entry(entry, runtime, out)

    def _describe(self, summary: Json, out: Projection) -> None:
        self.has_sent = self.has_sent or SENT in str(summary.get("files"))
        first_used = next(iter(mappings(summary.get("model_usage"))), {})
        self.model = string(summary.get("modelId") or first_used.get("model_id")) or self.model
        out.describe(
            working_directory=string(summary.get("cwdOnTaskInitialization") or summary.get("workspace"))
        )
        if parent := string(summary.get("parentTaskId")):
            out.delegated_from(parent)

    def _note_requests(self, entries: list[Json], runtime: str, out: Projection) -> None:
        position = -2
        for entry in entries:
            if request := request_in(entry, runtime, out):
                if not request.is_total:
                    before = integer(entry.get("conversationHistoryIndex"))
                    position = position + 2 if before is None else before + 1
                self.requests.setdefault(position, []).append(request)

    def _sent(self, messages: list[Json], out: Projection) -> None:
        conversation = Conversation(self.model, is_task=True)
        self.requests = self.requests or _requests_in_metrics(messages, out)
        requests: list[Request] = []
        for position, message in enumerate(messages):
            answered, requests = requests, self.requests.pop(position, [])
            out.at = epoch_ms(message.get("ts")) or (requests[0].at if requests else None) or out.at
            conversation.add_message(message, f"{out.identity}/{position}", out)
            for request in answered[-1:]:
                request.stop(out)
            _count(requests, position, conversation.model, out)
        for position, unmatched in self.requests.items():
            _count(unmatched, position, conversation.model, out)


def _requests_in_metrics(messages: list[Json], out: Projection) -> dict[int, list[Request]]:
    """Later versions repeat the counts on each response, with the cache's reads and writes as one figure."""
    requests = {}
    for position, response in enumerate(messages[1:]):
        metrics, info = mapping(response.get("metrics")), mapping(response.get("modelInfo"))
        if said := mapping(metrics.get("tokens")):
            fresh, cached, output = (
                count(said.get(name)) or 0 for name in ("prompt", "cached", "completion")
            )
            tokens = {"input": fresh + cached, "cached": cached, "cache_write": 0, "output": output}
            model, provider = string(info.get("modelId")), string(info.get("providerId"))
            requests[position] = [
                Request(None, out.position, False, model, provider, tokens, metrics.get("cost"), None)
            ]
    return requests


def _count(requests: list[Request], position: int, model: str | None, out: Projection) -> None:
    for attempt, request in enumerate(requests):
        out.model(request.model)
        request.add(f"{out.identity}/{position}/{attempt}", model, out)

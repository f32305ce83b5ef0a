"""Copilot Chat: a chat is one document, stored whole, exported, or as a log of its changes; or else a transcript."""

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Json,
    Projection,
    TurnKeys,
    epoch_ms,
    first_string,
    mappings,
    string,
)

from . import changes, files
from .events import Events, transcript_id
from .requests import Request, folder_of, metadata_of
from .tools import asked_edits


class VsCode(Adapter):
    runtime = "vscode"
    title = "VS Code Copilot Chat"
    rules = 2
    colour = "#2489ca"
    telling_arguments = ("filePath", "explanation")
    edits = staticmethod(asked_edits)
    roots = staticmethod(files.roots)
    extensions = staticmethod(files.extensions)
    metadata_files = staticmethod(files.workspace_files)

    events: Events = field(default_factory=Events)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        document = changes.first_document(record) or record
        if type(document.get("requests")) is not list:
            return transcript_id(record)
        requests = mappings(document["requests"])
        if "responderUsername" not in document and not {"sessionId", "creationDate"} <= document.keys():
            return None
        # An export has no id of its own.
        first = requests[0] if requests else {}
        ids = (document.get("sessionId"), metadata_of(first).get("sessionId"), first.get("requestId"))
        return first_string(*ids) or ""

    @classmethod
    def starts_change_log(cls, record: Json) -> bool:
        return bool(changes.first_document(record))

    def push(self, record: Json, out: Projection) -> None:
        if "type" in record:
            if out.enter(out.identity):
                out.describe(working_directory=files.workspace_folder(out.metadata), second_hand=True)
            self.events.push(record, out)
        elif "requests" in record:
            _add_chat(*changes.replay([{"kind": 0, "v": record}]), out)
        else:
            lines = record.get("value", [record])
            if None in lines:
                out.unknown("a change that is not valid JSON")
            _add_chat(*changes.replay(mappings(lines)), out)


def _add_chat(document: Json, requests: list[tuple[Json, bool]], out: Projection) -> None:
    if not requests:
        return  # VS Code stores each chat that is opened, used or not
    created, keys = epoch_ms(document.get("creationDate")), TurnKeys()
    out.at = created or epoch_ms(requests[0][0].get("timestamp"))
    out.enter(out.identity)
    named_folders = filter(None, (folder_of(request) for request, _ in requests))
    out.describe(
        name=string(document.get("customTitle")) or string(document.get("computedTitle")),
        working_directory=files.workspace_folder(out.metadata) or next(named_folders, None),
    )
    for request, is_undone in requests:
        out.at, out.replayed, start = epoch_ms(request.get("timestamp")), False, out.mark
        out.note_activity()
        # An export may be of a stored chat, and a fork's copies are older than it is.
        out.replayed = created is None or (out.at or created) < created
        Request(request, keys, out).add()
        if is_undone or request.get("shouldBeRemovedOnSend") or request.get("isHidden"):
            out.abandon(start)
    out.replayed = False

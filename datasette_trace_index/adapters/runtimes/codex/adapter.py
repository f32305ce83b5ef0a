"""Recognising a rollout, and taking each line out of its envelope."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from msgspec import field

from datasette_trace_index.adapters import (
    Adapter,
    Extensions,
    Json,
    Projection,
    epoch_ms,
    home_folder,
    mapping,
    string,
)

from . import names, thread
from .dispatch import EVENTS, LINES, RESPONSE_ITEMS, dispatch
from .edits import asked_edits
from .state import Rollout

_ENVELOPES = ("response_item", "event_msg", *LINES)


class Codex(Adapter):
    runtime = "codex"
    title = "Codex"
    rules = 2
    colour = "#1f9e7a"
    dot_folder = ".codex"
    telling_arguments = ("chars",)
    code_tools: ClassVar = {"exec": "js"}
    edits = staticmethod(asked_edits)

    rollout: Rollout = field(default_factory=Rollout)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        kind, payload = record.get("type"), record.get("payload")
        if kind in _ENVELOPES and type(payload) is dict:
            if kind == "session_meta" and (native_id := string(payload.get("id"))):
                return thread.id_of_file(native_id, epoch_ms(record.get("timestamp")), path)
            return thread.id_in_path(path) or ""
        is_named_so = os.path.basename(path).startswith("rollout-")
        if _is_bare_header(record) and (is_named_so or "instructions" in record or "git" in record):
            return string(record["id"])
        if record.get("record_type") == "state" or (is_named_so and kind in tuple(RESPONSE_ITEMS)):
            return thread.id_in_path(path) or ""
        return None

    def push(self, record: Json, out: Projection) -> None:
        rollout, kind, payload = self.rollout, record.get("type"), record.get("payload")
        if not rollout.thread.id:
            self._begin(record, out)
        if type(payload) is not dict:
            self._push_bare(record, out)
            return
        if rollout.thread.is_replaying:
            thread.mark_replay(rollout.thread, record, payload, out)
        if rollout.imported_at is not None or "turn_id" in payload:
            thread.mark_import(rollout, payload, out)
        if kind == "response_item":
            dispatch(RESPONSE_ITEMS, "response_item/", payload.get("type"), rollout, payload, out)
        elif kind == "event_msg":
            dispatch(EVENTS, "event_msg/", payload.get("type"), rollout, payload, out)
        else:
            dispatch(LINES, "", kind, rollout, payload, out)

    def _begin(self, record: Json, out: Projection) -> None:
        written_at, header = out.at, mapping(record.get("payload"))
        # The file is made at the first request, which can be long after the thread began.
        if header.get("id") == out.identity:
            out.at = epoch_ms(header.get("timestamp")) or written_at
        thread.enter(self.rollout.thread, out)
        self.rollout.thread.is_paginated = "ordinal" in record
        out.at = written_at
        out.describe(name=out.metadata.get(names.EXCERPT, b"").decode(errors="replace") or None)

    def _push_bare(self, record: Json, out: Projection) -> None:
        if _is_bare_header(record):
            thread.header(self.rollout, record, out)
        elif record.get("record_type") != "state":
            dispatch(RESPONSE_ITEMS, "", record.get("type"), self.rollout, record, out)

    @classmethod
    def roots(cls) -> Iterable[Path]:
        home = home_folder("CODEX_HOME", ".codex")
        return home / "sessions", home / "archived_sessions"

    @classmethod
    def metadata_excerpts(cls, path: str) -> dict[str, bytes]:
        name = names.name_of(path)
        return {names.EXCERPT: name.encode()} if name else {}

    @classmethod
    def extensions(cls) -> Extensions:
        home = home_folder("CODEX_HOME", ".codex")
        return Extensions(home, home / "skills", home / "config.toml", "mcp_servers")

    @classmethod
    def resume_command(cls, native_id: str) -> list[str] | None:
        return ["codex", "resume", native_id]


def _is_bare_header(record: Json) -> bool:
    return "type" not in record and "id" in record and "timestamp" in record

"""Where Qwen Code keeps its traces, and what lies beside a subagent's."""

import re
from pathlib import Path

from datasette_trace_index.adapters import Projection, home_folder, json_object, mapping, string

_STATE = re.compile(r"[/\\]chats[/\\][0-9a-f-]{36}\.(?:attribution|cwd|prompt-time|recency|title)\.json$")


def home() -> Path:
    return home_folder("QWEN_HOME", ".qwen")


def roots() -> list[Path]:
    folders = dict.fromkeys([home_folder("QWEN_RUNTIME_DIR", str(home())), home()])
    return [folder / "projects" for folder in folders]


def is_state(path: str) -> bool:
    """Whether it is one of the small files from which Qwen Code lists its Sessions."""
    return _STATE.search(path) is not None


def introduce_subagent(out: Projection) -> str | None:
    """Name the current Session and its parent, and return its model."""
    described = json_object(b"".join(out.metadata.values()))
    session, parent_agent = out.identity.partition("/")[0], string(described.get("parentAgentId"))
    out.delegated_from(f"{session}/{parent_agent}" if parent_agent else session)
    out.describe(name=string(described.get("description")))
    return string(mapping(described.get("persistedCliFlags")).get("model"))

"""Where Claude Code keeps its traces, and what lies beside them."""

import os
import re
from pathlib import Path

from platformdirs import user_config_path

from datasette_trace_index.adapters import UUID, home_folder

_SPILLED = "tool-results"
_METADATA = ".meta.json"


def roots() -> list[Path]:
    desktop_apps = [user_config_path("Claude", appauthor=False, roaming=True)]
    # Windows redirects what an app from an MSIX package writes there.
    if local := os.environ.get("LOCALAPPDATA"):
        desktop_apps += sorted(Path(local).glob("Packages/Claude_*/LocalCache/Roaming/Claude"))
    return [
        home_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects",
        *(app / "local-agent-mode-sessions" for app in desktop_apps),
    ]


def stem(path: str) -> str:
    return os.path.basename(_without_ending(path))


def _without_ending(path: str) -> str:
    return path.removesuffix(".zst").removesuffix(".jsonl")


def skip_reason(path: str) -> str | None:
    *folders, name = path.replace(os.sep, "/").split("/")
    if _SPILLED in folders[-2:] and _is_spilled(path):
        return "spilled tool output, archived with its Session"
    if name.startswith("agent-") and name.endswith(_METADATA):
        return "subagent metadata, read with its Session"
    if name == "journal.jsonl" and folders[-3:-1] == ["subagents", "workflows"]:
        return "a workflow's journal, not a trace"
    if name == "sessions-index.json":
        return "Claude Code's list of Sessions, not a trace"
    if name == "history.jsonl" and os.path.isdir(os.path.join(os.path.dirname(path), "projects")):
        return "prompt history, not a trace"
    return None


# These two are asked of every file at every build, so they avoid os.path where they can.
def metadata_files(path: str) -> list[str]:
    return [_without_ending(path) + _METADATA] if "agent-" in path and stem(path).startswith("agent-") else []


def attached_files(path: str) -> list[str]:
    spilled = f"{_without_ending(path)}{os.sep}{_SPILLED}"
    if not os.access(spilled, os.F_OK):
        return []
    return sorted(os.path.join(folder, name) for folder, _, names in os.walk(spilled) for name in names)


def _is_spilled(path: str) -> bool:
    """Only a Session's own folder spills: somebody's traces may sit in any folder of that name."""
    session = path.rpartition(os.sep + _SPILLED + os.sep)[0]
    return bool(re.fullmatch(UUID, os.path.basename(session))) or os.path.exists(session + ".jsonl")

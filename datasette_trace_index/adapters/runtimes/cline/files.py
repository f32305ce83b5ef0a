"""Where Cline and Roo Code keep their traces: `sessions/` today, and `tasks/` in the older extension."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from datasette_trace_index.adapters import (
    FolderStore,
    Json,
    Row,
    editor_user_folders,
    embedded,
    home_folder,
    mappings,
    node_of,
    shared_json,
    string,
    text_of,
)

MESSAGES = ".messages.json"
SHOWN, SENT = "ui_messages.json", "api_conversation_history.json"
EXTENSIONS = {"cline": "saoudrizwan.claude-dev", "roo": "rooveterinaryinc.roo-cline"}
_ROO_SUMMARY = "history_item.json"
_TASK_FILES = (_ROO_SUMMARY, "task_metadata.json", SHOWN, SENT)
_SUMMARY_MEMBERS = ("id", "cwdOnTaskInitialization", "modelId")


def home() -> Path:
    return home_folder("CLINE_DIR", ".cline")


def data_folder() -> Path:
    return home_folder("CLINE_DATA_DIR", str(home() / "data"))


def task_folders(runtime: str) -> list[Path]:
    return [user / "globalStorage" / EXTENSIONS[runtime] / "tasks" for user in editor_user_folders()]


def runtime_of(task: Path) -> str | None:
    """The extensions of this family name their files alike, so a task's folder has to tell."""
    extension = task.parent.parent
    if extension.name == EXTENSIONS["roo"]:
        return "roo"
    if extension.name != EXTENSIONS["cline"] and extension.parent.name == "globalStorage":
        return None
    return "roo" if (task / _ROO_SUMMARY).exists() else "cline"


def side_files(messages: Path) -> list[Path]:
    """The manifest and the latest compaction. A subagent has only the manifest of the Session at the top."""
    own = messages.name.removesuffix(MESSAGES)
    names = dict.fromkeys([f"{messages.parent.name}.json", f"{own}.json", f"{own}.compaction.json"])
    return [messages.with_name(name) for name in names]


def subagents_beside(messages: Path) -> list[tuple[int | None, str]]:
    """A hash of each one's task, and its id, oldest first. Nothing in a parent's own file names them."""
    found = []
    for path in set(messages.parent.glob(f"*{MESSAGES}")) - {messages}:
        if path.is_symlink() or path.name.startswith(path.parent.name):
            continue
        document = shared_json(str(path))
        for first in mappings(document.get("messages"))[:1]:
            if native_id := string(document.get("sessionId")):
                found.append((str(first.get("ts")), native_id, node_of(text_of(first.get("content")))))
    return [(task, native_id) for _, native_id, task in sorted(found, key=lambda each: each[:2])]


class Tasks(FolderStore):
    names = ("tasks",)
    runtime = "cline"

    def is_mine(self) -> bool:
        first = next(self._tasks(), None)
        return first is not None and runtime_of(first) == self.runtime

    def sessions(self) -> dict[str, object]:
        return {
            task.name: (self.stamp(task / name for name in _TASK_FILES), self._summary(task.name))
            for task in self._tasks()
        }

    def rows(self, native_id: str) -> Iterator[Row]:
        files = list(self.files(self.path / native_id / name for name in _TASK_FILES))
        if files:
            names = [Path(file.locator).name for file in files]
            yield Row.of(native_id, self._summary(native_id) | {"files": names})
            yield from files

    def _tasks(self) -> Iterator[Path]:
        return (task for task in self.path.iterdir() if (task / SHOWN).exists() or (task / SENT).exists())

    def _summary(self, native_id: str) -> Json:
        path = self.path.parent / "state" / "taskHistory.json"
        return _summaries(path, self.stamp([path])[0]).get(native_id, {})


class RooTasks(Tasks):
    runtime = "roo"


@lru_cache(maxsize=2)
def _summaries(path: Path, stamp: str) -> dict[str, Json]:
    """From the list of all tasks, by id."""
    listed = embedded(path.read_text("utf-8-sig", "replace")) if path.is_file() else None
    return {
        str(task.get("id")): {name: task.get(name) for name in _SUMMARY_MEMBERS} for task in mappings(listed)
    }

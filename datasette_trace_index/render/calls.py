"""A tool call: the one line that tells it, and what it was given."""

import json
import re
from typing import Any, NamedTuple

import msgspec
from markupsafe import Markup

from ..adapters.registry import adapter_for
from ..model.edits import Edit
from ..model.semantic import ShellCall, ToolCall
from .code import highlight
from .diffs import counts, diffs
from .formats import one_line, relative_path
from .html import NOTHING, join, tag
from .prose import prose
from .terminal import visible
from .view import View

_LINE_CHARACTERS = 200
# The arguments that say most about a call in any Runtime, best first. An adapter names its own.
_TELLING = ("pattern", "query", "url", "subject", "question", "title", "description", "summary")
_TODO_WORDS = ("content", "step", "description", "title", "text")
_TODO_MARKS = {"completed": "✓", "in_progress": "▸", "cancelled": "✕", "pending": "○"}
_CHANGE_OF_FOLDER = re.compile(r"""(?:cd|Set-Location) +(?:"([^"]+)"|'([^']+)'|(\S+?)) *(?:&&|;|\n)\s*""")
_MAX_DEPTH = 4


class Todo(NamedTuple):
    status: str
    words: str


class Call:
    def __init__(self, value: ToolCall, view: View, edits: list[Edit] | None = None) -> None:
        self.value, self.view, self.edits = value, view, edits or []
        self.adapter = adapter_for(view.session[0] if view.session else "")
        self.arguments: dict[str, Any] = value.arguments if type(value.arguments) is dict else {}
        self.todos = _todos(self.arguments)
        self.fragments = value.shell_fragments if isinstance(value, ShellCall) else []

    @property
    def name(self) -> str:
        """`mcp__server__tool` is `tool`, and every Runtime's shell has a short name."""
        if self.fragments:
            return "PowerShell" if self.fragments[0].language == "powershell" else "Shell"
        return one_line((self.value.tool_name or "").rpartition("__")[2], 40) or "Tool"

    @property
    def plan(self) -> str | None:
        """Arguments that are a document in Markdown."""
        return next(
            (text for name in ("plan", "todos") if type(text := self.arguments.get(name)) is str), None
        )

    @property
    def shows_only_edits(self) -> bool:
        """Whether diffs tell all that its arguments would."""
        return not self.fragments and any(edit.hunks is not None for edit in self.edits)

    def subject(self) -> str:
        return one_line(self._subject(), _LINE_CHARACTERS)

    def _subject(self) -> str:
        if files := self.value.files:
            return ", ".join(dict.fromkeys(relative_path(file.path, self.view.root) for file in files))
        if self.fragments:
            return self._shortened(self.fragments[0].text.value)
        if self.todos:
            done = sum(todo.status == "completed" for todo in self.todos)
            current = next((f" · {todo.words}" for todo in self.todos if todo.status == "in_progress"), "")
            return f"{done} of {len(self.todos)} done{current}"
        if self.plan:
            return self.plan.lstrip("# ").partition("\n")[0]
        return self._telling(self.value.arguments)

    def length(self) -> int:
        """About how many characters its body shows."""
        if self.fragments:
            return sum(len(fragment.text.value) for fragment in self.fragments)
        hunks = sum(len(edit.hunks or "") for edit in self.edits)
        return hunks or len(msgspec.json.encode(self.value.arguments))

    def counts(self) -> Markup:
        return counts(self.edits) if self.edits else NOTHING

    def body(self) -> tuple[Markup, bool]:
        """And whether the view's limit left anything out."""
        if self.shows_only_edits:
            return diffs(self.edits, self.view)
        if self.fragments:
            scripts, is_clipped = self._scripts()
            changes, more = diffs(self.edits, self.view)
            return changes + scripts, is_clipped or more
        if self.plan:
            shown = self.view.clip(self.plan)
            return tag("div", "panel", prose(shown)), shown != self.plan
        arguments = self.value.arguments
        if not arguments:
            return NOTHING, False
        text = arguments if type(arguments) is str else json.dumps(arguments, ensure_ascii=False)
        shown = self.view.clip(text)
        if type(arguments) is str or shown != text:
            language = self.adapter.code_tools.get(self.name, "") if type(arguments) is str else "json"
            return tag("div", "panel", tag("pre", None, highlight(shown, language))), shown != text
        server = self.value.tool_name if "__" in (self.value.tool_name or "") else None
        caption = self.arguments.get("explanation") if self.todos else server
        content = tag("ul", "todos", *map(_todo_line, self.todos)) if self.todos else _nested(arguments, 0)
        return tag("div", "panel", tag("div", "caption", str(caption)) if caption else None, content), False

    def _scripts(self) -> tuple[Markup, bool]:
        folder = self.value.working_directory
        said = [
            self.arguments.get("description"),
            folder and folder != self.view.root and f"in {relative_path(folder, self.view.root)}",
        ]
        caption = [tag("span", None, one_line(words, 300)) for words in said if words and type(words) is str]
        texts = [(self.view.clip(fragment.text.value), fragment) for fragment in self.fragments]
        scripts = (tag("pre", None, highlight(text, fragment.language)) for text, fragment in texts)
        panel = tag("div", "panel", tag("div", "caption", *caption) if caption else None, *scripts)
        return panel, any(text != fragment.text.value for text, fragment in texts)

    def _shortened(self, command: str) -> str:
        """Without the project's own folder, which would crowd out the rest."""
        root = (self.view.root or "").rstrip("/\\")
        if len(root) < 4:
            return command
        # On Windows, D:\app is also D:/app and, in Git Bash, /d/app.
        slashed = root.replace("\\", "/")
        spellings = {root, slashed, f"/{root[0].lower()}{slashed[2:]}" if root[1] == ":" else root}
        if (found := _CHANGE_OF_FOLDER.match(command, 0, 1000)) and spellings & set(found.groups()):
            command = command[found.end() :]
        folder = "|".join(map(re.escape, sorted(spellings)))
        return re.sub(rf"(?<![\w./\\])(?:{folder})[/\\](?=[\w.])", "", command[: _LINE_CHARACTERS * 8])

    def _telling(self, arguments: Any, depth: int = 0) -> str:
        if type(arguments) is list and arguments and depth < _MAX_DEPTH:
            return self._telling(arguments[0], depth + 1)
        if type(arguments) is not dict or depth >= _MAX_DEPTH:
            return arguments if type(arguments) is str else ""
        names = (*_TELLING, *self.adapter.telling_arguments, "path", "text")
        for name in names:
            if type(text := arguments.get(name)) is str and text.strip():
                words, where = relative_path(text, self.view.root), arguments.get("path")
                if name == "pattern" and type(where) is str and where != self.view.root:
                    words += f"  in {relative_path(where, self.view.root)}"
                return words
        simple = [
            f"{key}: {value}" for key, value in arguments.items() if type(value) in (str, int) and value != ""
        ]
        return ", ".join(simple[:4]) or self._telling(list(arguments.values()), depth + 1)


def _todos(arguments: dict[str, Any]) -> list[Todo]:
    listed = arguments.get("todos") or arguments.get("plan")
    if type(listed) is not list or not all(type(todo) is dict for todo in listed):
        return []
    todos = []
    for todo in listed:
        words = next((todo[name] for name in _TODO_WORDS if type(todo.get(name)) is str), None)
        if words is None:
            return []
        todos.append(Todo(str(todo.get("status", "pending")), words))
    return todos


def _todo_line(todo: Todo) -> Markup:
    label = todo.status.replace("_", " ") or "pending"
    state = tag("span", "state", _TODO_MARKS.get(todo.status, "○"), role="img", aria_label=label)
    kind = todo.status if todo.status in _TODO_MARKS else None
    return tag("li", kind, state, tag("span", None, visible(todo.words)))


def _nested(value: Any, depth: int) -> Markup:
    """JSON as names and values, so that text reads as text and not as an escaped string."""
    if type(value) is list and depth < _MAX_DEPTH and any(type(member) is dict for member in value):
        value = {str(number): member for number, member in enumerate(value, 1)}
    if type(value) is dict and value and depth < _MAX_DEPTH:
        pairs = (
            tag("dt", None, visible(name)) + tag("dd", None, _nested(member, depth + 1))
            for name, member in value.items()
        )
        return tag("dl", "arguments", join(pairs))
    return tag("pre", None, visible(value if type(value) is str else json.dumps(value, ensure_ascii=False)))

"""What an owner can ask of a snapshot or an export. The members are the commands' options."""

import os
from pathlib import Path
from typing import Any, TypedDict, cast

from ..errors import TraceIndexError
from ..index.storage.origins import origin_name
from ..sources.decoding import without_surrogates

FILTERS = ("runtime", "project", "tag", "starred", "since", "until")
_SELECTING = ("all", "sessions", *FILTERS)


class BadOptions(TraceIndexError):
    """They select nothing, or do not go together."""


class ExportOptions(TypedDict, total=False):
    all: bool
    sessions: list[str]
    runtime: str
    project: str
    tag: str
    starred: bool
    since: str
    until: str
    tz: str
    redact: list[str]  # files
    keep: list[str]
    keep_paths: bool
    no_tool_output: bool
    no_reasoning: bool
    no_context: bool
    numbers_only: bool
    with_marks: bool
    origin: str


class SnapshotOptions(ExportOptions, total=False):
    with_evidence: bool
    static: bool
    title: str
    description: str
    licence: str
    queries: list[str]  # files or folders


def selects(options: SnapshotOptions) -> bool:
    return any(options.get(name) for name in _SELECTING)


def selecting(options: SnapshotOptions) -> list[object]:
    return [options.get(name) for name in (*_SELECTING, "origin")]


def given(options: SnapshotOptions) -> SnapshotOptions:
    """Without those that are not set, and meaning the same from any folder."""
    if unknown := options.keys() - SnapshotOptions.__optional_keys__:
        raise TypeError(f"A snapshot has no option {min(unknown)!r}")
    plain: dict[str, Any] = {name: value for name, value in options.items() if value}
    for name in plain.keys() & {"sessions", "keep", "redact", "queries"}:
        values = [plain[name]] if isinstance(plain[name], (str, os.PathLike)) else plain[name]
        plain[name] = list(map(_whole_path if name in ("redact", "queries") else without_surrogates, values))
    for name in plain.keys() & {"title", "description", "licence"}:
        plain[name] = without_surrogates(plain[name])
    if "origin" in plain:
        plain["origin"] = origin_name(plain["origin"])
    if project := os.fspath(plain.get("project", "")):
        is_path = project.startswith((".", "~")) or (Path(project).name != project and Path(project).is_dir())
        plain["project"] = _whole_path(project) if is_path else project
    return cast(SnapshotOptions, plain)


def updated(earlier: SnapshotOptions, options: SnapshotOptions) -> SnapshotOptions:
    """A new selection replaces the earlier one. Nothing that was left out or redacted comes back."""
    kept = {name: value for name, value in earlier.items() if not (name in _SELECTING and selects(options))}
    files = [*earlier.get("redact", ()), *options.get("redact", ())]
    return cast(SnapshotOptions, {**kept, **options, "redact": list(dict.fromkeys(files))})


def _whole_path(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))

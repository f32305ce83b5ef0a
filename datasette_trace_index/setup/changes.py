"""The kinds of change that `setup` makes. Each says what it will do, does it, and can take it back."""

import codecs
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any

from msgspec import Struct, json

from ..errors import TraceIndexError
from ..files import replace_file
from .settings_files import format_of


class _OnFile(Struct, tag=True, kw_only=True):
    path: str
    # What was not there before, innermost first, and so goes again once it is empty.
    new_folders: list[str] = []

    def _write(self, content: bytes) -> None:
        self.new_folders += [str(folder) for folder in Path(self.path).parents if not folder.exists()]
        replace_file(Path(self.path), content)

    def _delete(self) -> None:
        Path(self.path).unlink(missing_ok=True)
        for folder in self.new_folders:
            with suppress(OSError):
                Path(folder).rmdir()


class NewFile(_OnFile):
    text: str
    encoding: str = "utf-8"
    summary: str | None = None  # shown in place of a long text

    def describe(self) -> str:
        return f"Write {self.path}:\n{indent(self.summary or self.text.rstrip(), '    ')}"

    def apply(self) -> None:
        self._write(self.text.encode(self.encoding, "surrogateescape"))

    def undo(self) -> None:
        self._delete()


class SettingsEntry(_OnFile):
    """`section.name = value`, in a file that belongs to an agent."""

    section: str
    name: str
    value: dict[str, Any]
    is_new_section: bool = False
    blank_file: str | None = None  # what the file held, if that was nothing but space
    is_new_file: bool = False

    def describe(self) -> str:
        return f"Add to {self.section} in {self.path}:\n    {self.name}: {json.encode(self.value).decode()}"

    def entries(self) -> dict[str, Any] | None:
        """Those in the section now. Raises TraceIndexError for a file that cannot be edited safely."""
        try:
            settings = format_of(self.path).load(self._read()[1])
            entries = settings.get(self.section, ...)
            return None if entries is ... else dict(entries.items())
        except (ValueError, AttributeError, OSError) as error:
            raise TraceIndexError(f"Cannot read the settings in {self.path} ({error}).") from error

    def apply(self) -> None:
        self.is_new_file, self.is_new_section = not Path(self.path).exists(), self.entries() is None
        (mark, text), settings = self._read(), format_of(self.path)
        self.blank_file = None if text.strip() else text
        try:
            if self.is_new_section:
                text = settings.add(text, [self.section], {self.name: self.value})
            else:
                text = settings.add(text, [self.section, self.name], self.value)
        except ValueError as error:
            raise TraceIndexError(f"Cannot add to {self.path} ({error}). {self.describe()}") from error
        self._write(mark + text.encode())

    def undo(self) -> None:
        entries, (mark, text), settings = self.entries() or {}, self._read(), format_of(self.path)
        if self.name not in entries:
            return
        is_all_ours = self.is_new_section and len(entries) == 1
        text = settings.remove(text, [self.section] if is_all_ours else [self.section, self.name])
        if self.blank_file is None or settings.load(text):
            self._write(mark + text.encode())
        elif self.is_new_file:
            self._delete()
        else:
            self._write(mark + self.blank_file.encode())

    def _read(self) -> tuple[bytes, str]:
        """Its byte order mark, if it has one, and its text."""
        content = Path(self.path).read_bytes() if Path(self.path).exists() else b""
        mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        return mark, content.decode("utf-8-sig")


class Run(Struct, tag=True):
    """A command that tells the system's scheduler of a job, and the one that withdraws it."""

    command: list[str]
    reverse: list[str]

    def describe(self) -> str:
        return f"Run {shlex.join(self.command)}"

    def apply(self) -> None:
        _run(self.command)

    def undo(self) -> None:
        # It fails if the user has withdrawn the job already.
        with suppress(TraceIndexError):
            _run(self.reverse)


class CronLine(Struct, tag=True):
    line: str
    is_new_table: bool = False

    def describe(self) -> str:
        return f"Add to your crontab:\n    {self.line}"

    def apply(self) -> None:
        table = _crontab()
        self.is_new_table = table is None
        _run(["crontab", "-"], (table or "") + f"{self.line}\n")

    def undo(self) -> None:
        table = _crontab() or ""
        left = table.replace(f"{self.line}\n", "")
        if left != table:
            _run(["crontab", "-r"] if self.is_new_table and not left else ["crontab", "-"], left)


Change = NewFile | SettingsEntry | Run | CronLine


def _crontab() -> str | None:
    """None if the user has none. Any other failure is raised, or writing a new table would lose the old."""
    try:
        return _run(["crontab", "-l"])
    except TraceIndexError as error:
        if "no crontab" in str(error).lower() or "no such file" in str(error).lower():
            return None
        raise


def _run(command: list[str], given: str = "") -> str:
    try:
        done = subprocess.run(command, input=given, capture_output=True, text=True, errors="surrogateescape")
    except OSError as error:
        raise TraceIndexError(f"Cannot run {command[0]}: {error.strerror}.") from error
    if done.returncode:
        raise TraceIndexError(f"`{shlex.join(command)}` failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout

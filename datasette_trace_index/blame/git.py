"""Reading a repository with git's own program, in ways that its configuration cannot turn into running anything.

Only commands that read objects are used. Git is never asked about the working tree, which would run filters.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import NotFound, TraceIndexError
from ..model.repositories import repository_key
from ..sources.checkouts import top_of

_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "log.showSignature=false",
    "core.quotePath=false",
)
# A partial clone would fetch what it lacks. Older versions know only the second, which allows no transport.
_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_LITERAL_PATHSPECS": "1"}
# A hook that runs us is given these, and they would override the folder that we name.
_NAMES_A_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_RAW_DIFF = (
    "--raw",
    "-z",
    "--no-abbrev",
    "-M",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--no-relative",
)
_RAW_ENTRY = re.compile(
    r":(?P<modes>\d+ \d+) (?P<old>\w+) (?P<new>\w+) (?:R\d*\0(?P<old_path>[^\0]*)|\w+)\0(?P<path>[^\0]*)\0"
)
_SUBMODULE = "160000"
_SECONDS = 60
_COMMITS_COMPARED = 200


class Commit(NamedTuple):
    hash: str
    parents: list[str]
    authored_at: int  # epoch milliseconds; a rebase keeps it
    committed_at: int
    subject: str


class Changed(NamedTuple):
    """A file that differs between two trees. The blob of a side that lacks it is all zeros."""

    path: str
    old_path: str
    old_blob: str
    new_blob: str


class Version(NamedTuple):
    committed_at: int
    file: Changed


class Repository:
    def __init__(self, folder: Path) -> None:
        """`folder` is the top of a checkout, or a bare repository."""
        self.folder = folder

    @classmethod
    def holding(cls, folder: Path) -> "Repository":
        folder = folder.expanduser().resolve()
        is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
        if not folder.is_dir() or (top := folder if is_bare else top_of(folder)) is None:
            raise NotFound(f"{folder} is not in a git repository.")
        return cls(top)

    @cached_property
    def keys(self) -> set[str]:
        """`host/owner/name` of each remote."""
        lines = self._text("config", "--get-regexp", r"^remote\..*\.url$", may_fail=True).splitlines()
        return {key for line in lines if (key := repository_key(line.partition(" ")[2]))}

    def commits(self, revisions: str) -> tuple[list[Commit], Commit | None]:
        """One commit, a merge with all that it brought in, or a range; newest first. Also the one before them."""
        start, dots, end = revisions.replace("...", "..").partition("..")
        if dots:
            start, end = self._hash(start or "HEAD"), self._hash(end or "HEAD")
            base = self._text("merge-base", start, end, may_fail=True).strip()
            before = self._listed("-1", base)[0] if base else None
            return self._listed("--topo-order", end, f"^{start}"), before
        commit, *parent = self._listed("-2", "--first-parent", self._hash(revisions))
        commits = self._listed(commit.hash, f"^{parent[0].hash}") if commit.parents[1:] else [commit]
        return commits, parent[0] if parent else None

    def changed(self, base: str | None, commit: str) -> list[Changed]:
        base = base or self._text("hash-object", "-t", "tree", "--no-filters", "--stdin").strip()
        return _files(self._text("diff-tree", "-r", *_RAW_DIFF, base, commit))

    def versions(self, path: str, since: int) -> list[Version]:
        """The file after each commit since then that changed it, newest first, under the names that it had."""
        options = "--follow", f"--max-age={since // 1000}", "--format=%x01%ct", *_RAW_DIFF
        log = self._text("log", *options, "HEAD", "--", path, may_fail=True)
        entries = (entry.partition("\0") for entry in re.split(r"(?:^|\0)\x01", log + "\0")[1:])
        return [Version(int(time) * 1000, file) for time, _, rest in entries for file in _files(rest + "\0")]

    def blobs(self, hashes: Iterable[str]) -> dict[str, bytes]:
        """One that the repository lacks is left out."""
        wanted = "".join(f"{each}\n" for each in set(hashes) if each.strip("0"))
        output = self._run("cat-file", "--batch", stdin=wanted) if wanted else b""
        found, at = {}, 0
        while at < len(output):
            start = output.index(b"\n", at) + 1
            name, *_, size = output[at:start].decode().split()
            at = start
            if size.isdecimal():
                found[name], at = output[start : start + int(size)], start + int(size) + 1
        return found

    def last_blob(self, path: str) -> str:
        """The file as last committed; "" if git does not track it."""
        fields = self._text("ls-tree", "HEAD", "--", path, may_fail=True).split()
        return fields[2] if fields else ""

    def shares_history_with(self, other: "Repository") -> bool:
        theirs = other._text("rev-list", f"-{_COMMITS_COMPARED}", "HEAD", "--", may_fail=True)
        return b" commit " in self._run("cat-file", "--batch-check", stdin=theirs, may_fail=True)

    def _hash(self, revision: str) -> str:
        arguments = "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        found = "" if "\0" in revision else self._text("rev-parse", *arguments, may_fail=True).strip()
        if not found.isalnum():
            self._run("rev-parse", "--git-dir")  # it says why, if this is no repository that git will read
            raise NotFound(f"{self.folder} has no commit {revision!r}.")
        return found

    def _listed(self, *revisions: str) -> list[Commit]:
        listed = self._text("rev-list", "--format=%x00%H%x00%P%x00%at%x00%ct%x00%s", *revisions, "--")
        rows = (line.split("\0")[1:6] for line in listed.split("\n") if line.startswith("\0"))
        return [
            Commit(name, parents.split(), int(authored or 0) * 1000, int(committed or 0) * 1000, subject)
            for name, parents, authored, committed, subject in rows
        ]

    def _text(self, *arguments: str, may_fail: bool = False) -> str:
        return self._run(*arguments, may_fail=may_fail).decode(errors="replace")

    def _run(self, *arguments: str, stdin: str = "", may_fail: bool = False) -> bytes:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        command = [_program(), "--no-pager", *settings, "-C", str(self.folder), *arguments]
        inherited = {name: value for name, value in os.environ.items() if name not in _NAMES_A_REPOSITORY}
        try:
            done = subprocess.run(
                command,
                input=stdin.encode(),
                capture_output=True,
                env=inherited | _ENVIRONMENT,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise TraceIndexError(f"Git took over {_SECONDS} s to read {self.folder}.") from None
        if done.returncode and not may_fail:
            raise TraceIndexError(
                f"Git cannot read {self.folder}: {done.stderr.decode(errors='replace').strip()}"
            )
        return done.stdout


def _files(raw_diff: str) -> list[Changed]:
    entries = (entry for entry in _RAW_ENTRY.finditer(raw_diff) if _SUBMODULE not in entry["modes"])
    return [
        Changed(each["path"], each["old_path"] or each["path"], each["old"], each["new"]) for each in entries
    ]


@cache
def _program() -> str:
    """Windows would look in the current folder first, where a repository could have its own git.exe."""
    folders, name = filter(os.path.isabs, os.get_exec_path()), "git.exe" if os.name == "nt" else "git"
    for program in filter(None, (shutil.which(os.path.join(folder, name)) for folder in folders)):
        return program
    raise TraceIndexError("Blame needs git, which is not on the PATH.")

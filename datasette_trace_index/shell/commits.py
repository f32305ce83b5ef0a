"""The commits and pull requests that a shell call made, from its script and what it printed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model.shell import ShellFragment, Statement
from .programs import programs_run

PULL_REQUEST = re.compile(r"https?://[^\s/]+/\S+/(?:pull|merge_requests)/\d+")
# Every command that makes a commit or a pull request has one of these.
COMMITTING_WORDS = (" commit", " cherry-pick", " revert", " rebase", " merge", "r create")

_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s"'])+"""
_GIT = rf"git(?:\.exe)?(?: +-[Cc] +{_WORD}| +--[\w-]+(?:={_WORD})?)* +"
_MAKES = rf"(?:{_GIT}(?P<git>commit|cherry-pick|revert|rebase|merge)|gh(?:\.exe)? +pr +create|glab +mr +create)(?![\w-])"
_GIT_OR_FORGE = frozenset(("git", "gh", "glab"))
_ONLY_MENTION = frozenset(("echo", "printf", "man", "tldr", "which", "type", "grep", "rg"))
_IN_A_SCRIPT = re.compile(rf"(?:^|[;&|{{(]) *{_MAKES}", re.M)
_MENTIONED = re.compile(_MAKES)
_ONLY_ASKS = re.compile(r"\s(?:--dry-run|--help|-h)(?!\S)")
# The first line of a message: in a here-document or PowerShell's here-string, in quotes, or bare.
_FIRST_LINE = (
    r"""(?:(?:(?:"\$\(cat\s*|-\s+)<<.*\n+|@["']\r?\n)(.+)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+)|([^\s"'-]\S*))"""
)
_HERE_DOCUMENT, _SINGLE_QUOTED = 1, 3  # groups of that pattern
_SUBSTITUTES = re.compile(r"(?<!\\)\$[\w({]")
_MESSAGE = re.compile(rf"\s(?:-[a-z]*m|--message|-[a-z]*F(?= *- ))[ =]*{_FIRST_LINE}")
_TITLE = re.compile(rf"\s(?:-t|--title)[ =]+{_FIRST_LINE}")
# A Runtime can put a label before the first line of an output.
_ANNOUNCED = re.compile(
    r"^(?:\w+: )?\[(?:\S+|detached HEAD)(?: \([^)\n]*\))? ([0-9a-f]{7,64})\] (.*?)\r?$", re.M
)
# By a `git log --oneline` in the same call.
_LOGGED = re.compile(r"^([0-9a-f]{7,64}) (?:\(HEAD[^)\n]*\) )?(.*?)\r?$", re.M)
_REFUSED = re.compile(
    r"^(?:fatal: |error: |Aborting commit|husky - .* (?:failed|exited)|.*\.{5}Failed$)", re.M
)
_NOTHING_STAGED = re.compile(r"^(?:nothing (?:added )?to commit|no changes added to commit)", re.M)
_LONG_STATUS = re.compile(rf"{_GIT}status(?! +(?:-s|--short|--porcelain))")


class Commit(NamedTuple):
    """A commit, or else a pull request."""

    hash: str | None = None
    subject: str | None = None
    pull_request: str | None = None


def commits_made(fragments: Sequence[ShellFragment], output: str, failed: bool) -> list[Commit]:
    """Git's own word counts even if the call failed later. Without it, a commit counts if nothing speaks against it."""
    commands = list(_commands(fragments))
    made = []
    if any(verb for verb, _ in commands):
        made = [Commit(*found) for found in dict.fromkeys(_ANNOUNCED.findall(output))]
    asked = [_first_line(_MESSAGE, text) for verb, text in commands if verb == "commit"]
    if not made:
        is_refused = failed or _is_refused(fragments, output)
        logged = {subject: start for start, subject in reversed(_LOGGED.findall(output))}
        made = [
            Commit(logged.get(subject), subject) for subject in asked if subject in logged or not is_refused
        ]
    titles = [_first_line(_TITLE, text) for verb, text in commands if verb is None]
    if titles and "already exists" not in output:
        addresses = dict.fromkeys(filter(PULL_REQUEST.fullmatch, map(str.strip, output.split("\n"))))
        made += [Commit(None, title, address) for title, address in zip(titles, addresses, strict=False)]
    return made


def _commands(fragments: Sequence[ShellFragment]) -> Iterator[tuple[str | None, str]]:
    """Git's subcommand (None for a pull request), and the text that follows it."""
    for fragment in fragments:
        script = fragment.text.value
        source = script.encode()
        statements = (each for each in fragment.statements if _runs_git(each))
        texts = (source[each.range.start : each.range.end].decode(errors="ignore") for each in statements)
        matches = map(_MENTIONED.search, texts) if fragment.statements else _IN_A_SCRIPT.finditer(script)
        for found in filter(None, matches):
            rest = found.string[found.end() :]
            if not _ONLY_ASKS.search(re.split("[\"'\n;]", rest, maxsplit=1)[0]):
                yield found["git"], rest


def _runs_git(statement: Statement) -> bool:
    """Also through a wrapper that is not known here, as in `rtk git commit`."""
    runs = (run for invocation in statement.invocations for run in programs_run(invocation))
    return any(
        not _GIT_OR_FORGE.isdisjoint([run.program, *run.argv[:1]]) and run.program not in _ONLY_MENTION
        for run in runs
    )


def _first_line(option: re.Pattern[str], arguments: str) -> str | None:
    found = option.search(arguments)
    if found is None or found.lastindex is None:
        return None
    line = found[found.lastindex].strip()
    if found.lastindex in (_HERE_DOCUMENT, _SINGLE_QUOTED):
        return line
    return None if _SUBSTITUTES.search(line) else re.sub(r'\\(["`$\\])', r"\1", line)


def _is_refused(fragments: Sequence[ShellFragment], output: str) -> bool:
    """A pipe or a later command hides the exit code. `git status` says "nothing to commit" after a commit too."""
    shows_status = any(_LONG_STATUS.search(fragment.text.value) for fragment in fragments)
    return bool(_REFUSED.search(output) or (not shows_status and _NOTHING_STAGED.search(output)))

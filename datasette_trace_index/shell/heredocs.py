"""The files that a script writes from here-documents, as `cat > file <<EOF` does."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from ..model.edits import Edit, edit_of, marked
from ..model.shell import Redirect, ShellFragment, Statement
from .programs import programs_run

_EXPANDS = re.compile(r"[$`*?]")
_ESCAPE = re.compile(r"\\(?:\n|([$`\\]))")
_LEADING_TABS = re.compile(r"^\t+", re.M)
_QUOTED_DELIMITER = re.compile(rb"""\d*<<-?\s*\w*['"\\]""")
# Up to the newline after which a body starts: the first that is neither quoted nor escaped.
_REST_OF_LINE = re.compile(rb"""(?:[^\n'"\\]++|\\.|'[^']*+'|"(?:[^"\\]++|\\.)*+")*+\n""", re.S)


def heredoc_edits(fragments: Sequence[ShellFragment]) -> list[Edit]:
    """A path starts from the call's own folder."""
    return [edit for fragment in fragments if "<<" in fragment.text.value for edit in _written(fragment)]


def _written(fragment: ShellFragment) -> Iterator[Edit]:
    source = fragment.text.value.encode()
    # By the compound statement whose `cd` led there. None where only running the script would tell.
    folders: dict[int | None, str | None] = {None: ""}
    for position, statement in enumerate(fragment.statements):
        folder = folders[position] = folders.get(statement.parent_position)
        for invocation in statement.invocations:
            if invocation.program in ("cd", "pushd", "popd"):
                folders[statement.parent_position] = _joined(folder, (invocation.argv or ["$HOME"])[-1])
        for heredoc in statement.redirects:
            for target, appends in (
                _targets(fragment.statements, position) if heredoc.operator in ("<<", "<<-") else ()
            ):
                path = _joined(folder, target)
                if path and not path.startswith("/dev/") and (body := _body(source, heredoc)) is not None:
                    yield edit_of(path, "edit" if appends else "write", marked("+", body))


def _joined(folder: str | None, path: str) -> str | None:
    if _EXPANDS.search(path) or path == "-":
        return None
    if path.startswith(("/", "~")) or path[1:2] == ":":
        return path
    return None if folder is None else posixpath.join(folder, path)


def _targets(statements: list[Statement], position: int) -> list[tuple[str, bool]]:
    """The files to which a statement copies its input unchanged, and whether it appends to each."""
    statement = statements[position]
    if not statement.invocations:
        return []
    *_, run = programs_run(statement.invocations[0])
    program, arguments = run.program, run.argv
    if program == "tee":
        appends = not {"-a", "--append"}.isdisjoint(arguments)
        return [(word, appends) for word in arguments if not word.startswith("-")]
    if program != "cat" or arguments not in ([], ["-"]):
        return []
    for redirect in reversed(statement.redirects):
        if redirect.operator in (">", ">|", ">>") and redirect.source_fd in (None, 1):
            return [(redirect.target, redirect.operator == ">>")]
    following = statements[position + 1 : position + 2]
    if any(each.pipeline and each.pipeline.position for each in following):
        return _targets(statements, position + 1)
    return []


def _body(source: bytes, heredoc: Redirect) -> str | None:
    """What the shell would substitute stays as written."""
    opening = _REST_OF_LINE.match(source, heredoc.range.start)
    if opening is None:
        return None
    rest = f"\n{source[opening.end() :].decode()}\n"
    if heredoc.operator == "<<-":
        rest = _LEADING_TABS.sub("", rest)
    if (end := rest.find(f"\n{heredoc.target}\n")) < 0:
        return None
    body = rest[1 : end + 1]
    return body if _QUOTED_DELIMITER.match(source, heredoc.range.start) else _ESCAPE.sub(r"\1", body)

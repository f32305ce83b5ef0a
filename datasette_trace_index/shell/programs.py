"""What is known of common programs: which run another, and for which exit code 1 is an answer."""

import re
from collections.abc import Iterator, Sequence

from ..model.shell import Invocation, ShellFragment, Statement

_UV_OPTIONS = (
    "-p -w --python --with --with-editable --with-requirements --from --project --directory --package"
    " --extra --group --only-group --no-group --env-file --index --index-url --extra-index-url"
)
# The words that open each wrapper, and those of its options that take the next word as their value.
_WRAPPERS = {
    tuple(name.split()): frozenset(options.split())
    for names, options in {
        "sudo, doas": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
        "env": "-u -C -P --unset --chdir",
        "timeout, gtimeout": "-s -k --signal --kill-after",
        "time": "-f -o --format --output",
        "nice, watch": "-n --adjustment --interval",
        "stdbuf": "-i -o -e",
        "exec": "-a",
        "xargs": "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs",
        "nohup, setsid, command, bundle exec, pipenv run, hatch run": "",
        "npx, bunx, pnpx, npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x": (
            "-p -w --package --workspace --prefix"
        ),
        "uvx, uv run, uv tool run": _UV_OPTIONS,
        "pipx run, poetry run, pdm run": "-C -p --spec --python --directory",
        "conda run, mamba run, micromamba run": "-n -p --name --prefix --cwd",
        "python -m, python3 -m": "",
    }.items()
    for name in names.split(", ")
}
WRAPPING_PROGRAMS = frozenset(words[0] for words in _WRAPPERS)
# With these a wrapper only says something about a program, or takes a script in place of one.
_RUNS_NO_PROGRAM = {"command": {"-v", "-V"}, "sudo": {"-l", "-e"}, "env": {"-S"}, "npx": {"-c"}}
# An option, a variable's assignment or `timeout`'s duration.
_BEFORE_THE_PROGRAM = re.compile(r"-.*|\w+=(?!=).*|[\d.]+[smhd]?", re.DOTALL)
_PROGRAM = re.compile(r"(?:[^\s$`]*/)?(\w[\w.+-]*)(?:[@=][^\s/]*)?")
_MOST_WRAPPERS = 8

SHELLS = frozenset(("bash", "sh", "zsh", "dash", "ksh"))
# Exit code 1 is "no match", "they differ" or "false"; trouble is 2 or more.
_ANSWER_WITH_1 = frozenset(
    ("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "pgrep", "diff", "cmp", "test", "[", "which")
)
_ANSWER_WITH_1_WHEN = {"git": {"grep", "diff", "check-ignore"}, "command": {"-v", "-V"}}
_SELDOM_FAIL = frozenset(("cd", "pwd", "echo", "printf", "export", "true"))


def programs_run(invocation: Invocation) -> Iterator[Invocation]:
    """The invocation, and then each that it wraps: `sudo env CI=1 pytest` runs three programs."""
    for _ in range(_MOST_WRAPPERS):
        yield invocation
        if (wrapped := _wrapped(invocation)) is None:
            return
        invocation = wrapped


def _wrapped(wrapper: Invocation) -> Invocation | None:
    if wrapper.program not in WRAPPING_PROGRAMS:
        return None
    words = [wrapper.program, *wrapper.argv]
    opening = next((each for size in (1, 2, 3) if (each := tuple(words[:size])) in _WRAPPERS), None)
    if opening is None:
        return None
    remaining = iter(words[len(opening) :])
    for word in remaining:
        if word in _RUNS_NO_PROGRAM.get(wrapper.program, ()):
            break
        if word in _WRAPPERS[opening]:
            next(remaining, None)
        elif not _BEFORE_THE_PROGRAM.fullmatch(word):
            named = _PROGRAM.fullmatch(word)
            return Invocation(named[1], list(remaining)) if named else None
    return None


def exit_1_is_an_answer(fragments: Sequence[ShellFragment]) -> bool:
    """Whether only a program such as grep can have ended this call with 1. After `make && grep`, make can have."""
    if not fragments or fragments[0].completeness != "complete":
        return False
    answers = False
    for statement in _deciding(fragments[0]):
        run = _innermost(statement, fragments[0])
        if (
            run.program in _ANSWER_WITH_1
            or _subcommand(run) in _ANSWER_WITH_1_WHEN.get(run.program, ())
            or (run.program in SHELLS and len(fragments) == 2 and exit_1_is_an_answer(fragments[1:]))
        ):
            answers = True
        elif run.program not in _SELDOM_FAIL:
            return False
    return answers


def _deciding(fragment: ShellFragment) -> Iterator[Statement]:
    """The statements whose exit code can be the script's: the end of each pipeline in its last `&&` list."""
    ends_a_pipeline = True
    for statement in reversed(fragment.statements):
        if statement.parent_position is None:
            if ends_a_pipeline:
                yield statement
            ends_a_pipeline = statement.pipeline is None or statement.pipeline.position == 0
            if ends_a_pipeline and statement.connector != "&&":
                return


def _innermost(statement: Statement, fragment: ShellFragment) -> Invocation:
    if not statement.invocations:
        # `[ -f x ]` is syntax to the parser, and so has no invocation.
        is_test = fragment.text.value.encode().startswith(b"[", statement.range.start)
        return Invocation("[" if is_test else "", [])
    return [*programs_run(statement.invocations[-1])][-1]


def _subcommand(invocation: Invocation) -> str | None:
    words = iter(invocation.argv)
    for word in words:
        if word in ("-C", "-c"):
            next(words, None)
        elif not word.startswith("--"):
            return word
    return None

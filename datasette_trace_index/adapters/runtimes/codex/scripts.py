"""The scripts that Codex's shell tools ran, and their languages."""

import ntpath
import re
import shlex

from datasette_trace_index.adapters import Script, embedded, string

from .state import Thread

_LANGUAGES = {"powershell": "powershell", "pwsh": "powershell", "cmd": "cmd", "fish": "fish", "nu": "nu"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", *_LANGUAGES}
_SCRIPT_FLAGS = ("-c", "-lc", "-ic", "-command", "/c")
_LITERAL_COMMAND = re.compile(
    r"""tools\.(?:exec_command|shell_command)\(\s*\{[^{}]{0,500}?\b(?:cmd|command)["']?\s*:\s*"""
    r"""("(?:[^"\\\n]|\\.)*+"|'[^'\\\n]*+'|`[^`\\$]*+`)\s*[,}]"""
)


def scripts_of(command: object, shell: object, thread: Thread) -> list[Script]:
    """`command` is a script for `shell` (by default the thread's), or an argument vector."""
    if type(command) is str:
        return [(_language(string(shell), thread), command)]
    argv = [str(word) for word in command] if type(command) is list else []
    if argv and _program(argv[0]) in _SHELLS:
        for place, word in enumerate(argv[:-1]):
            if word.lower() in _SCRIPT_FLAGS:
                language = _language(argv[0], thread)
                return [(language, argv[place + 1] if language == "bash" else " ".join(argv[place + 1 :]))]
    return [("bash", shlex.join(argv))] if argv else []


def scripts_in_code(javascript: str, thread: Thread) -> list[Script]:
    """The commands that a Code Mode script spells out as plain string literals."""
    literals = _LITERAL_COMMAND.findall(javascript)
    commands = [embedded(literal) if literal[0] == '"' else literal[1:-1] for literal in literals]
    return [(_language(None, thread), command) for command in commands]


def _program(path: str) -> str:
    return ntpath.basename(path).lower().removesuffix(".exe")


def _language(shell: str | None, thread: Thread) -> str:
    if shell := shell or thread.shell:
        return "bash" if shell in ("zsh", "bash") else _LANGUAGES.get(_program(shell), "bash")
    return "powershell" if (thread.directory or "")[1:2] == ":" else "bash"

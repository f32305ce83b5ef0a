"""The tools of Cline's two generations, and of Roo Code."""

import re

from msgspec import Struct

from datasette_trace_index.adapters import (
    Edit,
    ItemRef,
    Json,
    Projection,
    apply_patch,
    embedded,
    mapping,
    mappings,
    new_file,
    node_of,
    replacements,
    string,
    text_of,
    usual_script,
    whole_file,
)

# Calls that only give the final answer, each with the argument that holds it.
ANSWERS = {
    "attempt_completion": "result",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "submit_and_exit": "summary",
}
_SHELLS, _DELEGATING = ("run_commands", "execute_command"), "spawn_agent"
_REPLACEMENT = re.compile(r"^[-<]{3,} SEARCH>?\r?\n(?::start_line:.*\n(?::end_line:.*\n)?-{3,}\n)?", re.M)
_DIVIDER, _REPLACED = re.compile(r"^={3,}\r?\n", re.M), re.compile(r"^[+>]{3,} REPLACE", re.M)
_EXIT_CODE = re.compile(
    r"(?:\[?Command (?:exited|failed|executed)[^\n]{0,300}?(?:with|[Ee]xit) code:?) (-?\d{1,10})"
)
_FAILURES = ("The tool execution failed", "The user denied this operation")
_MCP_FAILURE = "Error:\n"


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    given = mapping(arguments)
    path = given.get("path") or given.get("absolutePath")
    if name == "editor" and (given.get("old_text") or given.get("insert_line")):
        return replacements(path, [(given.get("old_text"), given.get("new_text"))])
    if name in ("editor", "newFileCreated"):  # with no old text, `editor` refuses a file that exists
        return new_file(path, given.get("new_text", given.get("content")))
    if name in ("write_to_file", "new_rule"):
        return whole_file(path, given.get("content"))
    if name in ("replace_in_file", "apply_diff", "editedExistingFile"):
        diff = string(given.get("diff") or given.get("content")) or ""
        pairs = [_DIVIDER.split(_REPLACED.split(block)[0], 1) for block in _REPLACEMENT.split(diff)[1:]]
        return replacements(path, [(pair[0], pair[1]) for pair in pairs if len(pair) == 2])
    return apply_patch(arguments) if name == "apply_patch" else []


class _Call(Struct, array_like=True):
    id: str | None
    name: str | None
    item: ItemRef | None  # None for an answer, whose result says nothing
    child: str | None = None


class Calls(Struct):
    waiting: list[_Call] = []
    are_answered: bool = False  # a result has come, and no response since
    subagents: list[tuple[int | None, str]] = []  # those not yet matched with a call: see `subagents_beside`

    def add_call(
        self, id: str | None, name: str | None, arguments: object, key: str, out: Projection
    ) -> None:
        given = mapping(arguments)
        call = _Call(id, name, None)
        if name in ANSWERS:
            out.end_loop("completed", out.add("agent.commentary", string(given.get(ANSWERS[name])), key=key))
        elif name == _DELEGATING:
            call.child = self._child_for(given.get("task"))
            call.item = out.add("agent.delegation", string(given.get("task")), key=key, peer=call.child)
        elif name in _SHELLS and (
            commands := _listed(given.get("commands") or given.get("command"), "command")
        ):
            scripts = [script for command in commands for script in usual_script(command, out)]
            call.item = out.tool_call(name, arguments, scripts=scripts, key=key)
        else:
            is_read = name in ("read_files", "read_file", "readFile")
            paths = _listed(given.get("files") or given.get("path"), "path") if is_read else []
            call.item = out.tool_call(name, arguments, files=[(path, "read") for path in paths], key=key)
        if id or call.item is not None:
            self.waiting.append(call)

    def add_result(
        self, id: str | None, content: object, is_error: object, key: str, out: Projection
    ) -> None:
        """Without an id, it answers the first call that waits."""
        call = next((call for call in self.waiting if id in (None, call.id)), None)
        if call:
            self.waiting.remove(call)
            if call.item is None:
                return
        self.are_answered = True
        is_json = type(content) is str and content.startswith(("{", "[{"))
        structured = embedded(content) if is_json else content
        if call and call.name == _DELEGATING and not is_error:
            report = string(mapping(structured).get("text")) or text_of(content)
            out.add("subagent.report", report, key=key, peer=call.child)
            return
        # One call can run several commands, or read several files.
        listed = mappings(structured) or [mapping(structured)]
        results = [each for each in listed if "query" in each and "success" in each]
        texts = [_result_text(each) for each in results] or [text_of(content) or ""]
        is_shell = call is not None and call.name in _SHELLS
        codes = [int(code[1]) for code in map(_EXIT_CODE.match, texts) if code and is_shell]
        failed = any(each["success"] is False for each in results) or texts[0].startswith(_FAILURES)
        failed |= call is not None and call.name == "use_mcp_tool" and texts[0].startswith(_MCP_FAILURE)
        failed |= is_error is True or any(codes)
        is_known = failed or results or codes or not is_shell
        out.add(
            "tool.output",
            "\n".join(texts) or None,
            key=key,
            call=call.item if call and call.name != _DELEGATING else None,
            exit_code=codes[0] if codes else None,
            failed=failed if is_known else None,
        )

    def _child_for(self, task: object) -> str | None:
        found = next((each for each in self.subagents if each[0] == node_of(task)), None)
        if found:
            self.subagents.remove(found)
        return found[1] if found else None


def _listed(value: object, member: str) -> list[str]:
    """An argument can be one text or several, each bare or in an object."""
    values = value if type(value) is list else [value]
    return [text for each in values if (text := string(each) or string(mapping(each).get(member)))]


def _result_text(result: Json) -> str:
    return text_of(result.get("result")) or string(result.get("error")) or ""

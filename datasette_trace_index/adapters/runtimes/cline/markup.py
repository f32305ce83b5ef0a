"""The tags and headings by which the older extension put calls, results and the person's words into plain text."""

import re
from collections.abc import Iterator

from datasette_trace_index.adapters import Json, string

_TOOLS = """access_mcp_resource act_mode_respond apply_diff apply_patch ask_followup_question attempt_completion
    browser_action codebase_search condense execute_command insert_content list_code_definition_names list_files
    load_mcp_documentation new_rule new_task plan_mode_respond plan_mode_response read_file replace_in_file
    search_and_replace search_files summarize_task switch_mode update_todo_list use_mcp_tool use_skill web_fetch
    web_search write_to_file thinking"""
_OPENING = re.compile(f"<({'|'.join(_TOOLS.split())})>")
_PARAMETER = re.compile(r"<(\w+)>")
_HEADING = re.compile(r"(?:\[Tool\]\n)?\[(\w+)(?: [^\n]*| for '.{0,4000}?')?\] Result:\s*", re.S)
_WORDS = re.compile(r"<(task|feedback|user_message)>")
# Elsewhere such a tag is only part of a file or of a command's output.
_BEFORE_WORDS = re.compile(
    r"\s*(?:(?:The user|\[The user|\[TASK RESUMPTION\]|New instructions|New message|You seem to be)"
    r"(?:[^<]|<response>)*+)?"
)
_NEXT_PASSAGE = re.compile(
    r"\n\n(?=(?:\[Tool\]\n)?\[\w+(?: [^\n]*)?\] Result:|<environment_details>|# task_progress |# TODO LIST )"
)


def blocks_in(block: Json) -> Iterator[Json]:
    """A response's block, or the texts, thoughts and calls that are written in it."""
    text, position = string(block.get("text")) if block.get("type") == "text" else None, 0
    if text is None:
        yield block
        return
    while (tag := _OPENING.search(text, position)) and (end := text.find(f"</{tag[1]}>", tag.end())) >= 0:
        yield {"type": "text", "text": text[position : tag.start()].strip()}
        body, position = text[tag.end() : end], end + len(tag[0]) + 1
        if tag[1] == "thinking":
            yield {"type": "thinking", "thinking": body.strip()}
        else:
            yield {"type": "tool_use", "name": tag[1], "input": _parameters(body)}
    yield {"type": "text", "text": text[position:].strip()}


def _parameters(body: str) -> Json:
    """A file's content can hold its own closing tag, so the last one ends a value."""
    found, position = {}, 0
    while (tag := _PARAMETER.search(body, position)) and (end := body.rfind(f"</{tag[1]}>", tag.end())) >= 0:
        found[tag[1]], position = body[tag.end() : end].strip("\n"), end + len(tag[0]) + 1
    return found


def passages(texts: list[str]) -> Iterator[tuple[str | None, str]]:
    """Each text, with the tool whose result it is. A result's heading can be a text of its own."""
    tool = None
    for text in texts:
        if tool is None and (heading := _HEADING.match(text)):
            tool, text = heading[1], text[heading.end() :]
        if text.strip():
            yield tool, text
            tool = None


def texts_in(request: str) -> list[str]:
    """The extension shows what it sent as one text."""
    return _NEXT_PASSAGE.split(request)


def without_heading(result: str) -> str:
    return result[heading.end() :] if (heading := _HEADING.match(result)) else result


def persons_words(text: str) -> str | None:
    tag = _WORDS.search(text)
    if tag is None or not _BEFORE_WORDS.fullmatch(text, 0, tag.start()):
        return None
    return text[tag.end() :].partition(f"</{tag[1]}>")[0].strip()

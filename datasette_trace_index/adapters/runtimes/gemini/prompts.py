"""Who speaks in a Gemini CLI `user` message: the person, or the Runtime through the same channel."""

import re
from typing import NamedTuple

from datasette_trace_index.adapters import Json, Role, opening_of, text_of

_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\s+- ([^\r\n]+)")
_REFERENCED_FILES = "--- Content from referenced"


class Passage(NamedTuple):
    role: Role
    text: str | None
    category: str | None = None


def parts(content: object) -> list[Json]:
    """`content` is a string, a part, or a list of either."""
    members = content if type(content) is list else [content]
    return [part if type(part) is dict else {"text": part} for part in members]


def spoken(content: object) -> str | None:
    return text_of([part for part in parts(content) if not part.get("thought")])


def workspace(session_context: str) -> str | None:
    match = _WORKSPACE.search(session_context)
    return match[1] if match else None


def opens_history(text: str) -> bool:
    return opening_of(text).startswith("<session_context>")


def passages(message: Json, is_listed: bool) -> list[Passage]:
    """A person's words come first, as a `human.request` unless they are marked as steering."""
    content, typed = parts(message.get("content")), spoken(message.get("displayContent"))
    is_reply_to_call = any("functionResponse" in part for part in content)
    words: list[str] = []
    found: list[Passage] = []
    texts = [text for part in content if (text := spoken(part))]
    for position, text in enumerate(texts):
        before, marker, files = text.partition(_REFERENCED_FILES)
        if passage := _marked(text, is_listed):
            found.append(passage)
            continue
        if is_reply_to_call or (typed and before.strip() not in typed):
            found.append(Passage("runtime.context", before))
        elif before.strip():
            words.append(before.rstrip() if marker else before)
        if marker:
            found.append(
                Passage("runtime.context", text_of([marker + files, *texts[position + 1 :]]), "file")
            )
            break
    request = typed or text_of(words)
    if request or not (found or is_reply_to_call):
        found.insert(0, Passage("human.request", request))
    return found


def _marked(text: str, is_listed: bool) -> Passage | None:
    start = opening_of(text)
    if opens_history(text):
        return Passage("runtime.context", text, "environment")
    if "<state_snapshot>" in text and (is_listed or start.startswith(("<state_snapshot>", "<scratchpad>"))):
        return Passage("runtime.compaction_summary", text)
    if start.startswith("I ran the following shell command:"):
        return Passage("runtime.context", text, "internal")
    if start.startswith(("System: Please continue.", "System: Potential loop detected")):
        return Passage("runtime.notice", text)
    if start.startswith(("<system_note>", "<hook_context>")):
        return Passage("runtime.context", text)
    if start.startswith("User steering update:"):
        hint = text.partition("<user_input>")[2].rpartition("</user_input>")[0]
        return Passage("human.steering", hint.strip() or text)
    return None

"""The content of an Item, by its role."""

from markupsafe import Markup

from ..model.semantic import Reasoning, Role, Semantic, ShellCall, ToolCall, ToolOutput
from ..model.text import TextContent
from .calls import Call
from .formats import duration, size
from .html import NOTHING, Child, badge, link, tag
from .links import Links
from .prose import as_typed, prose
from .terminal import terminal
from .view import View

TITLES: dict[Role, str] = {
    "human.request": "Request",
    "human.steering": "Steering",
    "agent.commentary": "Commentary",
    "agent.final_answer": "Final answer",
    "agent.reasoning": "Reasoning",
    "agent.tool_call": "Tool call",
    "agent.tool_call.shell": "Shell command",
    "agent.delegation": "Delegation",
    "tool.output": "Tool output",
    "subagent.activity": "Subagent activity",
    "subagent.report": "Subagent report",
    "runtime.instructions": "Instructions",
    "runtime.context": "Context",
    "runtime.state": "State",
    "runtime.notice": "Notice",
    "runtime.unknown": "Not understood",
    "runtime.compaction_summary": "Compaction summary",
}
# These are mostly tags, lists and logs, which Markdown would garble.
_VERBATIM = {"runtime.instructions", "runtime.context", "runtime.state", "runtime.notice", "runtime.unknown"}
_CELL_CHARACTERS = 600


def render_cell(semantic: Semantic, links: Links, item_id: int | None = None) -> Markup:
    """An Item in a few lines, for a cell of one of Datasette's tables."""
    view = View(links, limit=_CELL_CHARACTERS)
    href = None if item_id is None else links.item(item_id)
    call = Call(semantic.value, view) if isinstance(semantic.value, ToolCall) else None
    about = [
        link(href, semantic.role, classes="badge accent"),
        badge(call.name) if call else None,
        badge(category) if (category := getattr(semantic.value, "category", None)) else None,
        badge("heuristic", "warn") if semantic.evidence_strength == "heuristic" else None,
        badge("has images") if getattr(semantic.value, "has_images", False) else None,
    ]
    return tag("div", "ti cell", tag("div", "about", *about), content(semantic, view, item_id, call=call))


def content(
    semantic: Semantic, view: View, item_id: int | None, *, call: Call | None = None, aside: Child = None
) -> Markup:
    """`call` saves working a tool call out twice. `aside` goes in the caption of an output."""
    value, text = semantic.value, semantic.text
    if isinstance(value, ToolCall):
        return _call(call or Call(value, view), view, item_id)
    shown = view.clip(text.value) if text else ""
    rest = _rest([text], shown != text.value, view, item_id) if text else NOTHING
    if isinstance(value, ToolOutput):
        return _output(value, shown, aside) + rest
    if not shown.strip():
        return rest or _absence(semantic)
    if semantic.role in _VERBATIM:
        return tag("div", "panel", tag("pre", None, terminal(shown.strip("\n")))) + rest
    return (as_typed(shown) if semantic.role.startswith("human.") else prose(shown)) + rest


def outcome(output: ToolOutput) -> str:
    """Empty where the Runtime did not say."""
    if output.exit_code is not None:
        return f"exit {output.exit_code}"
    return "failed" if output.failed else ""


def _call(call: Call, view: View, item_id: int | None) -> Markup:
    body, is_clipped = call.body()
    if call.value.arguments is None and not (isinstance(call.value, ShellCall) or call.shows_only_edits):
        whole = _whole_link(view, item_id, "Look in its Record")
        return tag("p", "cut", "The index holds no arguments for this call. ", whole)
    return body + _rest([fragment.text for fragment in call.fragments], is_clipped, view, item_id)


def _output(output: ToolOutput, shown: str, aside: Child) -> Markup:
    facts = [
        "Output" if shown.strip() else "No text output",
        outcome(output),
        duration(output.duration_ms),
        "cut short by the Runtime" if output.runtime_truncated else "",
    ]
    caption = tag("div", "caption", tag("span", None, " · ".join(filter(None, facts))), aside)
    text = tag("pre", None, terminal(shown.strip("\n"))) if shown.strip() else None
    return tag("div", "panel failed" if output.failed else "panel", caption, text)


def _absence(semantic: Semantic) -> Markup:
    if getattr(semantic.value, "has_images", False):
        return NOTHING
    is_withheld = isinstance(semantic.value, Reasoning) or semantic.role == "runtime.compaction_summary"
    return tag("p", "cut", "The trace does not hold its words." if is_withheld else "No text.")


def _rest(texts: list[TextContent], is_clipped: bool, view: View, item_id: int | None) -> Markup:
    """Says that there is more than is shown, and leads to it."""
    if cut := next((text for text in texts if text.is_cut), None):
        words = f"Cut: the index holds the first {size(len(cut.value.encode()))} of {size(cut.full_bytes)}. "
        return tag("p", "cut", words, _whole_link(view, item_id, "Show the whole"))
    if not is_clipped:
        return NOTHING
    href = None if item_id is None else view.links.item(item_id)
    return tag(
        "p", "cut", tag("a", None, "Show the rest", href=href, data_rest=True) if href else "… and more."
    )


def _whole_link(view: View, item_id: int | None, words: str) -> Markup:
    href = view.links.item(item_id, whole=1) if item_id is not None and view.has_wholes else None
    return tag("a", None, words, href=href) if href else NOTHING

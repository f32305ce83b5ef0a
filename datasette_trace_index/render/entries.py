"""One entry of a transcript: a message in front, or a step folded to one line."""

import re
from dataclasses import dataclass, replace

from markupsafe import Markup

from ..index.reading.transcript import Entry
from ..model.objects import Item
from ..model.semantic import ToolCall, ToolOutput
from .calls import Call
from .formats import cost, count, counted, duration, gist, moment, one_line
from .highlights import mark_words
from .html import NOTHING, badge, link, tag
from .items import TITLES, content, outcome
from .terminal import visible
from .view import View

_MESSAGES = {
    "human.request": "request",
    "human.steering": "steering",
    "agent.commentary": "commentary",
    "agent.final_answer": "answer",
}
# On a served page: how much of a message shows at first, and the largest folded body that comes with the page.
MESSAGE_CHARACTERS = 10_000
_INLINE_CHARACTERS = 1500
_STRENGTHS = {
    "structural": "The trace's own structure gives this Item its role",
    "heuristic": "A text marker or a position gives this Item its role",
}
_EXIT_CODE = re.compile(r"(?:\w+ )?exit(?:ed with)? (?:code|status):? -?\d+\W*", re.IGNORECASE)
_SHORT = 100
_LINKED_RECORDS = 3


@dataclass(frozen=True)
class Focus:
    """What the reader came for."""

    item_id: int | None = None
    words: str = ""
    matches: frozenset[int] = frozenset()


def render_entry(entry: Entry, view: View, focus: Focus, marks: Markup = NOTHING) -> Markup:
    item, ids = entry.item, {item.item_id for item in entry.items}
    is_target, is_match = focus.item_id in ids, bool(ids & focus.matches)
    is_served = view.links.item(item.item_id) is not None
    kind = "request" if entry.is_request else _MESSAGES.get(item.semantic.role)
    if kind:
        shown = replace(view, limit=MESSAGE_CHARACTERS) if is_served and not (is_target or is_match) else view
        html = _message(entry, kind, shown)
    else:
        step = _Step(entry, view)
        kind = step.kind
        is_deferred = is_served and not is_target and step.is_heavy()
        more = view.links.item(item.item_id, q=focus.words if is_match else None) if is_deferred else None
        html = step.render(is_target, is_match, more) + citation(item, entry, view)
    if focus.words and (is_match or is_target):
        html = mark_words(html, focus.words)
    states = {"failed": _has_failed(entry), "target": is_target, "match": is_match}
    classes = " ".join(["entry", kind, *(name for name, holds in states.items() if holds)])
    return tag(
        "div",
        classes,
        html,
        marks,
        id=f"item-{item.item_id}",
        data_position=entry.position,
        # Which scrolls to it even without a script.
        autofocus=is_target,
        tabindex="-1" if is_target else None,
    )


def render_body(entry: Entry, view: View, call: Call | None = None, with_images: bool = True) -> Markup:
    """All that an entry holds."""
    item, call = entry.item, call or _call_of(entry, view)
    parts = [content(item.semantic, view, item.item_id, call=call), _images(item, view, with_images)]
    for output in entry.outputs:
        html = content(output.semantic, view, output.item_id, aside=citation(output, entry, view))
        parts.append(
            tag("div", "output", html, _images(output, view, with_images), id=f"item-{output.item_id}")
        )
    return tag("div", "body benign" if entry.benign and not _has_failed(entry) else "body", *parts)


def citation(item: Item, entry: Entry, view: View) -> Markup:
    """Its permalink, its strength and its witnesses."""
    strength, record_ids = item.semantic.evidence_strength, item.record_ids
    noun = "Record" if len(record_ids) == 1 else "Records"
    records = [
        link(view.links.record(record_id), f"{noun} {record_id}" if number == 0 else str(record_id))
        for number, record_id in enumerate(record_ids[:_LINKED_RECORDS])
    ]
    is_redacted, clock = item.item_id in entry.redacted, moment(item.occurred_at, view.zone, "clock")
    return tag(
        "span",
        "cite",
        badge("redacted", "warn", "Something in this Item was replaced") if is_redacted else None,
        tag("a", "permalink", clock or "Link", href=view.place(item.item_id)),
        link(view.links.item(item.item_id), strength, classes=strength, title=_STRENGTHS[strength]),
        *records,
        f"+{len(record_ids) - _LINKED_RECORDS}" if len(record_ids) > _LINKED_RECORDS else None,
        link(f"{view.links.item(item.item_id)}#mark", "Mark") if view.takes_marks else None,
    )


def _message(entry: Entry, kind: str, view: View) -> Markup:
    is_task = entry.item.semantic.role == "agent.delegation"
    who = {
        "request": "Delegated task" if is_task else "Request",
        "steering": "Steering",
        "answer": view.agent,
    }.get(kind)
    cite = citation(entry.item, entry, view)
    if who is None:
        return render_body(entry, view) + cite
    return tag("div", "who", tag("strong", None, who), cite) + render_body(entry, view)


def _images(item: Item, view: View, in_outputs: bool) -> Markup:
    is_stated = getattr(item.semantic.value, "has_images", False)
    addresses = view.images(item) if is_stated or (in_outputs and item.semantic.role == "tool.output") else ()
    if not addresses:
        return tag("p", "cut", "It came with an image that cannot be shown here.") if is_stated else NOTHING
    return tag("div", "images", *(_image(number, address) for number, address in enumerate(addresses, 1)))


def _image(number: int, address: str) -> Markup:
    image = tag("img", None, src=address, alt=f"Image {number} of this Item", loading="lazy")
    return tag("a", None, image, href=address)


def _call_of(entry: Entry, view: View) -> Call | None:
    value = entry.item.semantic.value
    return Call(value, view, entry.edits) if isinstance(value, ToolCall) else None


def _has_failed(entry: Entry) -> bool:
    return any(
        getattr(item.semantic.value, "failed", False) and item.item_id not in entry.benign
        for item in entry.items
    )


def _text(item: Item) -> str:
    text = item.semantic.text
    return text.value if text else ""


def _said(output: ToolOutput) -> list[str]:
    """Its last lines with words in them, but for one that only repeats the exit code."""
    lines = visible(output.text.value[-4000:]).splitlines() if output.text else []
    return [line for line in lines if any(map(str.isalpha, line)) and not _EXIT_CODE.fullmatch(line)]


class _Step:
    def __init__(self, entry: Entry, view: View) -> None:
        self.entry, self.view, self.semantic = entry, view, entry.item.semantic
        self.call = _call_of(entry, view)
        self.outputs = [value for item in entry.items if isinstance(value := item.semantic.value, ToolOutput)]

    @property
    def kind(self) -> str:
        role = self.semantic.role
        if role == "runtime.compaction_summary":
            return "compaction"
        if role == "agent.reasoning" or role.startswith("runtime."):
            has_content = self.semantic.text or getattr(self.semantic.value, "has_images", False)
            return "step aside" if has_content else "step aside wordless"
        return "step tool" if self.call or role == "tool.output" else "step subagent"

    def is_heavy(self) -> bool:
        """Whether it is long, or may hold an image, which only its Record can tell."""
        texts = [_text(item) for item in self.entry.items]
        length = sum(map(len, texts))
        if self.call and not (self.call.fragments or self.call.edits or self.call.todos):
            is_wordless = bool(self.outputs) and not all(texts[1:])
            if is_wordless or self.entry.record_bytes > 4096 + 4 * length:
                return True
        return length + (self.call.length() if self.call else 0) > _INLINE_CHARACTERS

    def render(self, is_target: bool, is_match: bool, more: str | None) -> Markup:
        """With `more`, the body is left at that address."""
        name, subject = self._words()
        line = [
            tag("span", "name", name),
            tag("span", "subject", subject),
            badge("match", "warn") if is_match else None,
            badge("redacted") if self.entry.redacted else None,
            self._figures(),
            self._reason() if _has_failed(self.entry) else None,
        ]
        if self._fits_its_line(subject):
            return tag("div", "line", *line) + _images(self.entry.item, self.view, False)
        if more:
            body = tag("div", "body", tag("a", None, "Show it", href=more, data_body=True))
        else:
            body = render_body(self.entry, self.view, self.call, with_images=is_target)
        is_open = is_target or bool(self.call and self.call.plan and not more)
        return tag("details", None, tag("summary", "line", *line), body, self._subagent(), open=is_open)

    def _fits_its_line(self, subject: str) -> bool:
        text = self.semantic.text
        is_told = not text or (
            not text.is_cut and len(text.value) <= _SHORT and text.value.strip() in subject
        )
        return is_told and not (self.call or self.outputs or self.entry.peer)

    def _words(self) -> tuple[str, str]:
        if self.call:
            return self.call.name, self.call.subject()
        role, peer = self.semantic.role, self.entry.peer
        opening = gist(_text(self.entry.item), 160)
        if role == "runtime.compaction_summary":
            return "Context compacted", "" if opening else "the trace holds no summary"
        if role == "agent.reasoning":
            return TITLES[role], opening or "not in the trace"
        if role == "agent.delegation":
            return "Subagent", one_line(peer.name, 160) if peer and peer.name else opening
        category = getattr(self.semantic.value, "category", None)
        return TITLES[role], f"{category.replace('_', ' ')} · {opening}" if category else opening

    def _figures(self) -> Markup:
        figures = [self.call.counts() if self.call else ""]
        if (peer := self.entry.peer) and self.semantic.role == "agent.delegation":
            figures += [counted(peer.items, "Item"), cost(peer.cost_usd) if peer.cost_usd is not None else ""]
        elif self.outputs and not figures[0] and not (self.call and self.call.todos):
            figures.append(self._length_of_output())
        elif self.call and not self.outputs:
            figures.append("no result")
        elif not self.call and (text := self.semantic.text) and text.estimated_tokens >= 200:
            figures.append(f"{count(text.estimated_tokens)} tokens")
        figures.append(duration(next((o.duration_ms for o in reversed(self.outputs) if o.duration_ms), None)))
        parts = [tag("span", None, figure) for figure in figures if figure]
        told = [o for o in self.outputs if o.failed] or [o for o in self.outputs if o.exit_code]
        if self.entry.benign and not _has_failed(self.entry):
            is_silent = not any(map(_said, self.outputs))
            parts = [badge("exit 1 · no match")] if is_silent else [*parts, badge("exit 1")]
        elif told:
            parts.append(badge(outcome(told[-1]), "bad" if told[-1].failed else ""))
        return tag("span", "figures", *parts) if parts else NOTHING

    def _length_of_output(self) -> str:
        texts = [output.text for output in self.outputs if output.text]
        lines = sum(text.value.strip("\n").count("\n") + 1 for text in texts)
        if any(text.is_cut for text in texts):
            return f"{lines:,}+ lines"
        return counted(lines, "line") if lines else ""

    def _reason(self) -> Markup:
        """The line of a failure's output that is likeliest to say why."""
        lines = next((_said(output) for output in reversed(self.outputs) if output.failed), [])
        alarming = [
            line for line in lines if any(word in line.lower() for word in ("error", "fail", "fatal"))
        ]
        words = (alarming[:1] or lines[-1:] or [""])[0]
        return tag("span", "reason", gist(words, 200)) if words else NOTHING

    def _subagent(self) -> Markup:
        peer = self.entry.peer
        if peer and self.semantic.role == "agent.delegation" and (nested := self.view.subagent(peer)):
            return nested
        href = self.view.links.session(peer.runtime, peer.native_id) if peer else None
        if not (peer and href):
            return NOTHING
        unfolds = self.semantic.role == "agent.delegation" and self.view.links.item(self.entry.item.item_id)
        return tag(
            "p", "peer", tag("a", None, "Open the subagent's Session", href=href, data_nested=bool(unfolds))
        )

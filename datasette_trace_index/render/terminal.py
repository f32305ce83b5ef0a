"""Terminal output as a terminal showed it: colours kept, other escapes dropped."""

import colorsys
import re

from markupsafe import Markup, escape

from ..index.storage.search_text import TERMINAL_ESCAPE
from ..model.text import CONTROLS

_COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_BY_HUE = ("red", "yellow", "green", "cyan", "blue", "magenta")
_STYLES = {1: "bold", 2: "dim", 3: "italic", 4: "underline"}
_STYLES_ENDED = {22: ("bold", "dim"), 23: ("italic",), 24: ("underline",)}
_MOST_COLOUR_CHANGES = 3000
_UNSEEN = re.compile(f"[{CONTROLS}](?<!\r)")


def visible(text: str) -> str:
    """Without escapes or controls. A character that would reorder the text is spelt out."""
    if "\x1b" in text:
        text = TERMINAL_ESCAPE.sub("", text)
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>" if found[0] > "\xff" else "", text)


def terminal(text: str) -> Markup:
    if "\r" in text:
        text = "\n".join(map(_last_drawn, text.split("\n")))
    if "\x1b" not in text:
        return escape(visible(text))
    parts, style, at = [], dict[str, str](), 0
    for number, found in enumerate(TERMINAL_ESCAPE.finditer(text)):
        if number == _MOST_COLOUR_CHANGES:
            style = {}
            break
        parts.append(_styled(text[at : found.start()], style))
        at = found.end()
        if found[0].startswith("\x1b[") and found[0].endswith("m"):
            _apply(
                [int(code[:4]) if code.isdigit() else 0 for code in re.split("[;:]", found[0][2:-1])], style
            )
    return Markup("".join([*parts, _styled(text[at:], style)]))


def _last_drawn(line: str) -> str:
    """A progress bar draws its line again after each carriage return."""
    return next((drawn for drawn in reversed(line.split("\r")) if visible(drawn).strip()), "")


def _styled(text: str, style: dict[str, str]) -> str:
    html = escape(visible(text))
    classes = " ".join(f"a-{name}" for name in style.values())
    return f'<span class="{classes}">{html}</span>' if html and classes else html


def _apply(codes: list[int], style: dict[str, str]) -> None:
    """Backgrounds are left out, and each colour becomes one of eight that can be read in light and dark."""
    remaining = iter(codes)
    for code in remaining:
        if code == 0:
            style.clear()
        elif code in _STYLES:
            style[_STYLES[code]] = _STYLES[code]
        elif code in _STYLES_ENDED or code == 39:
            for name in _STYLES_ENDED.get(code, ("colour",)):
                style.pop(name, None)
        elif 30 <= code <= 37 or 90 <= code <= 97:
            style["colour"] = _COLOURS[code % 10]
        elif code in (38, 48):
            is_indexed = next(remaining, 0) == 5
            values = [next(remaining, 0) for _ in range(1 if is_indexed else 3)]
            if code == 38:
                style["colour"] = _indexed(values[0]) if is_indexed else _nearest(*values)


def _indexed(number: int) -> str:
    if number < 16:
        return _COLOURS[number % 8]
    cube = number - 16
    return _nearest(cube // 36, cube // 6 % 6, cube % 6) if number < 232 else "white"


def _nearest(red: int, green: int, blue: int) -> str:
    hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    return _BY_HUE[round(hue * 6) % 6] if saturation > 0.25 else "white"

"""What the search index holds of an Item.

The FTS table keeps no text, so a row is deleted by repeating exactly what was inserted: a change
here needs a migration that fills the table again.
"""

import re
import unicodedata

from .stored_calls import StoredCall, strings_in

# Each of these is a word: Hangul, kana, Han and their half-width forms.
_CJK = (
    "\u1100-\u11ff\u3005-\u3007\u3040-\u30ff\u3130-\u318f\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uffdc\U00020000-\U000323af"
)
CJK_RUN = re.compile(f"[{_CJK}]+")
TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_FULL_WIDTH = re.compile("[\uff01-\uff5e]")
# What opens, in UTF-8, a character that `as_words` may change: CJK, a combining mark or a full-width form.
# Three first bytes also open common letters and symbols, and need the second.
_FIRST_BYTES = (0xCC, 0xCD, 0xD9, 0xE0, *range(0xE3, 0xEE))
_PAIRS = {
    0xE1: re.compile(rb"\xe1[\x84-\x87\xbd-\xbf]"),
    0xEF: re.compile(rb"\xef[\xa4-\xab\xbc-\xbf]"),
    0xF0: re.compile(rb"\xf0[\xa0-\xb2]"),
}
_OPENS_JSON = (b'{"', b"[{", b'["', b"{\n", b"[\n")
_JSON_ESCAPE = re.compile(rb"\\[\\nrt]")
# No Runtime marks all its errors, so they are told from other notices by their first line. What opens with
# a tag or a heading was written for the model.
_ERROR = re.compile(
    rb"(?![<#])[^\n]{0,120}?(?:error|fail|exceed|limit|quota|overload|could not|unable to|invalid|denied|refused"
    rb"|unauthori|not supported|too lo|timed out|expired|terminated)",
    re.IGNORECASE,
)

TOOL_ROLES = frozenset({"agent.tool_call", "agent.tool_call.shell", "tool.output"})
UNSEARCHED_ROLES = frozenset(
    {"runtime.instructions", "runtime.context", "runtime.state", "runtime.notice", "runtime.unknown"}
)


def as_words(text: str) -> str:
    """Text as the tokenizer must see it, whether it is being indexed or searched for."""
    text = TERMINAL_ESCAPE.sub("", text)
    if text.isascii():
        return text
    return CJK_RUN.sub(lambda run: run[0].replace("", " "), narrowed(unicodedata.normalize("NFC", text)))


def narrowed(text: str) -> str:
    """Full-width letters and punctuation as ASCII, each in its place."""
    return _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)


def indexed(encoded: bytes) -> bytes:
    """`as_words` on UTF-8, at the speed of a byte scan for the many texts that it leaves alone."""
    if encoded.startswith(_OPENS_JSON):
        # Or the `n` of a spelled-out line feed would be read as part of the next word.
        encoded = _JSON_ESCAPE.sub(b" ", encoded)
    if 0x1B in encoded or (not encoded.isascii() and _may_change(encoded)):
        return as_words(encoded.decode()).encode()
    return encoded


def _may_change(encoded: bytes) -> bool:
    """Looking for one byte at a time is ten times as quick as one pass that looks for them all."""
    return any(map(encoded.__contains__, _FIRST_BYTES)) or any(
        first in encoded and pair.search(encoded) for first, pair in _PAIRS.items()
    )


def tells_of_an_error(notice: bytes) -> bool:
    """Of a Runtime's notices, only these are searched unless the role is asked for."""
    return _ERROR.match(notice) is not None


def call_text(call: StoredCall) -> str:
    """The words of a tool call: its name, its arguments' values, and what they leave out."""
    # The arguments can be left out for their size, or hold the script in another spelling.
    text = "\n".join([call.tool_name, *strings_in(call.arguments)])
    if call.shell_fragments and (script := call.shell_fragments[0].text.value) not in text:
        text += f"\n{script}"
    if call.arguments is None:
        text = "\n".join([text, *(file.path for file in call.files if file.path not in text)])
    return text

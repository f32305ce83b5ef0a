"""A value's score: its shape, plus the best clue around it, plus what its setting leads one to expect."""

import re
from typing import NamedTuple

from .below import Block
from .cues import KEY, PASSWORD, SECRET, TOKEN, Cue, cues_in
from .expectation import Expectation, File
from .lines import QUOTE, QUOTES, Value, has_host_after
from .shapes import (
    GRAMMAR,
    MIXED,
    NEVER,
    ODD,
    WORD,
    is_common,
    is_everyday,
    is_id,
    is_scrambled,
    looks_random,
    shape_of,
)
from .ties import BY_PLACE, Tie, goes_on
from .words import listed, words_of

THRESHOLD = 6  # one less is doubtful
NEAR = 160  # characters

_PUBLIC_NAMES, _USER_NAMES, _LOGINS = (
    listed("values", name) for name in ("public_names", "user_names", "logins")
)
_PUBLIC_ANYWHERE = frozenset({"public", "publishable", "site", "sha"})
_SYMBOL = re.compile(r"[!@#$%^&*?]")
_EXPRESSION = re.compile(
    r"""(?x) [!&*@:]*[A-Za-z_$][\w$]* (?:[?!]?(?:\.|::|->)[A-Za-z_$][\w$]*)* (?:!?[(\[<{].*|[!?])?
    | [(\[{|].* | ![01] | \w+(?:[|/]\w+){2,}"""
)
_PATH = re.compile(r"(?<!\S)(?=(?:[^\s/\\]*[/\\]){2})\S+")
# These are matched against what stands before a value.
_OWN_NAME = re.compile(rf"(?<![\w.-])([\w.-]+)(?:{QUOTE})?(?: ?= ?|: +|:(?={QUOTE})| +|>)(?:{QUOTE})?$")
_OPTION = re.compile(rf"(?<!\S)(?<!mkdir )(?:-([A-Za-z])[ =]?|/([A-Za-z])[ :])(?:{QUOTE})?$")
_AFTER_A_USER = re.compile(
    rf"""(?x) (?: [(,]\ ?{QUOTE}[\w.@\\-]+{QUOTE},\ ?{QUOTE} | [\w.@-]+[`*]*\ /\ [`*]* | (?<![\w/.-])[a-z][\w.@-]*[:%]
    | \b(?:admin|root|\w+@[\w.-]+)\ (?:{QUOTE})? )$"""
)


class Score(NamedTuple):
    weight: int
    reason: str


_NOTHING = Score(0, "")


class Surroundings(NamedTuple):
    line: str
    cues: list[Cue]
    file: File
    expected: Expectation
    block: Block | None
    continued: str  # the earlier lines of a command that goes on in this one


def score_of_tie(tie: Tie, around: Surroundings) -> Score:
    """For a value that a cue, a header or a question speaks of."""
    value, file, expected = tie.value, around.file, around.expected
    shape = shape_of(value.text)
    if shape == NEVER or _is_code(value, around, is_assigned=tie.is_assigned):
        return _NOTHING
    if not tie.is_assigned and tie.reason != BY_PLACE and is_public(_own_name(around.line, value), value):
        return _NOTHING
    score = shape + tie.weight
    if shape <= WORD and (
        file is File.WORDING or (not tie.is_assigned and tie.reason != BY_PLACE and is_everyday(value.text))
    ):
        score -= 2
    if file.holds_secrets:
        score += 1 + tie.is_assigned
    elif expected.asked >= SECRET:
        score += 1
    elif file is File.SETTINGS:
        score += shape <= WORD and (
            tie.weight >= PASSWORD or (tie.weight == SECRET and ": " not in around.line)
        )
    elif expected.is_from_a_person or expected.is_a_command:
        is_last_word = (
            value.text.isascii()
            and value.text.isalpha()
            and value.text.islower()
            and not goes_on(around.line, value)
        )
        score += (shape >= MIXED and expected.is_from_a_person) or (
            shape == WORD and is_last_word and not tie.is_assigned
        )
    elif expected.asked:
        score += shape >= MIXED
    if tie.is_assigned and re.fullmatch(r"(?i)[0-9a-f]{64}", value.text):
        score += 1  # as long as a hash, but also as a key of 256 bits
    return Score(score, tie.reason)


def score_of_odd_word(value: Value, around: Surroundings) -> Score:
    """For a value that nothing speaks of directly."""
    line, shape = around.line, shape_of(value.text)
    option = _OPTION.search(line, max(value.start - 5, 0), value.start)
    if shape < MIXED and not option:
        return _NOTHING
    name, has_symbol = _own_name(line, value), _SYMBOL.search(value.text) is not None
    if is_public(name, value) or _is_code(value, around, is_assigned=False):
        return _NOTHING
    clues = [_as_a_login(value, around, option)]
    if shape >= MIXED:
        clues += _mentions(value, around)
    if name.isupper() and line[value.start - 2 : value.start].rstrip(QUOTES).endswith("="):
        clues.append(Score(1, "an environment variable"))
    if around.expected.is_from_a_person:
        clues.append(Score(1 + has_symbol, "looks like a password or a key"))
    elif has_symbol and (value.is_quoted or around.expected.is_a_command):
        clues.append(Score(1, "looks like a password"))
    weight, reason = max(clues)
    is_in_a_path = line[value.start - 1 : value.start] == "/" and not has_host_after(line, value)
    may_be_an_id = is_id(value.text) or (is_in_a_path and not has_symbol and looks_random(value.text))
    return Score(shape + weight - may_be_an_id, reason)


def _mentions(value: Value, around: Surroundings) -> list[Score]:
    """A cue in the line, one above it, the question, the call or the file's name."""
    clues = [
        Score(
            max(min(cue.strength, PASSWORD) - 2, cue.strength >= KEY),
            f"near “{around.line[cue.start : cue.end]}”",
        )
        for cue in around.cues
        if abs(cue.start - value.start) <= NEAR and around.line[cue.start : cue.end] not in value.text
    ]
    if around.block:
        clues.append(Score(around.block.strength - 3, f"below “{around.block.name}”"))
    if around.expected.asked:
        clues.append(Score(max(around.expected.asked - 2, 1), around.expected.reason))
    if around.file.holds_secrets:
        clues.append(Score(2 + (around.file is File.SECRETS), f"in {around.file.value}"))
    return clues


def _as_a_login(value: Value, around: Surroundings, option: re.Match[str] | None) -> Score:
    """Passwords are given without a name after a user's, or after an option, in lines about logging in."""
    if has_host_after(around.line, value):
        return Score(3, "between a user and a host")
    before = (around.continued + around.line[: value.start])[-NEAR:]
    has_cue = any(
        cue.strength >= TOKEN
        and cue.names_it
        and 0 < value.start - cue.end < NEAR
        and around.line[cue.start : cue.end] not in value.text
        for cue in around.cues
    )
    words = words_of(_PATH.sub("", before))
    has_login = " -u" in before.lower() or not _LOGINS.isdisjoint(words)
    weight = 2 * (has_cue or has_login)
    is_a_directive = has_cue and (around.expected.is_a_command or (has_login and GRAMMAR.isdisjoint(words)))
    if option and (option[1] or option[2]) in "pPw":
        weight = weight + 2 if weight else 2 + around.expected.is_a_command
    elif option:
        weight += ((option[1] or option[2]) in "aAckKsxX") * (1 + (shape_of(value.text) > MIXED))
    elif _AFTER_A_USER.search(before[-60:]) or is_a_directive:
        weight += bool(weight or _SYMBOL.search(value.text))
    return Score(weight, "where a login's password stands")


def _is_code(value: Value, around: Surroundings, *, is_assigned: bool) -> bool:
    """Whether a value is an expression, and not a secret as a person or a file of settings spells it."""
    text, file = value.text, around.file
    if value.is_quoted:
        # The quote before it may have closed a string, as in `input("Password:") + "x"`.
        return text[0] in " ,;)]}" and shape_of(text.strip()) < MIXED
    first = text.split(" ")[0]
    if not _EXPRESSION.fullmatch(first) or (is_scrambled(text) and file is not File.CODE):
        return False
    head = re.split(r"[(\[<{]", first)[0]
    if shape_of(head.rpartition(".")[2] or first) >= MIXED + ("." in head):
        return False
    if file is File.CODE:
        return True
    if not re.fullmatch(r"\w+[!?]?", first):
        name = words_of(first + " a")[0]
        return shape_of(text) < MIXED or (len(name) > 2 and is_common(name)) or bool(cues_in(head))
    return is_assigned and not file.is_settings and _is_a_variable(value, around)


def _is_a_variable(value: Value, around: Surroundings) -> bool:
    """For a bare word in a text of no known kind."""
    text, line = value.text, around.line
    before = line[max(value.start - 2, 0) : value.start]
    is_argument = line.startswith((",", ")", "}", ";"), value.end) and not around.expected.is_from_a_person
    if shape_of(text) >= ODD and (" " in text or "_" not in text):
        return is_argument and bool(cues_in(text))
    if before.endswith("="):
        return is_argument
    is_a_name = "_" in text or (not text.islower() and is_common(words_of("a " + text)[-1]))
    return is_a_name or is_argument or before == "= " or bool(line[value.end :].strip(QUOTES + " \\]"))


def _own_name(line: str, value: Value) -> str:
    name = _OWN_NAME.search(line, max(value.start - 48, 0), value.start)
    return name[1] if name else ""


def is_public(name: str, value: Value) -> bool:
    """Whether a value's own name, such as `commit` or `user`, says that it is no secret."""
    words = ["", *(word for word in words_of(name) if not word.isdigit())]
    is_odd = shape_of(value.text) > MIXED
    if words[-1] in _USER_NAMES:
        return not is_odd
    is_named = words[-1] in _PUBLIC_NAMES or not _PUBLIC_ANYWHERE.isdisjoint(words)
    return is_named and not (is_odd and _SYMBOL.search(value.text))

"""A value's score: its shape, plus the best clue around it, plus what its setting leads one to expect."""

import re
from typing import NamedTuple

from .below import Block
from .cues import KEY, PASSWORD, SECRET, TOKEN, Cue, cues_in
from .expectation import Expectation, File
from .lines import QUOTE, QUOTES, Value, has_host_after
from .shapes import (
    GRAMMAR,
    LABEL,
    MIXED,
    NEVER,
    ODD,
    WORD,
    has_symbol,
    is_common,
    is_everyday,
    is_homemade,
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
_EXPRESSION = re.compile(
    r"""(?x) [!&*@:]*[A-Za-z_$][\w$]* (?:[?!]?(?:\.|::|->)[A-Za-z_$][\w$]*)* (?:[!?]?[(\[<{].*|[!?])?
    | [(\[{|].* | ![01] | \w+(?:[|/]\w+){2,}"""
)
_KEY_IN_HEX = re.compile(r"(?i)[0-9a-f]{64}")  # as long as a hash, but also as a key of 256 bits
_AS_A_LOGIN = "where a login's password stands"
_PATH = re.compile(r"(?<!\S)(?=(?:[^\s/\\]*[/\\]){2})\S+")
# These are matched against what stands before a value.
_OWN_NAME = re.compile(rf"(?<![\w.-])([\w.-]+)(?:{QUOTE})?(?: ?= ?|: +|:(?={QUOTE})| +|>)(?:{QUOTE})?$")
_OPTION = re.compile(
    rf"(?<!\S)(?<!mkdir )(?:-([a-z]p(?= )|[A-Za-z])[ =]?|/([a-z]p|[A-Za-z])[ :])(?:{QUOTE})?$"
)
_OPENS_AN_ARGUMENT = re.compile(rf"[(,] ?{QUOTE}(?:[A-Z][a-z]+ )?$")
_AFTER_A_USER = re.compile(
    rf"""(?x) (?: [(,=]\ ?{QUOTE}[\w.@\\ -]+{QUOTE},\ ?{QUOTE} | [\w.@-]+[`*]*\ /\ [`*]* | (?<![\w/.-])[a-z][\w.@-]*[:%]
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
    topic: str  # a cue in the lines above
    continued: str  # the earlier lines of a command that goes on in this one


def score_of_tie(tie: Tie, around: Surroundings) -> Score:
    """For a value that a cue, a header or a question speaks of."""
    value, file, expected = tie.value, around.file, around.expected
    shape = shape_of(value.text)
    if shape == NEVER or _is_code(value, around, is_assigned=tie.is_assigned):
        return _NOTHING
    if not tie.is_assigned and tie.reason != BY_PLACE and is_public(_own_name(around.line, value), value):
        return _NOTHING
    is_data = expected.is_a_command or file is File.RECORDS
    if shape == LABEL and value.is_quoted and is_data and not cues_in(value.text):
        shape = WORD  # these have passwords, and no messages about them
    is_said = not tie.is_assigned and tie.reason not in (BY_PLACE, expected.reason)
    is_meant = (
        is_everyday(value.text)
        if is_said
        else not tie.is_assigned and tie.reason != BY_PLACE and is_common(value.text)
    )
    is_wording = shape <= WORD and (file is File.WORDING or is_meant)
    return Score(shape + tie.weight - 2 * is_wording + _expected(tie, shape, around), tie.reason)


def _expected(tie: Tie, shape: int, around: Surroundings) -> int:
    """What the setting adds."""
    value, file, expected = tie.value, around.file, around.expected
    if file.holds_secrets:
        return 1 + tie.is_assigned
    if expected.asked >= SECRET or (tie.is_assigned and _KEY_IN_HEX.fullmatch(value.text)):
        return 1
    if shape >= MIXED:
        return int(
            bool(re.search("(?i)login|connect|client", around.line[: value.start][-40:]))
            or expected.is_from_a_person
            or expected.asked > 0
        )
    if file is File.SETTINGS:
        # In YAML, `secret: name` mostly refers to one.
        return int(shape <= WORD and tie.weight >= (PASSWORD if ": " in around.line else SECRET))
    is_typed = expected.is_from_a_person or expected.is_a_command
    is_a_last_word = re.fullmatch("[a-z]+", value.text) and not goes_on(around.line, value)
    return int(bool(is_typed and is_a_last_word and shape == WORD and not tie.is_assigned))


def score_of_odd_word(value: Value, around: Surroundings) -> Score:
    """For a value that nothing speaks of directly."""
    line, shape = around.line, shape_of(value.text)
    option = _OPTION.search(line, max(value.start - 6, 0), value.start)
    if shape < MIXED and not option:
        return _NOTHING
    name = _own_name(line, value)
    if is_public(name, value) or _is_code(value, around, is_assigned=False):
        return _NOTHING
    expected, is_symbolic = around.expected, has_symbol(value.text)
    clues = [_as_a_login(value, around, option[1] or option[2] if option else "")]
    if shape >= MIXED:
        clues += _mentions(value, around)
    if name.isupper() and line[value.start - 2 : value.start].rstrip(QUOTES).endswith("="):
        clues.append(Score(1, "an environment variable"))
    is_given = (
        expected.is_from_a_person
        or expected.is_a_command
        or around.file.is_settings
        or _is_an_argument(value, line)
    )
    clues.append(Score(is_given + is_symbolic, "looks like a password or a key"))
    if expected.is_typed_in and value.is_quoted:
        clues.append(Score(2, "typed into a form"))
    weight, reason = max(clues)
    if is_id(value.text):
        # A hash in a log or a sentence is one, but not where a key would be passed.
        weight += (
            1
            if value.is_quoted and len(value.text) >= 32 and reason.startswith("near")
            else -(not option and not (reason == _AS_A_LOGIN and len(value.text) >= 32))
        )
    elif line[value.start - 1 : value.start] == "/" and not is_symbolic and not has_host_after(line, value):
        weight -= looks_random(value.text)  # links are full of ids
    return Score(shape + weight, reason)


def _is_an_argument(value: Value, line: str) -> bool:
    return _OPENS_AN_ARGUMENT.search(line, max(value.start - 16, 0), value.start) is not None


def _mentions(value: Value, around: Surroundings) -> list[Score]:
    """A cue in the line, one above it, the question, the call or the file's name."""
    clues = [
        Score(max(min(cue.strength, PASSWORD) - 2, cue.strength >= KEY), f"near “{name}”")
        for cue, name in _cues_near(value, around)
    ]
    if around.block:
        clues.append(Score(around.block.strength - 3, f"below “{around.block.name}”"))
    if around.topic and shape_of(value.text) > MIXED:
        clues.append(Score(2, f"in a text about “{around.topic}”"))
    if around.expected.asked:
        clues.append(Score(max(around.expected.asked - 2, 1), around.expected.reason))
    if around.file.holds_secrets:
        clues.append(Score(2 + (around.file is File.SECRETS), f"in {around.file.value}"))
    return clues


def _cues_near(value: Value, around: Surroundings) -> list[tuple[Cue, str]]:
    named = ((cue, around.line[cue.start : cue.end]) for cue in around.cues)
    return [
        (cue, name) for cue, name in named if abs(cue.start - value.start) <= NEAR and name not in value.text
    ]


def _as_a_login(value: Value, around: Surroundings, option: str) -> Score:
    """Passwords are given without a name after a user's, or after an option, in lines about logging in."""
    if has_host_after(around.line, value):
        return Score(3, "between a user and a host")
    shape, expected = shape_of(value.text), around.expected
    before = (around.continued + around.line[: value.start])[-NEAR:]
    words = words_of(
        _PATH.sub("", before + (around.line[value.end : value.end + 40] if shape > MIXED else ""))
    )
    has_login = " -u " in before.lower() or "WiFi" in before or not _LOGINS.isdisjoint(words)
    has_cue = shape >= MIXED and any(
        cue.names_it and cue.end < value.start and cue.strength >= (KEY if has_login else TOKEN)
        for cue, _ in _cues_near(value, around)
    )
    weight = 2 * (has_cue or has_login)
    if option and option[-1] in "pPw":
        weight = weight + 2 if weight else 2 + expected.is_a_command
    elif option:
        weight += (option in "aAckKstxX") * (1 + (shape > MIXED))
    elif _AFTER_A_USER.search(before[-60:]):
        is_a_pair_of_strings = value.is_quoted and is_homemade(value.text)
        weight = 3 if is_a_pair_of_strings else weight + bool(weight or has_symbol(value.text))
    elif re.search(r"(?i)\b(?:login|identify|authenticate)\W{1,2}$", before):
        weight += 1
    elif has_cue:
        weight += (
            expected.is_a_command
            or _is_an_argument(value, around.line)
            or (has_login and (expected.is_from_a_person or GRAMMAR.isdisjoint(words)))
        )
    return Score(weight, _AS_A_LOGIN)


def _is_code(value: Value, around: Surroundings, *, is_assigned: bool) -> bool:
    """Whether a value is an expression, and not a secret as a person or a file of settings spells it."""
    text, file = value.text, around.file
    if value.is_quoted:
        # The quote before it may have closed a string, as in `input("Password:") + "x"`.
        return text[0] in " ,;)]}" and shape_of(text.strip()) < MIXED
    first = text.split(" ")[0]
    if re.fullmatch("[A-Z][a-z]+-[A-Z][A-Za-z]+", first) and around.line.startswith(
        (" -", " $", ' "', " '"), value.start + len(first)
    ):
        return True  # a command of PowerShell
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
        return not is_odd and len(value.text) < 32
    is_named = words[-1] in _PUBLIC_NAMES or not _PUBLIC_ANYWHERE.isdisjoint(words)
    return is_named and not (is_odd and has_symbol(value.text))

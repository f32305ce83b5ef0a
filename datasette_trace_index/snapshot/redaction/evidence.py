"""All that a careful reader would notice of a value: its traits, its line, the lines above it and its setting.

Nothing is judged here. Each piece of evidence is a row of `weights.tsv`, which says what it counts for.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .below import heading_over
from .cues import KEY, PASSWORD, SECRET, TOKEN, Cue, cues_in
from .expectation import Expectation, File, Voice
from .lines import QUOTE, QUOTES, Value, has_host_after
from .shapes import (
    GRAMMAR,
    SYMBOL,
    UUID,
    Shape,
    is_everyday,
    is_spelled_with_digits,
    makeup_of,
    may_be_a_passphrase,
    names_a_secret,
    shape_of,
)
from .ties import Link, Tie
from .words import LISTS, listed, words_of

NEAR = 160  # characters
# Where the setting says that a value is a secret, doubt means removal.
SAID_TO_BE_SECRET = "said to be a secret"
# Where it can hardly be anything else, it goes whatever it looks like and whatever else is spoken of.
HANDED_OVER = "handed over as a secret"
# Commits and checksums are everywhere in an agent's work, so their shape alone never removes one.
A_PLAIN_CHECKSUM = "a checksum, far from any cue"

_TOPICS = {topic: listed("topics", topic) for topic in LISTS["topics"]}
_OF_SECRETS = _TOPICS["login"] | _TOPICS["encryption"]
_CHECKSUM = re.compile(r"^(?:[0-9a-f]{40}|[0-9a-f]{64})$")
_PASSWORD_OPTION = re.compile(r"(?<!\S)(?<!mkdir )(?:-[a-z]?[pP][ =]?|-w ?|/[a-z]?[pP][ :])\Z")
_KEY_OPTION = re.compile(r"(?<!\S)-[kKcA] \Z")
_CONSTANT = re.compile(r"\b[A-Z][A-Z\d_]{2,} ?= ?\Z")
_TRAITS = {
    trait: re.compile(pattern).search
    for trait, pattern in {
        "in small letters": r"^[^A-Z]*[a-z][^A-Z]*$",
        "in capitals": r"^[^a-z]*[A-Z][^a-z]*$",
        "begins with a capital": r"^[A-Z][a-z]",
        "has a capital inside": r"[a-z\d][A-Z]",
        "has a digit": r"\d",
        "begins with 0x": "^0x",
        "is in snake case": r"^[A-Za-z][a-z\d]*(?:_[a-z\d]+)+$",
        "has a digit inside a word": r"[a-z]\d[a-z]",
        "has two digits in a row": r"\d\d",
        "ends in digits": r"\d\d[!@#$%^&*?]*$",
        "is words with digits": r"^[A-Za-z][a-z]{2,}(?:[\W_]?\d*[A-Z][a-z]+)*[\W_]?\d+(?:[A-Z][a-z]{2,})*\W*$",
        "has a digit between words": r"[a-z]{3}\d+[A-Z][a-z]{2}",
        "has a year": r"(?<!\d)(?:19|20)\d\d(?!\d)",
        "has a size in bits": r"^(?=.{,19}$).*(?<!\d)(?:16|32|64|86|128|256|384|512|1024|2048|4096|509|25519)(?!\d)",
        "has a symbol": SYMBOL.pattern,
        "ends in a symbol": r"\w[!#$%]+$",
        "begins with a symbol": r"^\W",
        "has a hyphen": "-",
        "has an underscore": "_",
        "has a dot": r"\.",
        "has a slash": r"^(?![A-Za-z0-9+/]{20,}=*$).*[/\\]",
        "has a colon or a comma": "[:,;|]",
        "has a bracket": r"[()\[\]{}<>]",
        "has a quote or an equals sign": r"[\"`]|=[^=]",
        "has other letters": r"[^\0-~]",
        "is padded": "=$",
        "is in even groups": r"^(?:\w{4}(?:[- ]\w{4})+|\w{5}(?:-\w{5})+|\w{6}(?:-\w{6})+)$",
        "is small words and hyphens": r"^[a-z\d]+(?:[-.][a-z\d]+)+$",
        "is a compound adjective": r"^[A-Za-z]+\d*-[a-z]{3,}(?:ed|ive|able)$",
        "has a prefix": r"^[A-Za-z]{1,8}[_-][A-Za-z0-9]{12}",
        "has a key's prefix": r"(?i)^(?:[a-z]+_)?(?:sk|key|tok|api|pat|live|secret)[_-].{12}",
        "is a UUID": UUID.pattern,
        "is a catalogue's code": r"^[A-Z]{2,5}\d[A-Z\d]{2,10}$",
        "is a ULID": r"(?<![A-Za-z\d])01[A-Z\d]{24}$",
        "is a short hash": r"^[0-9a-f]{7,12}$",
        "is as long as a hash": _CHECKSUM.pattern,
        "is a constant's name": r"^[A-Z]+(?:_[A-Z]+\d?)+$",
        "is an expression": r"^[!&*@:$]*[A-Za-z_]{2}[\w$]{0,24}(?:[?!]?(?:\.|::|->)[A-Za-z_]{2}|[!?]?[(\[<])",
    }.items()
}
# These are matched against what stands just before a value, without its quote.
_LEADS = {
    lead: re.compile(rf"(?:{pattern})\Z").search
    for lead, pattern in {
        "first in its line": r"\A\s*(?:[-*•] |\d\d?[.)] )?",
        "after an equals sign": "=",
        "after a spaced equals sign": "[=>] ",
        "after a colon": ": *",
        "after a bracket": r"[(\[{] ?",
        "after a comma": ", ?",
        "after a slash": r"\S/",
        "after a word": r"\w +",
        "after -p": _PASSWORD_OPTION.pattern,
        "after the -p that prompts": r"\b(?:mysql|mariadb)\S* .*-p ",
        "after a short option": r"(?<!\S)-[A-Za-z][ =]?",
        "after -k or -c": _KEY_OPTION.pattern,
        "after a long option": r"(?<!\S)--?[a-z][\w-]+[ =]",
        "after a string": rf"{QUOTE}[\w.@\\ -]+{QUOTE}, ?",
        "after a name and a stroke": r"[\w.@-]{2}[`*]* / [`*]*|(?<![\w/.-])[a-z][\w.@-]*[:%]",
        "after an account": rf"(?i:\b(?:admin\w*|\w*root|sa|\w+@[\w.-]+))(?:{QUOTE})?(?:,? |[,:|] ?| [/|] )",
        "after two names and colons": r"\b[a-z]+:[a-z]+:",
        "after a login and a name": r"(?i:login|user\w*) [\w.@-]+ (?:using |with )?",
        "after a version in a link": r"/v\d/",
        "after a constant's name": _CONSTANT.pattern,
        "after echo": r"\b(?:echo|printf|send|sendline)(?: -n| '%s')?[ (]",
    }.items()
}
_TRAILS = {
    trail: re.compile(pattern).match
    for trail, pattern in {
        "last in its line": r"[.,;]?\s*(?:$|\x02|#|//)",
        "before more words": r" [^\W\d]",
        "before grammar": rf" (?:{'|'.join(sorted(GRAMMAR))})\b",
        "before a comma or a bracket": r"[,;)\]}]",
        "before a colon or an equals sign": r" ?[:=(]",
        "before a path goes on": r"[/.]\w",
        "before a pipe": r" ?\| ?[a-z]",
    }.items()
}
_AMBIGUOUS = re.compile(r"(?i)(key|token|secret|pass|pin|seed|sid|auth|credential)s?$")
_DIRECT = (Link.ASSIGNED, Link.OPTION, Link.VALUE_KEY, Link.COLUMN, Link.PLACE)
_OPENING = re.compile(rf"{QUOTE}\Z")
_WRAPPED = re.compile(r"(?:[A-Za-z0-9+/]{60}|-----)\s*\n\Z")
_IN_A_LOGIN = re.compile(
    r"(?i)(?:connect|login|auth|credential|bind|crypt|unlock)\w{0,20}\([^()]*,[^()]*(?:\w\()?\Z"
)
_STEM = re.compile(r"[\w.@-]{3,40}[_.@-](?=[^\W_]{1,8}$)")
_ONE_KEY = re.compile(r"[\w+/=-]{20,}")
_STANDS_ALONE = re.compile(r"(?:^|[\s:：(])\Z")
_BEFORE_A_COMMIT = re.compile(r"\b(?:fixed|introduced|landed|merged|reverted) in \Z")
_SENTENCE_END = re.compile(r"[.!?;](?: |$)|[。！？]")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//) ")
_CLOSING = re.compile(QUOTE)
_OWN_NAME = re.compile(rf"(?<![\w.-])([\w.-]++)(?:{QUOTE})?(?: *[=:|>] *| +|\()\Z")


class Surroundings(NamedTuple):
    line: str
    cues: list[Cue]
    file: File
    expected: Expectation
    continued: str  # the earlier lines of a command that goes on in this one
    above: str
    below: str
    is_long: bool  # the whole text


def evidence_of(value: Value, ties: list[Tie], around: Surroundings) -> set[str]:
    start, line = max(value.start - NEAR, 0), around.line
    before = _OPENING.sub("", ((around.continued if not start else "") + line[start : value.start])[-NEAR:])
    closing = _CLOSING.match(line, value.end) if value.is_quoted else None
    after = line[closing.end() if closing else value.end :][:60]
    evidence = {"any value", *_traits(value.text[:200]), *_setting(around.file, around.expected)}
    evidence.update(each for tie in ties for each in _tied(tie, around.file))
    evidence.update(_standing(value, before, around))
    if _is_said_to_be_secret(value, before, after, ties, around):
        evidence.add(SAID_TO_BE_SECRET)
    if _is_the_password_asked_for(value, ties, around) or _is_a_key_in_chat(value, before, after, around):
        evidence.add(HANDED_OVER)
    if any(tie.link in _DIRECT and tie.strength >= TOKEN for tie in ties):
        # What names a value outright decides, whatever else is spoken of around it.
        return evidence | {"named outright", *_trails(after)}
    evidence.update(_leads(before[-40:]), _trails(after), _words_around(value, before, after, around))
    if all(tie.link in (Link.ANSWER, Link.PART_OF_AN_ANSWER) for tie in ties):
        evidence.update(_asked_with(value, around))
    is_far_from_cues = not ties and not _speaks_of_secrets(before, around)
    if is_far_from_cues and around.is_long:
        evidence.add("in a long text, far from any cue")
    if _CHECKSUM.match(value.text) and (is_far_from_cues or (not ties and _BEFORE_A_COMMIT.search(before))):
        evidence.add(A_PLAIN_CHECKSUM)
    return evidence


def _is_the_password_asked_for(value: Value, ties: list[Tie], around: Surroundings) -> bool:
    is_the_answer = around.expected.is_outright and any(tie.link is Link.ANSWER for tie in ties)
    return is_the_answer and may_be_a_passphrase(value.text)


def _is_a_key_in_chat(value: Value, before: str, after: str, around: Surroundings) -> bool:
    """A long random word in a sentence about a key, such as "here is the key for the tile server …"."""
    voice = around.expected.voice
    if voice not in (Voice.PERSON, Voice.AGENT):
        return False
    if not _ONE_KEY.fullmatch(value.text) or shape_of(value.text) not in (Shape.HASH, Shape.GENERATED):
        return False
    if voice is Voice.AGENT and (UUID.search(value.text) or _CHECKSUM.match(value.text)):
        return False  # it names commits and ids in any sentence
    lead = _SENTENCE_END.split(before)[-1]
    if (
        not _STANDS_ALONE.search(lead)
        or _BEFORE_A_COMMIT.search(lead)
        or not _TOPICS["public"].isdisjoint(words_of(lead))
    ):
        return False
    return any(cue.names_it and cue.strength >= KEY for cue in _cues_in_sentence(before, after))


def _cues_in_sentence(before: str, after: str) -> list[Cue]:
    return cues_in(f"{_SENTENCE_END.split(before)[-1]} {_SENTENCE_END.split(after)[0]}")


def _is_said_to_be_secret(
    value: Value, before: str, after: str, ties: list[Tie], around: Surroundings
) -> bool:
    shape = shape_of(value.text)
    if shape is Shape.GENERATED and len(value.text) >= 20 and not ties and _CONSTANT.search(before):
        return _TOPICS["public"].isdisjoint(words_of(before)[-3:])
    if shape >= Shape.HOMEMADE and around.expected.voice is Voice.PERSON and not ties:
        return any(cue.names_it and cue.strength >= PASSWORD for cue in _cues_in_sentence(before, after))
    if shape >= Shape.HOMEMADE:
        return any(
            (tie.link in _DIRECT and tie.strength >= SECRET)
            or (tie.link is Link.SAID and tie.strength >= PASSWORD)
            for tie in ties
        )
    is_a_name = shape < Shape.NUMBERED and not makeup_of(value.text).other_words
    if is_a_name and (len(value.text) < 4 or " " in value.text or names_a_secret(value.text)):
        return False
    return any(_sets_a_password(tie, around) for tie in ties)


def _sets_a_password(tie: Tie, around: Surroundings) -> bool:
    """Whether it stands where neither a variable nor a label would."""
    text = tie.value.text
    is_a_literal = tie.value.is_quoted or around.file is not File.CODE
    is_no_word = is_a_literal and shape_of(text) >= Shape.NUMBERED and tie.strength >= PASSWORD
    if (around.file.is_settings or is_no_word) and tie.link in (*_DIRECT, Link.ANSWER):
        return tie.strength >= SECRET and not tie.name.lower().endswith("pin")  # which may be a chip's
    if tie.strength < PASSWORD or around.file is File.WORDING:
        return False
    if tie.link in (Link.COLUMN, Link.OPTION):
        return True
    if tie.link is Link.ASSIGNED and tie.name.isupper() and not tie.value.is_quoted:
        return around.file is not File.CODE  # as in an environment
    if tie.link is Link.SAID:
        return around.expected.voice is Voice.PERSON and text.isalnum() and not is_everyday(text)
    if tie.value.is_quoted:
        return text[0].islower() and tie.link not in (Link.BELOW, Link.LISTED)
    return tie.link is Link.NEXT_WORD and around.file.is_settings and shape_of(text) >= Shape.NUMBERED


def _speaks_of_secrets(before: str, around: Surroundings) -> bool:
    return (
        around.expected.asked > 0
        or any(cue.names_it for cue in (*around.cues, *cues_in(_line_above(around))))
        or not _OF_SECRETS.isdisjoint(words_of(before))
        or any(option.search(before) for option in (_PASSWORD_OPTION, _KEY_OPTION))
    )


def _line_above(around: Surroundings) -> str:
    return around.above.rstrip().rpartition("\n")[2]


@lru_cache(maxsize=1 << 12)
def _traits(text: str) -> list[str]:
    makeup = makeup_of(text)
    meanings = {
        "names a secret": names_a_secret(text),
        "is an everyday word": is_everyday(text),
        "spells a word with digits": is_spelled_with_digits(text),
        "has grammar": " " in text and not GRAMMAR.isdisjoint(text.lower().split()),
    }
    return [
        *(trait for trait, has in _TRAITS.items() if has(text)),
        *(meaning for meaning, holds in meanings.items() if holds),
        *_at_least("length", len(text), (6, 8, 10, 12, 16, 20, 32)),
        *_at_least("words of the trade", makeup.trade_words, (1, 2, 3)),
        *_at_least("other words", makeup.other_words, (1, 2, 3, 4, 8)),
        *_at_least("jumbled characters", makeup.jumbled, (4, 10, 16)),
    ]


@lru_cache(maxsize=1 << 12)
def _leads(before: str) -> list[str]:
    return [lead for lead, follows in _LEADS.items() if follows(before)]


def _trails(after: str) -> list[str]:
    return [trail for trail, precedes in _TRAILS.items() if precedes(after)]


def _standing(value: Value, before: str, around: Surroundings) -> Iterator[str]:
    quote = around.line[value.start - 1 : value.start]
    if quote and quote in QUOTES:
        yield "in backticks" if quote == "`" else "quoted"
    elif not value.is_quoted:
        if around.file is File.CODE and _may_be_a_variable(value, before):
            yield "bare in source code"
        if " " in value.text:
            yield "several bare words"
    if has_host_after(around.line, value):
        yield "between a user and a host"
    if len(value.text) > 3 and value.text in around.expected.call:
        yield "named by the call"
    others = f"{around.above}\n{around.line[: value.start]}\n{around.line[value.end :]}\n{around.below}"
    if "/" + value.text in others or "." + value.text in others:
        yield "also in a path or an expression"
    if not around.expected.asked and _WRAPPED.search(around.above[-200:]):
        yield "in wrapped Base64"
    if around.file is File.UNKNOWN and not (around.above.strip() or around.below.strip()):
        yield "in the only line"


def _may_be_a_variable(value: Value, before: str) -> bool:
    """Nothing in a string is one, and no odd word in a comment."""
    if before.count('"') % 2 or before.count("'") % 2:
        return False
    return shape_of(value.text) < Shape.HASH or not _COMMENT.search(before)


def _tied(tie: Tie, file: File) -> Iterator[str]:
    link = tie.link.name.lower().replace("_", " ")
    yield from _at_least("tied: cue", tie.strength, range(KEY, PASSWORD + 2))
    yield f"tied: {link}"
    if tie.strength >= PASSWORD and tie.link is not Link.PLACE:
        yield f"tied: {link}, password"
    if re.search("(?i)(?<!send.)(?:key|token|secret|word)s$", tie.name):
        yield "tied to a plural"
    if tie.strength >= PASSWORD and tie.link in (Link.SAID, Link.NEXT_WORD) and tie.value.is_quoted:
        yield "a password's quotation"
    if word := _AMBIGUOUS.search(tie.name):
        yield f"tied to the word {word[1].lower()}"
    if tie.link is Link.ASSIGNED and tie.name.isupper():
        yield "tied to a constant"
    if (
        tie.strength >= PASSWORD
        and tie.link in (Link.ASSIGNED, Link.VALUE_KEY, Link.COLUMN)
        and file is not File.WORDING
    ):
        if file.is_settings:
            yield "a password's setting"
        if tie.value.is_quoted:
            yield "a password's string"


def _words_around(value: Value, before: str, after: str, around: Surroundings) -> Iterator[str]:
    name = _OWN_NAME.search(before[-60:])
    named = [word for word in words_of(name[1]) if not word.isdigit()] if name else []
    places = {
        "as its name": "".join(named[-1:]),
        "just before": " ".join(words_of(before[-40:])[-3:]),
        "before": before,
        "after": after,
        "in the line above": _line_above(around),
        "in its heading": heading_over(value, around.line, around.above),
    }
    for place, text in places.items():
        yield from _topics(text, place)
    if makeup_of(f"{before[-60:]} {after}").other_words > 2:
        yield "among other words"  # as in another language
    if value.is_quoted and _IN_A_LOGIN.search(before):
        yield "a string in a call to log in"
    if _has_a_sibling(value.text, around):
        yield "one of a series"
    for cue in around.cues:
        if cue.end <= value.start <= cue.end + NEAR or value.end <= cue.start <= value.end + NEAR:
            yield from _cue(cue, "before" if cue.end <= value.start else "after")
    yield from _cues(places["in its heading"], "in its heading")
    yield from _cues(places["in the line above"], "in the line above")
    yield from _cues(around.above[-200:], "in the lines above")
    yield from _at_least("grammar before", sum(word in GRAMMAR for word in before.lower().split()), (1, 3))


def _has_a_sibling(value: str, around: Surroundings) -> bool:
    """Whether another word near by differs only in its last part, as the ids of one tracker do."""
    stem = _STEM.match(value)
    near = f"{around.above}\n{around.line}\n{around.below}"
    return stem is not None and near.count(stem[0]) > near.count(value)


def _asked_with(value: Value, around: Surroundings) -> list[str]:
    """What a call or a question speaks of. A message that says more than the value may have changed the subject."""
    call = around.expected.call
    if around.expected.voice is not Voice.PERSON:
        return [*_topics(call, "in the call"), *_cues(call, "in the call")]
    is_an_answer = len(around.line) < len(value.text) + 16 and not around.above
    return _topics(call, "in the question") if is_an_answer and "?" in call else []


@lru_cache(maxsize=256)
def _setting(file: File, expected: Expectation) -> list[str]:
    where = f"in {file.value}" if file is not File.UNKNOWN else f"from {expected.voice.value}"
    return [
        where,
        *_at_least("asked for", expected.asked, range(KEY, PASSWORD + 1)),
    ]


@lru_cache(maxsize=1 << 13)
def _topics(text: str, place: str) -> list[str]:
    words = words_of(text)
    return [f"{topic} word {place}" for topic, known in _TOPICS.items() if not known.isdisjoint(words)]


@lru_cache(maxsize=1 << 12)
def _cues(text: str, place: str) -> set[str]:
    return {each for cue in cues_in(text)[:8] for each in _cue(cue, place)}


def _cue(cue: Cue, place: str) -> list[str]:
    if not cue.names_it:
        return [f"public key {place}" if cue.strength < KEY else f"mention {place}"]
    return _at_least(f"cue {place}", max(cue.strength, KEY), range(KEY, PASSWORD + 1))


def _at_least(name: str, amount: int, steps: range | tuple[int, ...]) -> list[str]:
    return [f"{name} {step}+" for step in steps if amount >= step]

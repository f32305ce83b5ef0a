"""Telling a value that means something wherever it stands from a word, a name in code or a stand-in."""

import re
from functools import cache

_WORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[\x80-\xff]+")
_RUN = re.compile(rb"[A-Za-z0-9]{8,}")
_HASH_OR_UUID = re.compile(
    rb"(?i)(?:sha\d+[:-].*|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)
_STAND_IN = re.compile(
    rb"""(?sx)
      \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|\d|(?i:env):\w+)(?:[/:@].*)?  # a variable
    | .*(?:\$\{|\{\{|\#\{).*\}.* | \$[{(].* | \{\{.* | \{[\w.\[\]'"!:()]*\}? | %(?:\w+%|\(\w+\)s|[a-z])
    | <[^<>]*> | <[A-Za-z_-]+ | \[[A-Za-z_ -]*\]? | __\w+__
    | [\w.-]{0,16}(?:\.\.\.|\xe2\x80\xa6|\*\*\*+|[xX]{6,}) | (?:\xe2\x80\xa2|[\W_]|[xX])* (?<![\x80-\xa1\xa3-\xff])
    | (?i:(?:[a-z]+[_-]){0,3}(?:your|insert|replace|enter)[a-z_ -]*|[a-z_-]+[_-]here|placeholder)
    | .*REDACTED.* | (?i:redacted)"""
)
# Stock account names and passwords, first names that are words too, and words of the trade.
_COMMON = b"""
    abc abcd about access account admin administrator agent agents alpine amber anonymous ansible antigravity
    apache api app apps appuser archive art assets assistant auth azure azureuser backup bar bash baz bearer
    bill bin blog bob bot browser build builder buildkite cache change changeit changeme chase chat circleci
    claude cloud code coder codespace codespaces codex components config container cookie copilot core cursor
    daemon dashboard database dawn dean debian demo deploy deployer desktop dev developer devel docker docs
    documents downloads drew dummy email example fake fedora feed foo foobar frank gemini git github gitlab
    gitpod golang grace grant guest guide hello home homebrew hope hunter images index ivy jack java javascript
    jenkins jovyan june kali letmein library linux linuxbrew local localhost login mac macos mail main mark
    master max media miles mock mongo mongodb myapp myname mypassword myproject mysecret myself mysql myuser
    nginx nobody node nonroot oauth office openai opensuse operator oracle owner page pages pass passwd password
    pat person playwright postgres postgresql private prod production profile project projects public python
    qwerty rabbitmq ray react redis refresh repo rich rob root rose ruby runner runneradmin rust sample sandbox secret
    secrets server service session settings shared shell site someone somebody someuser src staff staging
    student super support system temp test tester testing testpass testuser tmp token travis ubuntu unknown
    user username users vagrant vault victor vscode web welcome will windows work worker workspace www you
    yourname yourusername anthropic datasette haiku markdown opus pagefind snapshot sonnet sqlite timeline
    traces transcript activity analytics billing calendar contact details edit explore explorer favorites
    messages notifications overview preferences privacy register reports search signin signup"""


def words_of(value: bytes) -> list[bytes]:
    """The parts of `snake_case`, `camelCase` or any other spelling, in lower case."""
    return [word.lower() for word in _WORD.findall(value)]


def is_common(value: bytes) -> bool:
    """Whether it is made of everyday words and small numbers, so that it occurs in texts by chance."""
    words = words_of(value)
    if len(words) >= 4 and looks_random(value):
        return False
    return all(word in _vocabulary() or len(word) <= (4 if word.isdigit() else 2) for word in words)


def looks_random(value: bytes) -> bool:
    return any(map(_is_random_run, _RUN.findall(value)))


def _is_random_run(run: bytes) -> bool:
    """Names are made of words: they seldom change between digits, capitals and small letters, and have vowels."""
    words = _WORD.findall(run)
    word_length = len(run) / len(words)
    letters = run.translate(None, b"0123456789")
    has_digits = len(letters) < len(run)
    if len(words) >= (4 if has_digits else 7) and word_length < (3.5 if has_digits else 2.8):
        return True
    if max(map(len, words)) >= 20 or (has_digits and len(run) >= 20 and word_length < 8 and _one_case(run)):
        return True
    lacks_vowels = len(letters.lower().translate(None, b"aeiouy")) > 0.74 * len(letters)
    return len(letters) >= 12 and lacks_vowels and word_length < 5 and not _is_mostly_words(run)


def is_opaque(value: bytes) -> bool:
    """Weaker than `looks_random`, for a value that its name already casts doubt on."""
    return looks_random(value) or (
        max(map(len, _RUN.findall(value)), default=0) >= 12 and not _is_mostly_words(value)
    )


def _is_mostly_words(value: bytes) -> bool:
    return sum(len(word) for word in words_of(value) if len(word) > 2 and word in _vocabulary()) >= 0.4 * len(
        value
    )


def is_hash_or_uuid(value: bytes) -> bool:
    return _HASH_OR_UUID.fullmatch(value) is not None


def is_stand_in(value: bytes) -> bool:
    """`$TOKEN`, `<YOUR_TOKEN>`, `****` and the like, or nothing at all."""
    return len(value) < 200 and _STAND_IN.fullmatch(value) is not None


def is_distinctive_secret(value: bytes) -> bool:
    """Whether it can be replaced everywhere, and not only where its context shows what it is."""
    words = words_of(value)
    if len(value) < 8 or len(set(value)) < 4:
        return False
    if is_common(value):
        # Many words, or words with digits and a symbol, do not come together by chance.
        has_symbol = re.search(rb"[!@#$%^&*+?~]", value) is not None
        return len(words) >= 4 or (has_symbol and len(words) > 1)
    return len(words) > 1 or len(value) >= 12 or not value.isascii()


def is_distinctive_name(name: bytes) -> bool:
    return len(name) >= 4 and not name.isdigit() and not is_common(name.lower())


def _one_case(run: bytes) -> bool:
    return run.islower() or run.isupper()


@cache
def _vocabulary() -> frozenset[bytes]:
    # Python's manual is a sample of technical English that every installation has.
    from pydoc_data.topics import topics

    manual = b" ".join(set(" ".join(topics.values()).encode().split()))
    return frozenset(_COMMON.split()) | frozenset(re.findall(rb"(?<![A-Za-z])[a-z]+", manual))

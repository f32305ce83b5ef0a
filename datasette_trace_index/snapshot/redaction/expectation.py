"""What a file's name, a command or a question leads a reader to expect of a text."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from .cues import KEY, PASSWORD, SECRET, TOKEN, cues_in
from .setting import RECORD, Setting
from .words import LISTS, listed, words_of


class File(Enum):
    UNKNOWN = "a text"
    SECRETS = "a file of secrets"
    ENVIRONMENT = "an environment file"
    SETTINGS = "a file of settings"
    RECORDS = "a table of data"
    CODE = "source code"
    PROSE = "a document"
    WORDING = "translations"

    @property
    def holds_secrets(self) -> bool:
        return self in (File.SECRETS, File.ENVIRONMENT)

    @property
    def is_settings(self) -> bool:
        """Whether a bare word in it is a value, and no variable."""
        return self.holds_secrets or self is File.SETTINGS


_LANGUAGES = "ar|cs|da|de|el|en|es|fa|fi|fr|he|hi|hu|id|it|ja|ko|nb|nl|no|pl|pt|ro|ru|sv|th|tr|uk|vi|zh"
_FILES = {
    File.WORDING: r"(?:^|/)(?:locales?|i18n|l10n|lang|translations?|values-\w+)/|\.(?:po|arb|xlf|resx|strings|ftl)$"
    rf"|(?:^|/)(?:strings\.xml|messages\w*\.properties|(?:{_LANGUAGES})(?:[_-][a-z]{{2,4}})?\.(?:json|ya?ml))$",
    File.CODE: r"\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|cs|fs|php|swift|dart|exs?|erl|hs|lua|pl|r|jl|c|cc"
    r"|cpp|h|m|ino|hpp|sol|clj|groovy|zig|nim|ml|vb|ps1|vue|svelte|html|css|lock|sum|pub"
    r"|prisma|graphql|proto)$",
    File.ENVIRONMENT: r"(?:^|[/.])(?:env|s3cfg|tfvars|tfstate|dev\.vars"
    r"|(?<=\.)(?!bash|zsh|vim|eslint|prettier|babel)[a-z]+rc)"
    r"(?:$|[._-](?!example|sample|template|dist))",
    File.SECRETS: r"(?:^|[/._-])(?:netrc|pgpass|shadow|vault|key|keyfile|token|creds|cookies"
    r"|auth\.(?:json|txt)|userlist|logins?)"
    r"(?:$|[._-])|\.(?:keys|cookie)$|secrets|credentials|\.auth/|htpasswd",
    File.PROSE: r"\.(?:mdx?|rst|adoc)$",
    File.RECORDS: r"\.[ct]sv$",
    File.SETTINGS: r"(?:\.(?:ya?ml|ini|cfg|cnf|conf|config|properties|toml|service|nmconnection|tf|hcl)|rc)$|^/?etc/",
}
_FILE_PATTERNS = {file: re.compile(pattern) for file, pattern in _FILES.items()}
_PRINTS_A_SECRET = re.compile(rf"(?x)(?<![\w-])(?:{LISTS['programs']['printing']})")
_GIVES_A_PASSWORD = re.compile(rf"(?x)(?<![\w-])(?:{LISTS['programs']['giving_a_password']})[^|;&>\n]*$")
_ASKING, _CHOOSING = listed("questions", "asking"), listed("questions", "choosing")
_ABOUT = listed("around_a_cue", "about")
_LOOKING = listed("programs", "looking")
_FILE_IN_A_COMMAND = re.compile(
    r"\b(?:cat|head|tail|less|bat|type|Get-Content|sed|nl)\b[^|;&<>\n]{0,200}?([^\s|;&<>\"']+)[\"']? *(?:$|[|;&\n]|2>)"
)


@lru_cache(maxsize=1024)
def file_named(path: str) -> File:
    path = path.lower().replace("\\", "/")
    name = path.rpartition("/")[2]
    for file, pattern in _FILE_PATTERNS.items():
        if file is File.SECRETS and _strongest(re.sub(r"\W", " ", name)) >= SECRET and name != "passwd":
            return file
        # A project's own name says nothing of its files.
        if pattern.search(path if file is File.WORDING else "/".join(path.split("/")[-2:])):
            return file
    return File.UNKNOWN


class Voice(Enum):
    PERSON = "a person"
    AGENT = "an agent"
    COMMAND = "a command line"
    FORM = "a tool that fills in forms"
    OTHER = "a tool or a file"


class Expectation(NamedTuple):
    file: File
    asked: int  # the strength of the secret that the text is an answer to
    reason: str
    voice: Voice
    call: str  # the command, the file's name, the tool or the question
    is_outright: bool  # a password was asked for, and nothing else


@lru_cache(maxsize=256)
def expectation_of(setting: Setting) -> Expectation:
    is_output = setting.role == "tool.output"
    printed = _FILE_IN_A_COMMAND.search(setting.command) if is_output else None
    path = printed[1] if printed else setting.path.partition("\n")[0]
    file = File.WORDING if setting == RECORD else file_named(path)  # it may hold anything
    asked, reason = 0, ""
    if setting.question:
        asked, reason = _asked_by_question(setting.question[-300:]), "said when asked for a secret"
    elif file is File.SECRETS:
        asked, reason = max(_strongest(re.sub(r"\W", " ", path[-40:])), SECRET), f"in {file.value}"
    elif file is File.ENVIRONMENT:
        asked, reason = TOKEN, f"in {file.value}"
    elif is_output and file is not File.CODE:
        asked, reason = _asked_by_call(setting), "printed by a call for a secret"
    call = (
        setting.question[-200:]
        or path[-40:].rpartition(".")[0]
        or path[-40:]
        or (setting.command[:200] if is_output else "")
    )
    if not (call or setting.command):
        call = f"{setting.tool} {setting.arguments[:200] if is_output else ''}"
    is_outright = asked >= SECRET and (
        _asks_outright(setting.question[-300:]) or (is_output and _GIVES_A_PASSWORD.search(setting.command))
    )
    return Expectation(file, asked, reason, _voice_of(setting), call, bool(is_outright))


def _voice_of(setting: Setting) -> Voice:
    if setting.role.startswith("human."):
        return Voice.PERSON
    if setting.role.endswith(".shell"):
        return Voice.COMMAND
    if setting.role == "agent.tool_call" and not {"fill", "type"}.isdisjoint(words_of(setting.tool)):
        return Voice.FORM
    return Voice.AGENT if setting.role.startswith("agent.") and not setting.tool else Voice.OTHER


def _sentences(question: str) -> list[str]:
    return re.split(r"(?<=[.?!。？])\s+|\n", question.strip().lower())


def _asks_outright(question: str) -> bool:
    last = _sentences(question)[-1]
    return _has_an_asking_word(last) and _asked_by_question(last) == PASSWORD


def _has_an_asking_word(text: str) -> bool:
    said = re.findall(r"[\w']+", text)
    return any(word in said if word.isascii() else word in text for word in _ASKING)


def _asked_by_question(question: str) -> int:
    sentences = _sentences(question)
    strength = _strongest(question)
    asked = next((each for each in reversed(sentences) if each.rstrip("* ").endswith(("?", "？"))), "")
    words = re.findall(r"[\w']+", asked)
    if (words and words[0] in _CHOOSING and "have" not in words) or not _ABOUT.isdisjoint(words[:3]):
        return max(strength - 2, 0)
    asks = _has_an_asking_word(question.lower()) or question.rstrip().endswith(":")
    return strength if asks else min(strength, SECRET)


def _asked_by_call(setting: Setting) -> int:
    if not setting.command:
        is_search = not _LOOKING.isdisjoint(words_of(setting.tool))
        return 0 if is_search else _strongest(f"{setting.tool} {setting.arguments[:200]}".replace("_", " "))
    asked = 0
    for command in re.split(r"&&|[;\n]", setting.command.partition("<<")[0])[-6:]:
        if re.search(r"pubkey|pubout|keygen -y|public.?key", command):
            return 0
        if _PRINTS_A_SECRET.search(command) and "ls" not in command.split()[:3]:
            asked = max(asked, SECRET)
        if not re.search(r"(?i)echo|print|write-", command):
            command = re.sub(r"\$\{?[\w:]+", "", command)
        if (
            (_LOOKING.isdisjoint(command.split()[:2]) and "ls" not in command.split()[:3])
            or "cut " in command
            or "credential" in command
        ):
            # In `PASSWORD=… psql` and `--token …` the command is given one, and need not print it.
            asked = max(
                asked,
                _strongest(
                    re.sub(r"\bpwd\b|(?<![\w-])\w+=\S+|--[\w-]+ [^\s-]\S*\d\S*|-H +(['\"]).*?\1", "", command)
                ),
            )
    return asked


def _strongest(text: str) -> int:
    strengths = (cue.strength if cue.names_it else min(cue.strength, KEY) for cue in cues_in(text))
    strongest = min(max(strengths, default=0), PASSWORD)
    return TOKEN if strongest == KEY else strongest

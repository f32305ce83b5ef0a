"""Shell scripts to fragments: statements, their programs and their redirects."""

import re
from functools import lru_cache
from itertools import count, pairwise
from threading import get_ident
from typing import TYPE_CHECKING

from ..model.shell import ByteRange, Invocation, PipelinePlace, Redirect, ShellFragment, Statement
from ..model.text import bound_text, utf8_prefix
from .programs import SHELLS, programs_run

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# Past any of these a fragment is partial. They count work, not seconds, so every machine gives the same facts.
MAX_PARSED_BYTES = 64 * 1024
# A word holds the text of all that is nested in it, so depth multiplies the size of the result.
MAX_DEPTH = 16
# An unfinished pipeline takes memory in the square of its length: 17 MB at this one.
MAX_PIPES = 1000
# The scanner goes back over a line at each error or `$` in a heredoc. A sound 64 KiB takes a few thousand reads.
_MAX_READS, _READ_BYTES = 20_000, 256
# What is parsed of a script that needs more reads. So little cannot.
_OPENING_BYTES = 1024
_MAX_PARSES = 4

_OPTIONS_WITH_A_VALUE = re.compile(r"[-+][a-zA-Z]*[oO]|--rcfile|--init-file")

_BUILT_INS = frozenset(("declaration_command", "unset_command"))
_ASSIGNMENTS = frozenset(("variable_assignment", "variable_assignments"))
_COMPOUNDS = frozenset(
    (
        "subshell",
        "compound_statement",
        "if_statement",
        "for_statement",
        "c_style_for_statement",
        "while_statement",
        "case_statement",
        "function_definition",
    )
)
_REDIRECTS = frozenset(("file_redirect", "heredoc_redirect", "herestring_redirect"))
_SUBSTITUTIONS = frozenset(("command_substitution", "process_substitution"))
_BODIES = frozenset(("do_group", "elif_clause", "else_clause", "case_item"))
# The grammar hangs a redirect on the whole list before it, and puts what follows a heredoc's
# delimiter inside the redirect. So these are read flat, and operators join statements as bash does.
_FLATTENED = frozenset(("list", "pipeline", "redirected_statement", "negated_command", "ERROR"))
_OPERATORS = frozenset(("&&", "||", ";", "&", "|", "|&"))

# The scanner hands characters to the C library's isdigit, which crashes on large code points.
_MASK_NON_ASCII = bytes(range(128)) + b"_" * 128
_SUBSTITUTES = re.compile(rb"[$<>`](?:\(|(?<=`))")
_PLAIN_WORDS = re.compile(rb"[\w./~-]++(?: [\w./~:=,@%+ -]++)?")
_LITERAL = re.compile(
    r"""(?:[^'"\\$`(]++|\\.|'[^']*+'|"(?:[^"\\$`]++|\\.|\$(?![\w{(\[@*#?$!-]))*+")*+""", re.S
)
_SIMPLY_QUOTED = re.compile(r"""'[^']*+'|"[^"\\$`]*+\"""")
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\\n|\\(.)""", re.S)
_ESCAPE_IN_DOUBLE_QUOTES = re.compile(r"""\\(?:\n|([$`"\\]))""")


# Agents run the same commands again and again. Callers must not change what they are given.
@lru_cache(maxsize=256)
def parse_fragments(language: str, script: str, max_text_bytes: int) -> list[ShellFragment]:
    """The script, then each literal script that it hands to a shell's `-c`. Only "bash" is parsed."""
    if language != "bash":
        return [ShellFragment(bound_text(script, max_text_bytes), language, "partial", [])]
    fragments = []
    scripts = [(script, 0)]
    for script, depth in scripts:
        text = bound_text(script, max_text_bytes)
        source = utf8_prefix(text.value.encode(), MAX_PARSED_BYTES)
        walk = _walk(b"|".join(source.split(b"|", MAX_PIPES + 1)[: MAX_PIPES + 1]), depth)
        is_whole = walk.is_whole and len(walk.source) == text.full_bytes
        fragments.append(
            ShellFragment(text, language, "complete" if is_whole else "partial", walk.statements)
        )
        scripts += walk.inner_scripts
    return fragments


def own_scripts(fragments: list[ShellFragment]) -> list[tuple[str, str]]:
    """The language and text of each script that gave these fragments, without those that were found inside one."""
    scripts, at = [], 0
    while at < len(fragments):
        language, text = fragments[at].language, fragments[at].text
        scripts.append((language, text.value))
        is_last = at + 1 == len(fragments)
        at += 1 if is_last else len(parse_fragments(language, text.value, text.full_bytes))
    return scripts


@lru_cache(maxsize=8)
def _parser(thread: int) -> "Parser":
    """A parser keeps its buffers from script to script, and cannot be shared between threads."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _parse(source: bytes) -> "Node | None":
    """None if it takes too many reads."""
    if len(source) <= _OPENING_BYTES:
        return _parser(get_ident()).parse(source).root_node
    reads = count()

    def read(offset: int, _: object) -> bytes:
        return source[offset : offset + _READ_BYTES] if next(reads) < _MAX_READS else b""

    root = _parser(get_ident()).parse(read).root_node
    return root if next(reads) <= _MAX_READS else None


def _walk(source: bytes, depth: int) -> "_Walk":
    """The grammar reads a copy in which what it gets wrong is replaced, byte for byte."""
    # It drops a lone dash before a heredoc.
    copy = bytearray(source.translate(_MASK_NON_ASCII).replace(b" - <<", b" _ <<"))
    for _ in range(_MAX_PARSES):
        if (root := _parse(bytes(copy))) is None:
            return _walk(utf8_prefix(source, _OPENING_BYTES), depth)
        walk = _Walk(source, depth)
        walk.sequence(root.children, None)
        walk.is_whole &= not (root.has_error or walk.missed_ends)
        if not walk.missed_ends:
            break
        for offset in walk.missed_ends:
            copy[offset] = ord(";")
    return walk


class _Walk:
    """One fragment's statements, each before those nested in it."""

    def __init__(self, source: bytes, depth: int) -> None:
        self.source = source
        self.depth = depth
        self.statements: list[Statement] = []
        self.inner_scripts: list[tuple[str, int]] = []
        self.missed_ends: list[int] = []
        self.pipelines = 0
        self.is_whole = True
        self.has_substitutions = _SUBSTITUTES.search(source) is not None

    def sequence(self, nodes: "list[Node]", parent: int | None) -> None:
        if self.depth > MAX_DEPTH:
            self.is_whole = False
            return
        self.depth += 1
        pending = nodes[::-1]
        last: int | None = None
        operator = "first"
        while pending:
            node = pending.pop()
            kind = node.type
            if kind == "command" or kind in _BUILT_INS:
                last, operator = self.open(node, parent, last, operator), "newline"
                self.command(node, last)
            elif kind in _FLATTENED:
                pending += node.children[::-1]
            elif kind in _OPERATORS:
                if last is not None and self.source.startswith(kind.encode(), node.start_byte):
                    operator = kind
            elif kind in _REDIRECTS:
                if (
                    last is None
                    or operator != "newline"
                    or self.ends_a_line(self.statements[last].range.end, node)
                ):
                    last, operator = self.open(node, parent, last, operator), "newline"
                pending += self.redirect(node, last)[::-1]
            elif kind in _COMPOUNDS:
                last, operator = self.open(node, parent, last, operator), "newline"
                self.sequence(node.children, last)
            elif kind in _ASSIGNMENTS or kind == "test_command":
                last, operator = self.open(node, parent, last, operator), "newline"
                self.substitutions(node, last)
            elif kind in _BODIES:
                self.sequence(node.children, parent)
            elif kind == "then":
                last, operator = None, "first"
            else:
                self.substitutions(node, parent)
        self.depth -= 1

    def ends_a_line(self, offset: int, following: "Node") -> bool:
        return b"\n" in self.source[offset : following.start_byte].replace(b"\\\n", b"")

    def words_of(self, node: "Node") -> "list[Node]":
        """After a pipeline of three, the grammar can take the next lines for more words: note where."""
        children = node.children
        if self.source.find(b"\n", node.start_byte, node.end_byte) >= 0 and node.type != "heredoc_redirect":
            words = pairwise(child for child in children if child.type != "comment")
            self.missed_ends += [a.end_byte for a, b in words if self.ends_a_line(a.end_byte, b)]
        return children

    def open(self, node: "Node", parent: int | None, last: int | None, operator: str) -> int:
        statement = Statement(ByteRange(node.start_byte, node.end_byte), [], [], parent, operator)
        if last is not None and operator in ("|", "|&"):
            upstream = self.statements[last]
            if upstream.pipeline is None:
                upstream.pipeline = PipelinePlace(self.pipelines, 0)
                self.pipelines += 1
            statement.pipeline = PipelinePlace(upstream.pipeline.id, upstream.pipeline.position + 1)
            statement.connector = upstream.connector
        self.statements.append(statement)
        return len(self.statements) - 1

    def command(self, node: "Node", position: int) -> None:
        statement = self.statements[position]
        if plain := _PLAIN_WORDS.fullmatch(self.source, statement.range.start, statement.range.end):
            words = plain[0].decode().split()  # half of all commands, and their nodes need not be made
        else:
            words = self.command_words(node, position)
        if not words or not words[0]:
            return
        program = _program(words.pop(0))
        statement.invocations.append(Invocation(program, words if plain else list(map(_unquoted, words))))
        *_, run = programs_run(statement.invocations[0])
        if run.program in SHELLS and (script := _script_argument(words[len(words) - len(run.argv) :])):
            self.inner_scripts.append((script, self.depth))

    def command_words(self, node: "Node", position: int) -> list[str]:
        words: list[str] = []
        source = self.source
        substitutes = self.has_substitutions and _SUBSTITUTES.search(source, node.start_byte, node.end_byte)
        for child in self.words_of(node):
            kind = child.type
            if kind in _REDIRECTS:
                self.redirect(child, position)
                continue
            if words or kind != "variable_assignment":
                words.append(source[child.start_byte : child.end_byte].decode())
            if substitutes:
                self.substitutions(child, position)
        return words

    def redirect(self, node: "Node", position: int) -> "list[Node]":
        """Add a redirect, and return the statements and operators that the grammar put inside it."""
        statement = self.statements[position]
        redirect = Redirect("", "", ByteRange(node.start_byte, node.end_byte))
        statement.redirects.append(redirect)
        statement.range.end = max(statement.range.end, node.end_byte)
        rest: list[Node] = []
        for child in self.words_of(node):
            kind = child.type
            if kind in ("heredoc_body", "heredoc_end"):
                self.substitutions(child, position)
            elif redirect.operator and (
                rest or kind in _REDIRECTS or kind in _FLATTENED or kind in _OPERATORS
            ):
                rest.append(child)
            else:
                word = _unquoted(self.source[child.start_byte : child.end_byte].decode())
                if kind == "file_descriptor":
                    redirect.source_fd = int(word) if word.isdecimal() and len(word) < 10 else None
                elif not redirect.operator:
                    redirect.operator = word
                elif not redirect.target and not redirect.operator.endswith("&-"):
                    redirect.target = word
                    if node.type == "file_redirect":
                        redirect.range.end = child.end_byte
                elif statement.invocations:
                    # To the grammar, arguments after a redirect are further targets.
                    statement.invocations[0].argv.append(word)
                self.substitutions(child, position)
        return rest

    def substitutions(self, word: "Node", parent: int | None) -> None:
        pending = [word] if self.has_substitutions else []
        while pending:
            node = pending.pop()
            if node.type in _SUBSTITUTIONS:
                self.sequence(node.children, parent)
            else:
                pending += node.named_children[::-1]


@lru_cache(maxsize=256)
def _program(name: str) -> str:
    return _unquoted(name).rpartition("/")[2] or name if _LITERAL.fullmatch(name) else name


def _unquoted(word: str) -> str:
    """A word after quote removal; as written if the shell would substitute anything in it."""
    if not ('"' in word or "'" in word or "\\" in word):
        return word
    if _SIMPLY_QUOTED.fullmatch(word):
        return word[1:-1]
    return _QUOTED.sub(_quoted_text, word) if _LITERAL.fullmatch(word) else word


def _quoted_text(match: re.Match[str]) -> str:
    single, double, escaped = match.groups("")
    return _ESCAPE_IN_DOUBLE_QUOTES.sub(_escaped, double) if "\\" in double else single or double or escaped


def _escaped(match: re.Match[str]) -> str:
    return match[1] or ""


def _script_argument(words: list[str]) -> str | None:
    """A shell's first operand, if it is literal and a `-c` makes it a script."""
    is_script = False
    remaining = iter(words)
    for word in remaining:
        if not word.startswith(("-", "+")):
            return _unquoted(word) if is_script and _LITERAL.fullmatch(word) else None
        is_script |= "c" in word and not word.startswith("--")
        if _OPTIONS_WITH_A_VALUE.fullmatch(word):
            next(remaining, None)
    return None

"""Highlighted code."""

from functools import cache
from itertools import groupby

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType

from .terminal import visible

# Lexers are regular expressions, some of them slow on long or odd input: only well-worn ones run, on little.
MAX_CHARACTERS = 12_000
_MAX_LINE = 600
_LANGUAGES = {
    **{
        name: name
        for name in (
            *("bash", "c", "cpp", "csharp", "css", "dart", "diff", "docker", "elixir", "go", "html", "ini"),
            *("java", "javascript", "json", "kotlin", "lua", "make", "php", "powershell", "python", "ruby"),
            *("rust", "scala", "sql", "swift", "toml", "typescript", "xml", "yaml"),
        )
    },
    **dict.fromkeys(("sh", "shell", "zsh"), "bash"),
    **dict.fromkeys(("js", "jsx", "mjs"), "javascript"),
    **dict.fromkeys(("ts", "tsx"), "typescript"),
    **dict.fromkeys(("ps1", "pwsh"), "powershell"),
    **dict.fromkeys(("jsonl", "jsonc"), "json"),
    **dict.fromkeys(("ex", "exs"), "elixir"),
    **{"py": "python", "rb": "ruby", "rs": "rust", "yml": "yaml", "cs": "csharp", "c++": "cpp", "h": "c"},
    **{"kt": "kotlin", "golang": "go", "patch": "diff", "dockerfile": "docker", "makefile": "make"},
}
_CLASSES = (
    (Token.Comment, "comment"),
    (Token.Generic.Subheading, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "number"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Tag, "name"),
    (Token.Name.Builtin, "builtin"),
    (Token.Name.Attribute, "builtin"),
    (Token.Generic.Inserted, "added"),
    (Token.Generic.Deleted, "removed"),
)


def highlight(text: str, language: str) -> Markup:
    """The content of a <pre>. `language` is a name or a file's ending; with any other the text is plain."""
    text = visible(text)
    name = _LANGUAGES.get(language.lower())
    if not name or len(text) > MAX_CHARACTERS or max(map(len, text.split("\n"))) > _MAX_LINE:
        return escape(text)
    parts = []
    for kind, tokens in groupby(_lexer(name).get_tokens(text), key=lambda token: _class(token[0])):
        html = escape("".join(value for _, value in tokens))
        parts.append(f'<span class="t-{kind}">{html}</span>' if kind else html)
    return Markup("".join(parts))


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False, ensurenl=False)


@cache
def _class(token: _TokenType) -> str | None:
    return next((name for family, name in _CLASSES if token[: len(family)] == family), None)

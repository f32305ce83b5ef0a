"""One spelling for a path, a repository and a model."""

import pytest

from datasette_trace_index.model.model_names import model_key
from datasette_trace_index.model.paths import resolve_path
from datasette_trace_index.model.repositories import repository_key


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (("./src/../a.py", None, "/w/app/"), "/w/app/a.py"),
        (("a.py", "web", "/w/app"), "/w/app/web/a.py"),
        (("/etc/hosts", "/tmp", "/w/app"), "/etc/hosts"),
        (("~/notes", "/w/app"), "~/notes"),
        (("src\\A.cs", "c:\\Work"), "C:/Work/src/A.cs"),
        (("cafe\u0301.md",), "caf\u00e9.md"),
    ],
)
def test_a_path(given, expected):
    assert resolve_path(*given) == expected


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("git@git.example:Acme/Shop.git", "git.example/acme/shop"),
        ("ssh://git@git.example:2222/acme/shop.git/", "git.example/acme/shop"),
        ("https://jo:p@ss/word@git.example/acme/shop?token=abc", "git.example/acme/shop"),
        ("git.example/acme/team/shop", "git.example/acme/team/shop"),
        ("acme/shop", "github.com/acme/shop"),
        ("git@ssh.dev.azure.com:v3/acme/web/shop", "dev.azure.com/acme/web/shop"),
        ("https://acme@dev.azure.com/acme/web/_git/shop", "dev.azure.com/acme/web/shop"),
        *((local, None) for local in ("/srv/git/shop.git", "../shop", "file:///srv/shop", "C:/git/shop", "")),
    ],
)
def test_a_repository(address, expected):
    assert repository_key(address) == expected


@pytest.mark.parametrize(
    ("key", "spellings"),
    {
        "claude-opus-4-8": "Claude-Opus-4.8 anthropic/claude-4.8-opus us.anthropic.claude-opus-4-8-v1:0 claude-opus-4-8[1m]",
        "claude-sonnet-4": "claude-sonnet-4-20250514 claude-sonnet-4@20250514 claude-sonnet-4-0",
        "claude-3-5-haiku": "claude-3.5-haiku claude-3-5-haiku-latest",
        "gpt-5.4": "openai/gpt-5.4 gpt-5.4-2026-03-05 openai.gpt-5.4",
        "gpt-5.4-mini": "gpt-5.4-mini",
        "deepseek-r1": "deepseek/deepseek-r1:free",
        "deepseek-r1:7b": "deepseek-r1:7b",
    }.items(),
)
def test_a_model(key, spellings):
    assert set(map(model_key, spellings.split())) == {key}

import pytest

from datasette_trace_index.shell.parsing import parse_fragments
from datasette_trace_index.shell.programs import exit_1_is_an_answer, programs_run


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("sudo -u www env -u DEBUG CI=1 /venv/bin/pytest -q", "sudo env pytest"),
        ("timeout -s KILL 1.5m make", "timeout make"),
        ("nice -n 10 nohup ./run.sh", "nice nohup run.sh"),
        ("npx -y @scope/tsc@5 --noEmit", "npx tsc"),
        ("uv run --with rich --frozen -- python -m pytest", "uv python pytest"),
        ("uvx ruff==0.9 check", "uvx ruff"),
        ("xargs -I {} -n 1 rm {}", "xargs rm"),
        ("time go test", "time go"),
        ("uv sync", "uv"),
        ("npm run test", "npm"),
        ("python tool.py -m fast", "python"),
        ("command -v jq", "command"),
        ("env", "env"),
        ('sudo "$EDITOR" f', "sudo"),
    ],
)
def test_a_wrapper_runs_another_program(script, expected):
    (invocation,) = parse_fragments("bash", script, 1000)[0].statements[0].invocations
    assert " ".join(run.program for run in programs_run(invocation)) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("grep x f", True),
        ("make; cat f | rg x", True),
        ("cd src && timeout 5 grep x f && echo found", True),
        ("git -C app --no-pager diff --quiet", True),
        ("[[ -f x ]]", True),
        ("command -v jq", True),
        ("bash -lc 'rg x'", True),
        ("make && grep x f", False),
        ("grep x f && make", False),
        ("grep x f | python -", False),
        ("grep x f; make", False),
        ("echo $(grep x f)", False),
        ("git push", False),
        ("cd missing", False),
        ("grep 'open", False),
    ],
)
def test_when_exit_code_1_is_an_answer(script, expected):
    assert exit_1_is_an_answer(parse_fragments("bash", script, 1000)) is expected

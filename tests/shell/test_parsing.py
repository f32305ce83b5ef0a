"""Shell structure: statements, programs, arguments and redirects."""

import random
import shlex

import msgspec
import pytest

from datasette_trace_index.model.text import DEFAULT_MAX_TEXT_BYTES
from datasette_trace_index.shell.parsing import MAX_DEPTH, MAX_PIPES, parse_fragments


def parse(script, bound=DEFAULT_MAX_TEXT_BYTES):
    return parse_fragments("bash", script, bound)


def statements(script):
    (fragment,) = parse(script)
    assert fragment.completeness == "complete"
    return fragment.statements


def words(statement):
    return [word for call in statement.invocations for word in (call.program, *call.argv)]


def programs(fragment):
    return [call.program for statement in fragment.statements for call in statement.invocations]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("git commit -m 'a b'", ["git", "commit", "-m", "a b"]),
        ("A=1 B=2 make X=3", ["make", "X=3"]),
        ("/usr/bin/env ./x", ["env", "./x"]),
        ('"$BIN/tool" "$HOME/a b" *.py', ['"$BIN/tool"', '"$HOME/a b"', "*.py"]),
        (r'''echo "a\"b\n" c\ d 'it'\''s' "" "end$"''', ["echo", 'a"b\\n', "c d", "it's", "", "end$"]),
        ("echo >out one two", ["echo", "one", "two"]),
        ("python3 - <<END\nprint()\nEND", ["python3", "-"]),
        ("export PATH=/bin", ["export", "PATH=/bin"]),
        ("ls \\\n  -l # all", ["ls", "-l"]),
        ("echo 'a && b > c'", ["echo", "a && b > c"]),
        ("echo {\U0010ffff 設定", ["echo", "{\U0010ffff", "設定"]),
    ],
)
def test_words(script, expected):
    assert [words(statement) for statement in statements(script)] == [expected]


def test_quote_removal_undoes_any_quoting():
    generator = random.Random(1)
    for _ in range(300):
        argv = ["".join(generator.choices("a '\"\\$`;|&\n*é(", k=generator.randint(0, 6))) for _ in range(3)]
        assert words(statements(shlex.join(["echo", *argv]))[0]) == ["echo", *argv]


def test_connectors():
    found = statements("a && b || c; d & e\nf")
    assert [statement.connector for statement in found] == ["first", "&&", "||", ";", "&", "newline"]


def test_pipes_and_redirects_bind_tighter_than_lists():
    a, b, c, d, e = statements("a && b 2>&1 | c; d |& e >log")
    assert (a.pipeline, a.redirects) == (None, [])
    assert [(s.pipeline.id, s.pipeline.position) for s in (b, c, d, e)] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert [s.connector for s in (b, c, d, e)] == ["&&", "&&", ";", ";"]
    assert [(r.source_fd, r.operator, r.target) for r in b.redirects + e.redirects] == [
        (2, ">&", "1"),
        (None, ">", "log"),
    ]


@pytest.mark.parametrize("ending", ["", " -l", " >out", " # note", " 2>&1\n"])
@pytest.mark.parametrize("following", ["d x && e >f", "for x in y; do d x; done; e >f", "V=1 d x; e >f"])
def test_a_line_after_a_long_pipeline_is_a_new_statement(ending, following):
    found = statements(f"a | b | c{ending}\n{following}\n" * 10)
    assert [words(s)[0] for s in found if s.invocations] == list("abcde") * 10
    assert found[3].connector == "newline"


def test_a_redirect_on_its_own_line_is_its_own_statement():
    first, second = statements("a\n>empty")
    assert (first.redirects, second.invocations, second.redirects[0].target) == ([], [], "empty")


def test_nested_statements_name_their_parent():
    found = statements("for f in $(ls); do (cd x; wc <(cat $f)); done >all; if a; then b; else V=`c`; fi")
    assert [(words(s)[:1], s.parent_position, s.connector) for s in found] == [
        ([], None, "first"),
        (["ls"], 0, "first"),
        ([], 0, "first"),
        (["cd"], 2, "first"),
        (["wc"], 2, ";"),
        (["cat"], 4, "first"),
        ([], None, ";"),
        (["a"], 6, "first"),
        (["b"], 6, "first"),
        ([], 6, "first"),
        (["c"], 9, "first"),
    ]
    assert found[0].redirects[0].target == "all"


def test_a_heredoc_body_is_data_and_the_line_goes_on():
    cat, grep, done, after = statements("cat 2>err <<'END' | grep x && echo ok\nrm -r $(pwd)\nEND\nls")
    assert [(r.operator, r.target) for r in cat.redirects] == [(">", "err"), ("<<", "END")]
    assert (grep.pipeline.position, done.connector, after.connector) == (1, "&&", "newline")


def test_an_unquoted_heredoc_runs_its_substitutions():
    assert programs(parse("cat >f <<END\ntoday is $(date)\nEND")[0]) == ["cat", "date"]


def test_ranges_count_bytes():
    script = "echo 設定 && wc -l <é.txt"
    _, wc = statements(script)
    ranges = (wc.range, wc.redirects[0].range)
    assert [script.encode()[r.start : r.end].decode() for r in ranges] == ["wc -l <é.txt", "<é.txt"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("bash -lc 'cd x && make'", [["bash"], ["cd", "make"]]),
        ("""/bin/sh -eo pipefail -c "zsh -c 'ls'" name""", [["sh"], ["zsh"], ["ls"]]),
        ("sudo -u www timeout 5 sh -c 'ls'", [["sudo"], ["ls"]]),
        ("bash run.sh -c ls", [["bash"]]),
        ('bash -c "$(cat job)"', [["bash", "cat"]]),
    ],
)
def test_a_script_given_to_a_shell_is_a_further_fragment(script, expected):
    assert [programs(fragment) for fragment in parse(script)] == expected


def test_powershell_is_not_parsed():
    (fragment,) = parse_fragments("powershell", "Get-Item a | Out-Null", 100)
    assert (fragment.language, fragment.completeness, fragment.statements) == ("powershell", "partial", [])


def test_cut_and_erroneous_scripts_are_partial():
    (cut,) = parse("ls; echo 設定; pwd", 13)
    assert (cut.completeness, cut.text.value, programs(cut)) == ("partial", "ls; echo 設", ["ls", "echo"])
    (heredoc,) = parse("cd x && cat >f <<END\n" + "rm line\n" * 100 + "END", 100)
    assert (heredoc.completeness, programs(heredoc)) == ("partial", ["cd", "cat"])
    (wrong,) = parse("ls; echo 'open")
    assert (wrong.completeness, programs(wrong)[0]) == ("partial", "ls")


@pytest.mark.parametrize("operator", ["&&", "|", "\n"])
def test_long_lists_are_whole(operator):
    assert len(statements(operator.join(["a"] * MAX_PIPES))) == MAX_PIPES


@pytest.mark.parametrize("piece", ["a|", "a|&", "a|\n", "|", ")", "a=(", "$[", "<<a\n"])
def test_a_script_past_the_budget_is_partial_and_keeps_its_opening(piece):
    script = "make; " + piece * (60_000 // len(piece))
    (fragment,) = parse(script)
    assert (fragment.completeness, programs(fragment)[0]) == ("partial", "make")
    assert max(statement.range.end for statement in fragment.statements) < 4000
    assert fragment.text.value == script


def test_a_long_sound_script_is_within_the_budget():
    (fragment,) = parse("cat >f <<END\n" + "echo $HOME and $(date) again\n" * 2000 + "END\nmake")
    assert (fragment.completeness, programs(fragment)[-1]) == ("complete", "make")


@pytest.mark.parametrize(("opening", "closing"), [("a $(", ")"), ("( ", " )"), ('a >"$(', ')"')])
def test_deep_nesting_is_partial_and_small(opening, closing):
    script = opening * 3000 + "a" + closing * 3000
    (fragment,) = parse(script)
    assert fragment.completeness == "partial"
    assert len(msgspec.json.encode(fragment)) < 2 * (MAX_DEPTH + 2) * len(script)


def test_many_open_heredocs_do_not_crash_the_scanner():
    for length in range(1, 24):
        assert parse(f"cat <<{'E' * length} " * 200)[0].completeness == "partial"
    for length in range(1000, 1030):
        assert programs(parse(f"ls; cat <<{'E' * length}\nx\n")[0])[0] == "ls"


def test_any_text_gives_sound_structure():
    generator = random.Random(2)
    pieces = [*"()`'\"\n;|&<>{}\\# é", "$(", "<<E", "\nE\n", "a", "2>", "if ", "then ", "do ", "x=", "sh -c "]
    for _ in range(2000):
        for fragment in parse("".join(generator.choices(pieces, k=generator.randint(0, 20)))):
            for position, statement in enumerate(fragment.statements):
                assert 0 <= statement.range.start <= statement.range.end <= fragment.text.full_bytes
                assert statement.parent_position is None or statement.parent_position < position

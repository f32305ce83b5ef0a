import pytest

from datasette_trace_index.shell.heredocs import heredoc_edits
from datasette_trace_index.shell.parsing import parse_fragments


def written(script):
    edits = heredoc_edits(parse_fragments("bash", script, 9999))
    return [(edit.path, edit.action, edit.hunks) for edit in edits]


@pytest.mark.parametrize(
    ("opening", "path", "action"),
    [
        ("cat > f <<'E'", "f", "write"),
        ("cat <<E >f", "f", "write"),
        ('cat >> "a b" << "E"', "a b", "edit"),
        ("mkdir -p d && cat > d/f <<E && ls", "d/f", "write"),
        ("cd /w && cd src && cat > f <<E", "/w/src/f", "write"),
        ("(cd /w; ls)\ncat > f <<E", "f", "write"),
        ("sudo tee -a /etc/f <<E >/dev/null", "/etc/f", "edit"),
        ("cat <<E | tee f", "f", "write"),
    ],
)
def test_a_file_is_written(opening, path, action):
    assert written(f"{opening}\né\n E\nE\n") == [(path, action, "+é\n+ E\n")]


@pytest.mark.parametrize(
    "opening",
    ["cat <<E", "python > f <<E", "cat <<E | sort > f", "cat > $F <<E", "cd $D; cat > f <<E", "cat 2>f <<E"],
)
def test_no_file_is_known_to_hold_the_text(opening):
    assert written(f"{opening}\nx\nE\n") == []


def test_the_body_is_what_the_shell_makes_of_it():
    script = "cat > a <<-E\n\t\\$x \\n\n\tE\ncat > b <<'E'\n\t\\$x\nE\ncat > c <<E\nE"
    assert [hunks for _, _, hunks in written(script)] == ["+$x \\n\n", "+\t\\$x\n", ""]

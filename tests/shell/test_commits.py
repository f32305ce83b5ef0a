import pytest

from datasette_trace_index.shell.commits import commits_made
from datasette_trace_index.shell.parsing import parse_fragments

SAID = "[main 1a2b3c4] Fix it\n 1 file changed"
FIX, UNNAMED = ("1a2b3c4", "Fix it", None), (None, "Fix it", None)
ADDRESS = "https://forge.example/o/r/pull/7"


def made(script, output, failed=False, language="bash"):
    return commits_made(parse_fragments(language, script, 9999), output, failed)


@pytest.mark.parametrize(
    ("script", "output", "failed", "expected"),
    [
        ("git -C app -c user.name='A B' commit -am x", SAID, False, [FIX]),
        ("env A=1 git commit -m x && git push", f"{SAID}\nerror: failed to push", True, [FIX]),
        ("git commit -m x", "[main (root-commit) 1a2b3c4] Fix it", False, [FIX]),
        ("git commit -m x", f"Output: {SAID}", False, [FIX]),
        ("rtk git commit -m 'Fix it'", "ok", False, [UNNAMED]),
        ("git cherry-pick abc", "[detached HEAD 1a2b3c4] Fix it", False, [FIX]),
        ("git commit -qm 'Fix it'", "", False, [UNNAMED]),
        ("git commit -q -m \"$(cat <<'E'\nFix it\n\nWhy.\nE\n)\"", "", False, [UNNAMED]),
        ("git commit -q -F - <<E\nFix it\nE", "", False, [UNNAMED]),
        ('git commit -qm "Fix $it"', "", False, [(None, None, None)]),
        ('git commit -qm "Fix it"; git log --oneline', "1a2b3c4 Fix it\n5d6e7f8 Older", False, [FIX]),
        ("git commit -qm 'Fix it'; git status", "nothing to commit, working tree clean", False, [UNNAMED]),
        ("gh pr create --title 'Fix it'", f"Creating\n{ADDRESS}\n", False, [(None, "Fix it", ADDRESS)]),
        ("git commit -m x", "hook refused", True, []),
        ("git commit -m x | tail", "nothing to commit, working tree clean", False, []),
        ("git commit --dry-run", "", False, []),
        ("git log --grep commit; echo git commit; git commit-tree abc; cat log", SAID, False, []),
        ("git merge main", "Already up to date.", False, []),
        ("gh pr create", f"a pull request already exists:\n{ADDRESS}", True, []),
    ],
)
def test_what_a_call_made(script, output, failed, expected):
    assert made(script, output, failed) == expected


def test_a_script_that_is_not_parsed():
    assert made("cd app; git commit -m 'Fix it'", "", language="powershell") == [UNNAMED]

"""Options that mean the same in every command."""

from tests.support import run
from tests.traces import Trace


def test_a_tilde_that_no_shell_expanded_is_the_home_folder(folder, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(folder)
    Trace().ask("hello").write(folder)
    assert run("build", folder, "--db=~/t.db").exit_code == 0
    result = run("query", "SELECT native_id FROM sessions", env={"TRACE_INDEX_DB": "~/t.db"})
    assert result.stdout.split() == ["native_id", "s1"]

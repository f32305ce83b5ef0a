import json
import re
import shlex

import yaml

from tests.support import run
from tests.traces import Trace


def test_it_has_the_front_matter_of_a_skill():
    _, front_matter, _ = run("skill").stdout.split("---\n", 2)
    assert list(yaml.safe_load(front_matter)) == ["name", "description"]


def test_each_of_its_commands_gives_an_answer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("TRACE_INDEX_DB", str(tmp_path / "traces.db"))
    trace = Trace(cwd=str(tmp_path.resolve()), start="2100-01-01T00:00:00")
    trace.ask("retry on a timeout, and skip --no-verify").shell("git push", "connection refused", exit_code=1)
    trace.tool("Read", {"file_path": "README.md"}).answer("done").write(tmp_path / "claude/projects/app")

    build, *commands = re.findall("^trace-index (.*)", run("skill").stdout, re.MULTILINE)
    assert run(*shlex.split(build)).exit_code == 0
    (hit,) = json.loads(run("search", "timeout", "--json").stdout)
    values = {"SESSION": hit["native_id"], "ITEM": hit["item_id"], "RECORD": hit["record_id"]}
    for command in commands:
        result = run(*shlex.split(re.sub("|".join(values), lambda name: str(values[name[0]]), command)))
        assert result.exit_code == 0 and result.stdout.strip("[]\n"), command
    assert "retry on a timeout" in result.stdout

"""The example adapter works as a separately installed plugin."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import Index

EXAMPLE = Path(__file__).parents[2] / "examples" / "trace-index-example"
SAMPLE = EXAMPLE / "sample.jsonl"
COMMAND = "from datasette_trace_index.cli import cli; cli()"
CHECK = """
import sys
from datasette_trace_index.adapters.conformance import check_adapter
from trace_index_example import Notebot
print(check_adapter(Notebot, sys.argv[1:], mutations=200))
"""


@pytest.fixture(scope="module")
def python_with_plugin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(EXAMPLE, folder / "source")
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", source], check=True
    )

    def python(code, *arguments):
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.run(
            command, env=environment, check=True, stdout=subprocess.PIPE, encoding="utf-8"
        ).stdout

    return python


def test_the_command_reads_the_plugins_runtime(python_with_plugin, tmp_path):
    index = Index(tmp_path / "traces.db")
    python_with_plugin(COMMAND, "build", "--db", index.path, SAMPLE)
    assert index.rows("SELECT runtime, native_id FROM sessions") == [
        {"runtime": "notebot", "native_id": "n-42"}
    ]
    assert index.said()[-1] == ("agent.final_answer", "There are 412.")
    assert index.column("SELECT program FROM shell_commands WHERE exit_code = 0 ORDER BY 1") == ["ls", "wc"]
    assert index.value("SELECT output FROM model_calls") == 40
    assert index.rows("SELECT resolved_path, added, removed FROM edits") == [
        {"resolved_path": "/home/dev/tidepool/README.md", "added": 1, "removed": 1}
    ]


def test_the_example_conforms(python_with_plugin):
    assert python_with_plugin(CHECK, SAMPLE).strip() == "[]"

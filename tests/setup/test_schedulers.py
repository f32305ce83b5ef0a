"""Each scheduler's job, checked by the scheduler itself where this machine has it, and else against its format."""

import os
import plistlib
import shutil
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest

from datasette_trace_index.setup import schedulers
from tests.support import Index
from tests.traces import Trace

AWKWARD = '/data/100% my $HOME\'s "<traces>" & more.db'
COMMAND = [sys.executable, "-m", "datasette_trace_index", "build", "--db", AWKWARD]


def needs(*programs):
    """CI installs them all, so there a missing one is a failure."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(missing and not os.environ.get("CI"), reason=f"needs {missing}")


@needs("systemd-analyze")
@pytest.mark.parametrize("minutes", [15, 60])
def test_systemd_accepts_the_units_and_reads_the_command_as_meant(tmp_path, minutes):
    units = [change for change in schedulers.systemd(COMMAND, minutes) if hasattr(change, "text")]
    paths = [tmp_path / os.path.basename(unit.path) for unit in units]
    for path, unit in zip(paths, units, strict=True):
        path.write_text(unit.text)
    verify = ["systemd-analyze", "verify", "--man=no", *paths]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
    # At this level it prints each unit as it has parsed it. `$$` becomes `$` only when the job starts.
    parsed = subprocess.run(
        verify, capture_output=True, text=True, env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    )
    assert '--db "/data/100% my \\$\\$HOME\'s \\"<traces>\\" & more.db"' in parsed.stdout


@pytest.mark.skipif(os.name != "posix", reason="launchd's domain is a POSIX user id")
def test_the_launchd_job_is_a_property_list_of_documented_keys():
    written, loading = schedulers.launchd(COMMAND, 30)
    job = plistlib.loads(written.text.encode())
    assert (
        os.path.basename(written.path) == f"{job.pop('Label')}.plist" and loading.command[-1] == written.path
    )
    assert job == {
        "ProgramArguments": COMMAND,
        "StartCalendarInterval": [{"Minute": 0}, {"Minute": 30}],
        "RunAtLoad": True,
        "ProcessType": "Background",
        "Nice": 19,
        "LowPriorityIO": True,
    }


def test_the_windows_task_is_utf_16_xml_in_the_order_of_its_schema():
    written, _ = schedulers.task_scheduler(COMMAND, 60)
    task = ElementTree.fromstring(written.text.encode(written.encoding))
    names = {"": "http://schemas.microsoft.com/windows/2004/02/mit/task"}
    trigger = task.find("Triggers/TimeTrigger", names)
    assert [each.tag.partition("}")[2] for each in trigger] == ["StartBoundary", "Repetition"]
    assert trigger.findtext("Repetition/Interval", None, names) == "PT60M"
    assert task.findtext("Settings/MultipleInstancesPolicy", None, names) == "IgnoreNew"
    assert task.findtext("Actions/Exec/Arguments", None, names).endswith(
        '--db "/data/100% my $HOME\'s \\"<traces>\\" & more.db"'
    )


# In mount and process namespaces of its own, cron sees one scratch user, no job but ours, and a clock that runs fast.
_WITH_A_PRIVATE_CRON = """
set -e
for folder in /run /dev/shm /var/spool/cron /etc/cron.d; do mount -t tmpfs none $folder; done
mkdir /var/spool/cron/crontabs
mount --bind empty /etc/crontab
mount --bind passwd /etc/passwd
echo '# mine' | crontab -
"$0" -m datasette_trace_index setup --db "$1" --every 1 --yes
mv later.jsonl "$CLAUDE_CONFIG_DIR/projects"
env -i PATH="$PATH" faketime -f '+0 x60' cron -f &
read built
"$0" -m datasette_trace_index setup --remove
crontab -l > table
"""


@needs("cron", "faketime", "unshare")
@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="cron runs only as root")
def test_the_cron_job_fires_and_finds_a_folder_that_a_variable_named(tmp_path):
    home, index = tmp_path / "home", Index(tmp_path / "100% my $HOME's.db")
    moved = home / "elsewhere"
    Trace("first").ask("one").write(moved / "projects")
    Trace("later").ask("two").write(tmp_path)
    (tmp_path / "empty").touch()
    (tmp_path / "passwd").write_text(f"scratch::0:0::{home}:/bin/sh\n")
    command = [
        "unshare",
        "--mount",
        "--pid",
        "--kill-child",
        "sh",
        "-c",
        _WITH_A_PRIVATE_CRON,
        sys.executable,
        index.path,
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_CONFIG_DIR": str(moved)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdin=subprocess.PIPE) as shell:
        deadline = time.monotonic() + 60
        while shell.poll() is None and time.monotonic() < deadline:
            if not (tmp_path / "later.jsonl").exists() and len(index.sessions()) == 2:
                break
            time.sleep(0.2)
        shell.communicate(b"\n")
    assert (shell.returncode, sorted(index.sessions())) == (0, ["first", "later"])
    assert (tmp_path / "table").read_text() == "# mine\n"

"""A job for each system's own scheduler: it repeats, runs at low priority, and catches up after sleep where it can."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

from platformdirs import user_config_path

from ..errors import TraceIndexError
from ..index.storage.locations import USER
from .changes import Change, CronLine, NewFile, Run

NAME = "trace-index"
_PURPOSE = "Keep the index of coding agents' traces current"


def schedule(command: list[str], minutes: int) -> list[Change]:
    """`minutes` divides an hour."""
    if not all(word.isprintable() for word in command):
        raise TraceIndexError("A scheduler cannot be given a path that holds a control character.")
    if sys.platform == "darwin":
        return launchd(command, minutes)
    if sys.platform == "win32":
        return task_scheduler(command, minutes)
    if _has_user_systemd():
        return systemd(command, minutes)
    if shutil.which("crontab"):
        return cron(command, minutes)
    raise TraceIndexError(
        "There is neither a systemd user session nor cron here. "
        f"Install cron, or have this run hourly: {shlex.join(command)}"
    )


def _has_user_systemd() -> bool:
    probe = ["systemctl", "--user", "show-environment"]
    return bool(shutil.which(probe[0])) and subprocess.run(probe, capture_output=True).returncode == 0


def systemd(command: list[str], minutes: int) -> list[Change]:
    folder, timer = user_config_path() / "systemd" / "user", f"{NAME}.timer"
    # systemd expands $ in arguments, but not in the program's own path.
    words = [command[0], *(word.replace("$", "$$") for word in command[1:])]
    quoted = " ".join(
        '"{}"'.format(w.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")) for w in words
    )
    service = f"""[Unit]
Description={_PURPOSE}

[Service]
Type=oneshot
ExecStart={quoted}
Nice=19
IOSchedulingClass=idle
"""
    timing = f"""[Unit]
Description={_PURPOSE}

[Timer]
OnCalendar={"hourly" if minutes == 60 else f"*:0/{minutes}"}
Persistent=true

[Install]
WantedBy=timers.target
"""
    systemctl = ["systemctl", "--user"]
    return [
        NewFile(path=str(folder / f"{NAME}.service"), text=service),
        NewFile(path=str(folder / timer), text=timing),
        # Undone last to first: the timer stops, and then the time of its last run is deleted.
        Run([*systemctl, "daemon-reload"], [*systemctl, "clean", "--what=state", timer]),
        Run([*systemctl, "enable", "--now", timer], [*systemctl, "disable", "--now", timer]),
    ]


def launchd(command: list[str], minutes: int) -> list[Change]:
    label = f"io.datasette.{NAME}"
    path, domain = Path.home() / "Library" / "LaunchAgents" / f"{label}.plist", f"gui/{os.getuid()}"
    job = {
        "Label": label,
        "ProgramArguments": command,
        # Unlike StartInterval, this makes up for a run that was missed during sleep.
        "StartCalendarInterval": [{"Minute": minute} for minute in range(0, 60, minutes)],
        "RunAtLoad": True,
        "ProcessType": "Background",
        "Nice": 19,
        "LowPriorityIO": True,
    }
    return [
        NewFile(path=str(path), text=plistlib.dumps(job).decode()),
        Run(["launchctl", "bootstrap", domain, str(path)], ["launchctl", "bootout", f"{domain}/{label}"]),
    ]


def task_scheduler(command: list[str], minutes: int) -> list[Change]:
    path = USER.user_state_path / f"{NAME}.xml"
    # python.exe would flash a console window at every run.
    windowless = Path(command[0]).with_name("pythonw.exe")
    task = f"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>{_PURPOSE}</Description></RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <StartBoundary>2026-01-01T00:00:00</StartBoundary>
      <Repetition><Interval>PT{minutes}M</Interval></Repetition>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <Priority>9</Priority>
  </Settings>
  <Actions>
    <Exec>
      <Command>{escape(str(windowless) if windowless.exists() else command[0])}</Command>
      <Arguments>{escape(subprocess.list2cmdline(command[1:]))}</Arguments>
    </Exec>
  </Actions>
</Task>
"""
    return [
        NewFile(path=str(path), text=task, encoding="utf-16"),
        Run(
            ["schtasks", "/Create", "/TN", NAME, "/XML", str(path), "/F"],
            ["schtasks", "/Delete", "/TN", NAME, "/F"],
        ),
    ]


def cron(command: list[str], minutes: int) -> list[Change]:
    # cron reads % as the end of the command, and mails whatever is printed.
    line = shlex.join(["nice", "-n", "19", *command]).replace("%", r"\%")
    return [CronLine(f"{'0' if minutes == 60 else f'*/{minutes}'} * * * * {line} >/dev/null 2>&1")]

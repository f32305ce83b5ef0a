"""A real git repository, and the traces of the agents that work in it, on one clock."""

import os
import subprocess
from datetime import UTC, datetime, timedelta

from datasette_trace_index import TraceIndex
from tests.support import Index
from tests.traces import Trace


class Workshop:
    def __init__(self, folder):
        self.folder, self.repo = folder.resolve(), folder.resolve() / "tides"
        self.index = Index(self.folder / "index" / "traces.db")
        self.traces, self.time = [], datetime(2026, 3, 2, 9, tzinfo=UTC)
        self.repo.mkdir()
        self.git("init", "-b", "main")

    def tick(self):
        self.time = max([self.time, *(trace.time for trace in self.traces)]) + timedelta(minutes=20)
        return self.time

    def git(self, *arguments, at=None):
        moment = (at or self.tick()).isoformat()
        environment = os.environ | {"GIT_AUTHOR_DATE": moment, "GIT_COMMITTER_DATE": moment}
        person = "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "core.autocrlf=false"
        command = ["git", "-C", self.repo, *person, *arguments]
        return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout

    def commit(self, subject, by=None):
        """By a person, or by the agent of a trace. Returns its hash."""
        self.git("add", "-A")
        said = self.git("commit", "-m", subject)
        if by:
            by.time = self.time - timedelta(seconds=6)
            by.shell(f"git commit -am '{subject}'", said)
        return self.git("rev-parse", "HEAD").strip()

    def session(self, name, request, cwd=None):
        trace = Trace(name, str(cwd or self.repo))
        trace.time = self.tick()
        self.traces.append(trace)
        return trace.ask(request)

    def write(self, name, content, by=None):
        (self.repo / name).parent.mkdir(exist_ok=True)
        (self.repo / name).write_bytes(content.encode())
        if by:
            by.time = self.tick()
            by.write_file(f"{by.cwd}/{name}", content)

    def replace(self, name, old, new, by=None):
        content = (self.repo / name).read_bytes().decode()
        assert content.count(old) == 1
        self.write(name, content.replace(old, new))
        if by:
            by.time = self.tick()
            by.edit(f"{by.cwd}/{name}", old, new)

    def built(self):
        for trace in self.traces:
            trace.write(self.folder / "traces")
        return TraceIndex(self.index.build(self.folder / "traces").path)

    def authors(self, name):
        """The Session of each line, or None."""
        with self.built() as traces:
            return [line.native_id for line in traces.blame(name, repo=self.repo)]

    def sessions(self, revision):
        with self.built() as traces:
            return [
                (each.native_id, each.lines)
                for each in traces.blame(commit=revision, repo=self.repo).sessions
            ]

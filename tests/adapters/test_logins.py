"""Stores lie beside their Runtime's logins, or hold them. None may be kept or published."""

import shutil
import sqlite3
from contextlib import closing

from datasette_trace_index import TraceIndex
from tests.adapters.runtimes import cline_samples as cline
from tests.adapters.runtimes import cursor_samples as cursor
from tests.adapters.runtimes import opencode_samples as opencode
from tests.adapters.runtimes import vscode_samples as vscode

VSCODE_LOGIN = "login-token-of-vscode"
SECRETS = (
    *(opencode.LOGIN, opencode.SHARE_SECRET, cline.LOGIN, VSCODE_LOGIN),
    *(cursor.LOGIN, cursor.KEY, cursor.KEY.encode().hex()),
)


def write_stores(folder):
    for samples in (cline, cursor, opencode):
        samples.write_samples(folder)
    shared = opencode.ordinary(id="ses_b", share={"secret": opencode.SHARE_SECRET})
    opencode.write_tree(folder / "opencode" / "storage", shared)
    workspace = folder / vscode.WORKSPACE
    vscode.write_samples(workspace / "chatSessions")
    with closing(sqlite3.connect(workspace / "state.vscdb")) as db:
        db.execute(f"CREATE TABLE ItemTable AS SELECT 'secret://github' AS key, '{VSCODE_LOGIN}' AS value")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def secrets_in(files):
    return {secret for secret in SECRETS for data in files.values() if secret.encode() in data}


def test_no_login_is_in_the_index_the_archive_or_a_snapshot(tmp_path):
    traces, made = tmp_path / "traces", tmp_path / "made"
    traces.mkdir()
    write_stores(traces)
    before = contents(traces)
    assert secrets_in(before) == set(SECRETS)
    with TraceIndex(made / "traces.db") as index:
        index.build(traces)
        assert contents(traces) == before
        index.snapshot(made / "snapshot", all=True, with_evidence=True)
        # The archive is compressed, so what it gives back is searched as well as its bytes.
        shutil.rmtree(traces)
        index.restore(made / "restored")
    with TraceIndex(tmp_path / "again.db") as again:
        again.build(made / "restored")
        runtimes = {row["runtime"] for row in again.query("SELECT runtime FROM sessions")}
    assert runtimes == {"cline", "roo", "cursor", "opencode", "kilo", "vscode"}
    assert secrets_in(contents(made)) == set()

"""Made-up transcripts and databases of Cursor's."""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256

from tests.support import write_jsonl

CHAT = "0c0c0c0c-0000-4000-8000-000000000001"
TRANSCRIPT = f"projects/my-work/agent-transcripts/{CHAT}/{CHAT}.jsonl"
LOGIN, KEY = "planted-login-5f1d", "plantedKey5f1dAAAA"


def line(role, *blocks):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"role": role, "message": {"content": content}}


def query(text):
    return (
        f"<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>\n<user_query>\n{text}\n</user_query>"
    )


def use(name, **given):
    return {"type": "tool_use", "name": name, "input": given}


def bubble(text, type=2, **members):
    return {"type": type, "text": text} | members


def tool(name, params, result, status="completed"):
    data = {"name": name, "status": status, "params": json.dumps(params), "result": json.dumps(result)}
    return bubble("", toolFormerData=data)


def editor_database(path):
    """An open connection, as Cursor has while it runs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA journal_mode = WAL")
    for table in ("ItemTable", "cursorDiskKV"):
        db.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
    put(db, "cursorAuth/accessToken", LOGIN, "ItemTable")
    return db


def put(db, key, value, table="cursorDiskKV"):
    db.execute(
        f"INSERT INTO {table} VALUES (?, ?)", (key, value if isinstance(value, str) else json.dumps(value))
    )


def put_chat(db, *bubbles, id=CHAT, **members):
    for number, each in enumerate(bubbles):
        put(db, f"bubbleId:{id}:{number}", {"bubbleId": str(number)} | each)
    headers = [{"bubbleId": str(number)} for number in range(len(bubbles))]
    session = {"composerId": id, "blobEncryptionKey": KEY, "fullConversationHeadersOnly": headers}
    put(db, f"composerData:{id}", session | members)


def write_cli_store(path, messages, summarised=()):
    blobs = {}

    def field(number, data):
        digest = sha256(data).digest()
        blobs[digest.hex()] = data
        return bytes([number << 3 | 2, len(digest)]) + digest

    def listing(listed):
        return b"".join(field(1, json.dumps(message).encode()) for message in listed)

    root = field(1, listing(messages) + b"\x50\x01" + field(13, listing(summarised)))[2:].hex()
    meta = {"agentId": CHAT, "latestRootBlobId": root, "lastUsedModel": "m", "blobEncryptionKey": KEY}
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS blobs (id TEXT PRIMARY KEY, data BLOB)")
        db.execute("CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT)")
        db.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blobs.items())
        db.execute("REPLACE INTO meta VALUES ('0', ?)", (json.dumps(meta).encode().hex(),))
    return path


def write_samples(folder):
    with closing(editor_database(folder / "state.vscdb")) as db:
        put_chat(db, bubble("Go", 1), tool("run_terminal_command_v2", {"command": "ls"}, {}), bubble("Done"))
    messages = [{"role": "user", "content": query("Go")}, {"role": "assistant", "content": "Done"}]
    paths = (
        folder / "state.vscdb",
        write_cli_store(folder / "store.db", messages),
        write_jsonl(
            folder / f"{CHAT}.jsonl", [line("user", query("Go")), line("assistant", use("Read", path="/a"))]
        ),
    )
    return dict.fromkeys(paths, "cursor")

"""Made-up OpenCode Sessions, as an export, a database and a tree."""

import json
import sqlite3
from contextlib import closing

START = 1_780_000_000_000
LOGIN, SHARE_SECRET = "login-token-of-opencode", "secret-of-a-shared-session"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, project_id, parent_id, slug, directory, title, version,
                                    revert, time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
CREATE INDEX IF NOT EXISTS message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE INDEX IF NOT EXISTS part_session_idx ON part (session_id);
CREATE TABLE IF NOT EXISTS account AS SELECT '{LOGIN}' AS access_token;
CREATE TABLE IF NOT EXISTS session_share AS SELECT 'ses_a' AS session_id, '{SHARE_SECRET}' AS secret;
"""


def text(words, **members):
    return {"type": "text", "text": words, **members}


def tool(name, arguments, output="", status="completed", **metadata):
    result = {"error" if status == "error" else "output": output}
    state = {"status": status, "input": arguments, "metadata": metadata, **result}
    return {"type": "tool", "tool": name, "callID": "call_1", "state": state}


def tokens(output=20, **members):
    return {"input": 100, "output": output, "reasoning": 0, "cache": {"read": 30, "write": 5}} | members


def user(*parts, **info):
    parts = [text(part) if isinstance(part, str) else part for part in parts]
    return {"info": {"role": "user", **info}, "parts": parts}


def reply(*parts, finish="stop", **info):
    said = {"role": "assistant", "modelID": "big", "providerID": "acme", "tokens": tokens(), "finish": finish}
    return user(*parts, **said | info)


def session(*messages, id="ses_a", created=START, **info):
    """Messages are ten seconds apart from START, and each response takes five, unless they say otherwise."""
    numbered = []
    for number, message in enumerate(messages):
        at, message_id = START + (number + 1) * 10_000, f"msg_{id}_{number:03}"
        time = {"created": at} | ({"completed": at + 5000} if message["info"]["role"] == "assistant" else {})
        parts = [
            part | {"id": f"prt_{id}_{number:03}_{place}"} for place, part in enumerate(message["parts"])
        ]
        numbered.append({"info": {"id": message_id, "time": time} | message["info"], "parts": parts})
    described = {
        "id": id,
        "directory": "/shop",
        "title": "Fruit",
        "version": "1.19.5",
        "time": {"created": created},
    }
    return {"info": described | info, "messages": numbered}


def ordinary(**info):
    return session(
        user("List the fruit"),
        reply(
            {"type": "reasoning", "text": "Look first."},
            tool("bash", {"command": "cat fruit.txt"}, "no such file", exit=1),
            tool("write", {"filePath": "/shop/fruit.txt", "content": "fig\n"}, "Wrote it."),
            finish="tool-calls",
        ),
        reply("Listed."),
        **info,
    )


def write_export(path, export):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(export, indent=2))
    return path


def connect(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path)
    db.executescript(_SCHEMA)
    return db


def save(db, export, updated=1):
    """Leaves the Session's own time as it was, as a part's update does."""
    info, revert = export["info"], export["info"].get("revert")
    row = [info["id"], info.get("parentID"), info["directory"], info["title"], revert and json.dumps(revert)]
    with db:
        db.execute(
            "REPLACE INTO session VALUES (?, 'p', ?, 's', ?, ?, '1', ?, ?, 1)",
            (*row, info["time"]["created"]),
        )
        for table in ("message", "part"):
            db.execute(f"DELETE FROM {table} WHERE session_id = ?", (info["id"],))
        for message in export["messages"]:
            id, at = message["info"]["id"], message["info"]["time"]["created"]
            db.execute(
                "INSERT INTO message VALUES (?, ?, ?, 1, ?)", (id, info["id"], at, _data(message["info"]))
            )
            for part in message["parts"]:
                db.execute(
                    "INSERT INTO part VALUES (?, ?, ?, 1, ?, ?)",
                    (part["id"], id, info["id"], updated, _data(part)),
                )


def _data(value):
    return json.dumps({name: member for name, member in value.items() if name != "id"})


def write_database(path, *exports):
    with closing(connect(path)) as db:
        for export in exports:
            save(db, export)
    return path


def write_tree(storage, export):
    id = export["info"]["id"]
    write_export(storage.parent / "auth.json", {"acme": {"key": LOGIN}})
    write_export(storage / "session_share" / f"{id}.json", {"secret": SHARE_SECRET})
    write_export(storage / "session" / "p" / f"{id}.json", export["info"])
    for message in export["messages"]:
        write_export(storage / "message" / id / f"{message['info']['id']}.json", message["info"])
        for part in message["parts"]:
            write_export(storage / "part" / message["info"]["id"] / f"{part['id']}.json", part)
    return storage


def write_samples(folder):
    """Each file or store, with its Runtime."""
    found = {}
    for runtime, version in (("opencode", "1.19.5"), ("kilo", "7.7.9")):
        export, data = ordinary(version=version), folder / runtime
        found[write_export(folder / f"{runtime}-export.json", export)] = runtime
        found[write_database(data / f"{runtime}.db", export)] = runtime
        found[write_tree(data / "storage", export)] = runtime
    return found

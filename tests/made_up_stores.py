"""Chatbot, a made-up Runtime that keeps its Sessions in a database or in a tree of files."""

import json
import sqlite3

from datasette_trace_index.adapters import Adapter, DatabaseStore, FolderStore, mapping, string

TOKEN = "login-token-of-the-chatbot"


class Chats(DatabaseStore):
    names = ("chatbot*.db",)
    tables = ("chat", "message")

    def sessions(self):
        sql = """SELECT chat.id, chat.updated, count(*), max(message.updated)
                 FROM chat JOIN message ON chat_id = chat.id GROUP BY chat.id"""
        return {chat_id: stamp for chat_id, *stamp in self.db.execute(sql)}

    def rows(self, native_id):
        yield from self.select("chat", "SELECT id, updated, icon FROM chat WHERE id = ?", native_id)
        sql = "SELECT id, data FROM message WHERE chat_id = ? ORDER BY id"
        yield from self.select("message", sql, native_id, json=["data"])


class ChatFolders(FolderStore):
    names = ("chats",)

    def is_mine(self):
        return (self.path / "chatbot.ini").exists()

    def sessions(self):
        return {chat.name: self.stamp(self._messages(chat.name)) for chat in self.path.glob("*/")}

    def rows(self, native_id):
        return self.files(self._messages(native_id))

    def _messages(self, native_id):
        return sorted((self.path / native_id).glob("*.json"))


class Chatbot(Adapter):
    runtime, title, stores = "chatbot", "Chatbot", (Chats, ChatFolders)

    def push(self, record, out):
        out.enter(out.identity)
        row = mapping(record["value"])
        message = mapping(row.get("data", row))
        out.key = f"{out.identity}/{message.get('id')}"
        if message.get("role") == "user":
            out.open_loop()
            out.add("human.request", string(message.get("text")))
        elif message.get("role") == "bot":
            out.add("agent.commentary", string(message.get("text")))


def message(number, text, state="done"):
    return {"id": number, "role": "bot" if number % 2 else "user", "text": text, "state": state}


class Database:
    """The Runtime's side. It keeps its connection open, as the running program would."""

    def __init__(self, path, journal_mode="WAL"):
        self.path, self.clock = path, 0
        self.db = sqlite3.connect(path, isolation_level=None, timeout=0)
        self.db.executescript(
            f"""PRAGMA journal_mode = {journal_mode}; PRAGMA synchronous = OFF;
                CREATE TABLE chat (id TEXT PRIMARY KEY, updated, icon);
                CREATE TABLE message (id TEXT PRIMARY KEY, chat_id, updated, data);
                CREATE TABLE credential AS SELECT '{TOKEN}' AS token"""
        )

    def put(self, chat, number, text, state="done"):
        self.clock += 1
        self.db.execute("REPLACE INTO chat VALUES (?, ?, x'00ff')", (chat, self.clock))
        data = json.dumps(message(number, text, state), indent=1)
        self.db.execute(
            "REPLACE INTO message VALUES (?, ?, ?, ?)", (f"{chat}-{number:03}", chat, self.clock, data)
        )
        return self

    def delete(self, chat, number):
        self.db.execute("DELETE FROM message WHERE id = ?", (f"{chat}-{number:03}",))

    def close(self):
        self.db.close()


class Tree:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        (path / "chatbot.ini").touch()
        (path / "auth.json").write_text(json.dumps({"token": TOKEN}))

    def put(self, chat, number, text, state="done"):
        (self.path / chat).mkdir(exist_ok=True)
        (self.path / chat / f"{number:03}.json").write_text(
            json.dumps(message(number, text, state), indent=1)
        )
        return self

    def delete(self, chat, number):
        (self.path / chat / f"{number:03}.json").unlink()

    def close(self):
        pass

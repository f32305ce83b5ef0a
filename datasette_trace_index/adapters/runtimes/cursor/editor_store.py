"""The editor's `state.vscdb`. It holds login tokens and encryption keys, so rows have only the members named here."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from zlib import crc32

from datasette_trace_index.adapters import (
    DatabaseStore,
    Json,
    Row,
    database_stamp,
    json_object,
    mapping,
    mappings,
    shared_json,
    string,
    uri_path,
)

SESSION, BUBBLE, CONTENT = "composerData:", "bubbleId:", "composer.content."
_SESSION_MEMBERS = ("composerId", "name", "createdAt", "status", "modelConfig", "subagentComposerIds")
_BUBBLE_MEMBERS = (
    *("bubbleId", "type", "createdAt", "timingInfo", "text", "thinking", "allThinkingBlocks"),
    *("toolFormerData", "modelInfo", "tokenCount", "usageUuid", "isSimulatedMsg", "errorDetails"),
    *("conversationSummary", "workspaceUris", "turnDurationMs"),
)
# A search of the code base carries the keys to the repository's index, inside a string of JSON.
_KEY_VALUE = re.compile(rb'([Ee]ncryptionKey\\*"\s*:\s*\\*")(?:[\w+/=-]|\\+/)+')
_CONTENT_KEY = re.compile(r"composer\.content\.[0-9a-f]+")
# Keys that start with ?1, by the index.
_STARTS_WITH = "key > ?1 AND key < ?1 || char(1114111)"


class EditorStore(DatabaseStore):
    names = ("state.vscdb",)
    tables = ("cursorDiskKV",)

    def sessions(self) -> dict[str, object]:
        """Bubbles are most of the database, so only each Session's newest is read. A replaced row has a new rowid."""
        bubbles = self.db.execute(
            f"""SELECT substr(key, {len(BUBBLE) + 1}, instr(substr(key, {len(BUBBLE) + 1}), ':') - 1),
                       max(rowid), total(rowid) FROM cursorDiskKV WHERE {_STARTS_WITH} GROUP BY 1""",
            (BUBBLE,),
        )
        newest = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE rowid = ?"
        stamps = {
            id: (total, crc32(self.db.execute(newest, (rowid,)).fetchone()[0] or b""))
            for id, rowid, total in bubbles
        }
        heads = self.db.execute(
            f"SELECT substr(key, {len(SESSION) + 1}), CAST(value AS BLOB) FROM cursorDiskKV WHERE {_STARTS_WITH}",
            (SESSION,),
        )
        return {
            id: (crc32(head), stamps.get(id))
            for id, head in heads
            if head and (id in stamps or re.search(rb'"conversation":\s*\[\s*\{', head))
        }

    def rows(self, native_id: str) -> Iterator[Row]:
        session = self._object("cursorDiskKV", SESSION + native_id)
        bubbles = list(self._bubbles(native_id, session))
        if not bubbles:
            return
        head = session_head(session, self._header(native_id))
        head["folder"] = head["folder"] or _listed_folders(self.path.parent.parent, self._version).get(
            native_id
        )
        yield _row(SESSION + native_id, head | {"lastBubbleId": bubbles[-1][0]})
        given: set[str] = set()
        for id, bubble in bubbles:
            # The versions of a file go before the edit that names them.
            for key in _CONTENT_KEY.findall(str(mapping(bubble.get("toolFormerData")).get("result"))):
                if key not in given and (content := self._bytes("cursorDiskKV", key)) is not None:
                    given.add(key)
                    yield Row.of(f"cursorDiskKV/{key}", content.decode(errors="replace"))
            kept = {name: bubble[name] for name in _BUBBLE_MEMBERS if bubble.get(name)}
            yield _row(f"{BUBBLE}{native_id}:{id}", kept | {"images": len(mappings(bubble.get("images")))})

    def _bubbles(self, native_id: str, session: Json) -> Iterator[tuple[str, Json]]:
        """Rows that the Session does not list are left over from edited requests. Early versions have no rows."""
        listed = mappings(session.get("fullConversationHeadersOnly")) or mappings(session.get("conversation"))
        by_id = {string(each.get("bubbleId")) or str(number): each for number, each in enumerate(listed)}
        for id, each in by_id.items():
            bubble = each if "text" in each else self._object("cursorDiskKV", f"{BUBBLE}{native_id}:{id}")
            if bubble:
                yield id, bubble

    @property
    def _version(self) -> str:
        """What is cached for all Sessions is read again once this has changed."""
        return database_stamp(str(self.path))

    def _header(self, native_id: str) -> Json:
        if self.has_tables("composerHeaders"):
            sql = "SELECT CAST(value AS BLOB) FROM composerHeaders WHERE composerId = ?"
            if found := self.db.execute(sql, (native_id,)).fetchone():
                return json_object(found[0])
        return _headers(str(self.path), self._version).get(native_id, {})

    def listed(self, key: str) -> dict[str, Json]:
        """The headers under a key of the editor's settings, by Session."""
        if not self.has_tables("ItemTable"):
            return {}
        headers = mappings(self._object("ItemTable", key).get("allComposers"))
        return {str(header.get("composerId")): header for header in headers}

    def _object(self, table: str, key: str) -> Json:
        return json_object(self._bytes(table, key))

    def _bytes(self, table: str, key: str) -> bytes | None:
        sql = f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?"
        found = self.db.execute(sql, (key,)).fetchone()
        return found[0] if found else None


def session_head(session: Json, header: Json) -> Json:
    both = header | session
    return {name: both[name] for name in _SESSION_MEMBERS if name in both} | {
        "folder": uri_path(mapping(both.get("workspaceIdentifier")).get("uri")),
        "parent": mapping(both.get("subagentInfo")).get("parentComposerId"),
    }


def _row(key: str, value: Any) -> Row:
    row = Row.of(f"cursorDiskKV/{key}", value)
    return Row(row.locator, _KEY_VALUE.sub(rb"\1", row.data)) if b"ncryptionKey" in row.data else row


@lru_cache(maxsize=1)
def _headers(path: str, version: str) -> dict[str, Json]:
    return EditorStore.read(path, lambda store: store.listed("composer.composerHeaders"))


@lru_cache(maxsize=1)
def _listed_folders(user: Path, version: str) -> dict[str, str | None]:
    """Before 2026 only each workspace's own database listed its Sessions."""
    folders: dict[str, str | None] = {}
    for path in sorted(user.glob("workspaceStorage/*/state.vscdb")):
        folder = uri_path(shared_json(str(path.with_name("workspace.json"))).get("folder"))
        with suppress(OSError):
            listed = EditorStore.read(str(path), lambda store: store.listed("composer.composerData"))
            folders |= dict.fromkeys(listed, folder)
    return folders

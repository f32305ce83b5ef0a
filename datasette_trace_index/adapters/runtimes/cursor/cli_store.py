"""The command line's `store.db`: one Session, as blobs under their digests. Its `meta` holds an encryption key."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from datasette_trace_index.adapters import (
    DatabaseStore,
    Json,
    Row,
    first_string,
    json_object,
    mapping,
    shared_json,
    string,
    text_of,
    uri_path,
)

# Fields of the root blob. An archive lists, as the root does, the messages that a summary replaced.
_MESSAGES, _WORKSPACES, _ARCHIVES = 1, 9, 13
_VARINT, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_WORKSPACE_PATH = re.compile(r"^Workspace Path: ([^\r\n<]+)", re.M)


class CliStore(DatabaseStore):
    names = ("store.db",)
    tables = ("blobs", "meta")

    def is_mine(self) -> bool:
        return super().is_mine() and "agentId" in self._meta()

    def sessions(self) -> dict[str, object]:
        meta = self._meta()
        blobs = self.db.execute("SELECT count(*) FROM blobs").fetchone()
        return {str(meta["agentId"]): (meta.get("latestRootBlobId"), meta.get("name"), blobs)}

    def rows(self, native_id: str) -> Iterator[Row]:
        meta = self._meta()
        root = _fields(self._blob(str(meta.get("latestRootBlobId"))))
        archives = [_fields(self._blob(digest.hex())) for digest in root[_ARCHIVES]]
        digests = [digest.hex() for each in (*archives, root) for digest in each[_MESSAGES]]
        beside = shared_json(str(self.path.with_name("meta.json")))
        folders = [
            string(beside.get("cwd")),
            *(uri_path(uri.decode(errors="replace")) for uri in root[_WORKSPACES]),
        ]
        rows, seen = [], Counter[str]()
        for digest in digests:
            message = json_object(data := self._blob(digest))
            text = text_of(message.get("content")) or ""
            is_preamble = message.get("role") == "user" and text.startswith("<user_info>")
            if is_preamble:
                folders += _WORKSPACE_PATH.findall(text)
            # Cursor writes the system prompt and the preamble anew as the Session goes on.
            if data and message.get("role") != "system" and not (is_preamble and "<user_query>" not in text):
                seen[digest] += 1
                rows.append(Row(f"blobs/{digest}" + (f"#{seen[digest]}" if seen[digest] > 1 else ""), data))
        if rows and meta.get("agentId") == native_id:
            head = {name: meta.get(name) for name in ("agentId", "name", "createdAt", "lastUsedModel")} | {
                "folder": first_string(*folders),
                "parent": mapping(meta.get("subagentInfo")).get("parentAgentId"),
            }
            yield from (Row.of("meta/0", head), *rows)

    def _meta(self) -> Json:
        found = self.db.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
        with suppress(ValueError, TypeError):
            return json_object(bytes.fromhex(found[0]))
        return {}

    def _blob(self, digest: str) -> bytes:
        found = self.db.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (digest,)).fetchone()
        return (found and found[0]) or b""


def _fields(message: bytes) -> defaultdict[int, list[bytes]]:
    """The length-delimited fields of a Protocol Buffers message, by number, as far as it is well formed."""
    fields: defaultdict[int, list[bytes]] = defaultdict(list)
    at = 0
    with suppress(LookupError):
        while at < len(message):
            tag, at = _varint(message, at)
            number, wire_type = divmod(tag, 8)
            if wire_type not in (_VARINT, _BYTES):
                at += _FIXED_SIZES[wire_type]
                continue
            value, at = _varint(message, at)
            if wire_type == _BYTES:
                fields[number].append(message[at : at + value])
                at += value
    return fields


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, start + place + 1
    raise IndexError

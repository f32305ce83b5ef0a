import gzip
import sqlite3
import zipfile
from contextlib import closing
from functools import cached_property

from tests.support import Index


class Snapshot(Index):
    """`Snapshot.of(folder, trace, ..., options=[...])` indexes the traces and publishes them."""

    def __init__(self, index, folder, *options):
        super().__init__(folder / "traces.db")
        self.index, self.folder = index, folder
        self.result = index.run("snapshot", folder, *(options or ["--all"]))
        assert self.result.exit_code == 0, self.result.output

    @classmethod
    def of(cls, folder, *traces, options=()):
        return cls(indexed(folder, *traces), folder / "out", *options)

    def texts(self):
        return self.column("SELECT text FROM timeline ORDER BY session_id, position")

    def holds(self, text):
        """In any letter case: in a file, a compressed one too, in a value, or in the search index."""
        return text.lower().encode() in self.content or text.encode().lower() in self.content

    @cached_property
    def content(self):
        pieces = []
        for path in self.folder.rglob("*"):
            raw = path.read_bytes() if path.is_file() else b""
            pieces += [path.name.encode(), gzip.decompress(raw) if raw[:2] == b"\x1f\x8b" else raw]
            if path.suffix == ".whl":
                with zipfile.ZipFile(path) as wheel:
                    pieces += map(wheel.read, wheel.namelist())
        with closing(sqlite3.connect(self.path)) as db:
            db.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, item_search, row)")
            db.execute("CREATE VIRTUAL TABLE temp.stems USING fts5vocab(main, _passage_search, row)")
            tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '_*'")
            for (table,) in {*tables, ("words",), ("stems",)} - {("_passage_search",)}:
                for row in db.execute(f"SELECT * FROM {table}"):
                    pieces += [value if isinstance(value, bytes) else str(value).encode() for value in row]
        return b"\n".join(pieces).lower()


def indexed(folder, *traces, **options):
    for trace in traces:
        trace.write(folder / "traces")
    return Index(folder / "private" / "index.db").build(folder / "traces", **options)

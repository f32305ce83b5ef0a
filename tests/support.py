"""Writing small traces, indexing them, and reading the result through the public relations."""

import json
import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from click.testing import CliRunner

from datasette_trace_index.cli import cli
from datasette_trace_index.index.building.build import BuildOptions, build
from datasette_trace_index.index.proof.integrity import broken_invariants
from datasette_trace_index.index.storage.relations import RELATIONS

_JSON_COLUMNS = {
    "content_range",
    "source_ids",
    "forked_from",
    "delegated_from",
    "end",
    "usage",
    "record_ids",
    "semantic",
}


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(records))
    return path


def append(path, data):
    with open(path, "ab") as file:
        file.write(data if isinstance(data, bytes) else jsonl(data))


def run(*arguments, **keywords):
    """The command, in this process. An exception that would be a traceback fails the test."""
    return CliRunner().invoke(
        cli, [str(argument) for argument in arguments], catch_exceptions=False, **keywords
    )


class Index:
    """`Index(tmp_path / "traces.db").build(folder).items()`"""

    def __init__(self, path):
        self.path = Path(path)
        self.report = None

    def build(self, *paths, **options):
        self.report = build(self.path, paths, BuildOptions(**options))
        return self

    def run(self, *arguments, **keywords):
        return run(*arguments, "--db", self.path, **keywords)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def broken_invariants(self):
        return broken_invariants(self.path)

    def ids(self):
        """Each lasting id, by the place of what it names."""
        record = "(SELECT fingerprint || source_position FROM records WHERE record_id = {})"
        queries = {
            "record": "SELECT source_id || fingerprint || source_position AS place, record_id AS id FROM records",
            "session": "SELECT native_id AS place, session_id AS id FROM sessions",
            "loop": f"SELECT session_id || {record.format('start_record_id')} AS place, loop_id AS id FROM loops",
            "item": "SELECT record_id || ':' || ref AS place, item_id AS id FROM _items WHERE twin_of IS NULL",
        }
        return {(kind, row["place"]): row["id"] for kind, sql in queries.items() for row in self.rows(sql)}

    def rows(self, sql, *parameters):
        """Rows as dicts, with the JSON columns of the public relations decoded."""
        with closing(sqlite3.connect(self.path)) as db:
            db.row_factory = sqlite3.Row
            rows = list(map(dict, db.execute(sql, parameters)))
        for name in {*_JSON_COLUMNS, "model"}.intersection(rows[0] if rows else ()):
            for row in rows:
                row[name] = _decoded(name, row[name])
        return rows

    def column(self, sql, *parameters):
        return [next(iter(row.values())) for row in self.rows(sql, *parameters)]

    def value(self, sql, *parameters):
        (value,) = self.column(sql, *parameters)
        return value

    def sessions(self):
        return {row["native_id"]: row for row in self.rows("SELECT * FROM sessions")}

    def loops(self, native_id=None):
        return self.rows(
            f"SELECT * FROM loops WHERE {_OF_SESSION} ORDER BY session_id, session_position", native_id
        )

    def items(self, native_id=None):
        """In order: the columns of `timeline`, with `value` and the `positions` of the witnesses."""
        rows = self.rows(
            f"""SELECT t.*, record_ids, semantic FROM timeline t JOIN items_resolved USING (item_id, session_id)
                WHERE {_OF_SESSION} ORDER BY session_id, position""",
            native_id,
        )
        position = {row["record_id"]: row["source_position"] for row in self.rows("SELECT * FROM records")}
        return [
            {
                **row,
                "value": row["semantic"]["value"],
                "positions": [position[id] for id in row["record_ids"]],
            }
            for row in rows
        ]

    def said(self, native_id=None):
        return [(item["role"], item["text"]) for item in self.items(native_id)]

    def search(self, query):
        """The texts that a raw FTS query finds."""
        sql = "SELECT text FROM timeline WHERE item_id IN (SELECT rowid FROM item_search(?)) ORDER BY text"
        return self.column(sql, query)

    def facts(self):
        """Everything public, with each id replaced by what it stands for: equal for equal builds."""
        names = {"source_id": {}, "record_id": {}, "session_id": {}, "loop_id": {}, "item_id": {}}
        for row in self.rows("SELECT source_id, lower(hex(digest)) AS digest, identity FROM _sources"):
            names["source_id"][row["source_id"]] = f"{row['identity']}:{row['digest'][:8]}"
        for row in self.rows("SELECT * FROM records"):
            names["record_id"][row["record_id"]] = (
                f"{names['source_id'][row['source_id']]}@{row['source_position']}"
            )
        for row in self.rows("SELECT * FROM sessions"):
            names["session_id"][row["session_id"]] = f"{row['runtime']}/{row['native_id']}"
        for row in self.rows("SELECT * FROM loops"):
            names["loop_id"][row["loop_id"]] = (
                f"{names['session_id'][row['session_id']]}#{row['session_position']}"
            )
        for row in self.rows("SELECT item_id, session_id, position FROM timeline"):
            names["item_id"][row["item_id"]] = f"{names['session_id'][row['session_id']]}:{row['position']}"

        @cache
        def kind_of(key):
            return next((kind for kind in names if key.removesuffix("s").endswith(kind)), None)

        def named(key, value):
            kind = kind_of(key)
            if kind and isinstance(value, list):
                return sorted(names[kind][id] for id in value)
            if kind and value is not None:
                return names[kind][value]
            if isinstance(value, dict) and key != "arguments":
                return {
                    name: named(name, member) for name, member in value.items() if name not in _INCIDENTAL
                }
            return value

        queries = {
            r.name: f"SELECT * FROM {r.name}" for r in RELATIONS if r.name not in ("items", "item_search")
        }
        facts = {name: [named("", row) for row in self.rows(sql)] for name, sql in queries.items()}
        facts["words"] = [[names["item_id"][item_id], words] for item_id, words in self._indexed_words()]
        facts["passages"] = [named("", passage) for passage in self._passages()]
        facts["figures"] = [named("", row) for row in self.rows(_FIGURES)]
        facts["usage"] = [named("", row) for row in self.rows(_USAGE)]
        return {name: sorted(json.dumps(row, sort_keys=True) for row in rows) for name, rows in facts.items()}

    def _indexed_words(self):
        with closing(sqlite3.connect(self.path)) as db:
            db.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, item_search, instance)")
            return db.execute("SELECT doc, group_concat(term, ' ') FROM words GROUP BY doc").fetchall()

    def _passages(self):
        """Each with its stems; and any stems that a deleted passage has left behind."""
        with closing(sqlite3.connect(self.path)) as db:
            db.execute("CREATE VIRTUAL TABLE temp.stems USING fts5vocab(main, _passage_search, instance)")
            stems = dict(db.execute("SELECT doc, group_concat(term || offset, ' ') FROM stems GROUP BY doc"))
            passages = [
                {"session_id": session_id, "item_ids": json.loads(item_ids), "stems": stems.pop(row, "")}
                for row, session_id, item_ids in db.execute(
                    "SELECT rowid, session_id, item_ids FROM _passages"
                )
            ]
        return passages + [{"stems": left} for left in stems.values()]


def cold_facts(tmp_path, *paths, **options):
    """The facts of a first build."""
    return (
        Index(Path(tempfile.mkdtemp(dir=tmp_path)) / "cold.db")
        .build(*paths, archive=False, **options)
        .facts()
    )


_OF_SESSION = "(?1 IS NULL OR session_id IN (SELECT session_id FROM sessions WHERE native_id = ?1))"
_INCIDENTAL = {"blob_id", "locator"}
_FIGURES = """SELECT session_id, items, loops, requests, failures, outcome, input, output, round(cost_usd, 9)
              FROM _sessions"""
_USAGE = """SELECT session_id, occurred_at, model_key, project_key, origin, calls, input, output, round(cost_usd, 9)
            FROM _usage"""


def _decoded(name, value):
    is_json = name in _JSON_COLUMNS or (name == "model" and str(value).startswith("{"))
    return json.loads(value) if is_json and isinstance(value, str) else value

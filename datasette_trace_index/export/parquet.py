"""A draft's relations as Parquet files, in Hive's folders by origin and month."""

import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
import pyarrow as pa
from pyarrow import parquet

from ..index.publishing.keyed import KEYED_RELATIONS, keyed_columns, keyed_rows, make_keys
from ..index.storage.origins import LOCAL
from ..index.storage.relations import Column, Relation
from ..snapshot.manifest import file_digest

_ROWS_AT_ONCE = 512
# Before compression. The first bounds the memory; the second keeps a file small enough for S3 to move.
_GROUP_BYTES, _GROUPS_IN_A_FILE = 8 << 20, 128

_TEXT, _COUNT = pa.string(), pa.int64()
_TOKENS = ("input", "cached", "cache_write", "output", "reasoning")
_LINK = pa.struct(dict.fromkeys(("session_id", "native_id", "record_id"), _TEXT))
# Any other column is a time if its name ends in `_at`, or else text.
_PLAIN: dict[str, pa.DataType] = {
    **dict.fromkeys(("position", "source_position", "session_position", "loop_position"), _COUNT),
    **dict.fromkeys(
        ("exit_code", "duration_ms", "full_bytes", "estimated_tokens", "added", "removed"), _COUNT
    ),
    **dict.fromkeys(_TOKENS, _COUNT),
    **dict.fromkeys(
        ("inherited", "abandoned", "failed", "benign", "housekeeping", "is_lower_bound"), pa.bool_()
    ),
    "cost_usd": pa.float64(),
}
# A Semantic stays JSON, as a tool's arguments have no one shape.
_OF_JSON: dict[str, pa.DataType] = {
    "source_ids": pa.list_(_TEXT),
    "record_ids": pa.list_(_TEXT),
    "content_range": pa.struct({"start": _COUNT, "end": _COUNT}),
    "forked_from": _LINK,
    "delegated_from": _LINK,
    "end": pa.struct({"record_id": _TEXT, "outcome": _TEXT}),
    "model": pa.struct({"id": _TEXT, "effort": _TEXT, "context_window": _COUNT}),
    "usage": pa.struct(dict.fromkeys(_TOKENS, _COUNT)),
}


def parquet_files(index: sqlite3.Connection, draft: sqlite3.Connection, file: Path) -> Iterator[str]:
    """Writes each in turn to `file`, and gives its path in the export. A name changes with the content."""
    make_keys(index, draft)
    for relation in KEYED_RELATIONS:
        schema = _schema(relation)
        for (origin, month), rows in groupby(keyed_rows(draft, relation), itemgetter(0, 1)):
            groups = _row_groups(rows, schema)
            for first in groups:
                _write(file, first, islice(groups, _GROUPS_IN_A_FILE - 1))
                yield _name(relation, origin, month, file)


def empty_files(names: Sequence[str], file: Path) -> Iterator[str]:
    """For each relation that has none among `names`, since a query fails where there is no file at all."""
    with_rows = {name.partition("/")[0] for name in names}
    for relation in KEYED_RELATIONS:
        if relation.name not in with_rows:
            parquet.write_table(_schema(relation).empty_table(), file)
            yield _name(relation, LOCAL, "unknown", file)


def _write(file: Path, first: pa.Table, rest: Iterator[pa.Table]) -> None:
    """Each group is compressed while the next is read."""
    # Most columns are keys and texts, for which a dictionary only takes time and room.
    writer = parquet.ParquetWriter(file, first.schema, compression="zstd", use_dictionary=False)
    with writer, ThreadPoolExecutor(1) as thread:
        writing = thread.submit(writer.write_table, first)
        for group in rest:
            writing.result()
            writing = thread.submit(writer.write_table, group)
        writing.result()


def _name(relation: Relation, origin: str, month: str, file: Path) -> str:
    return f"{relation.name}/origin={quote(origin, safe='')}/month={month}/{file_digest(file)[:32]}.parquet"


def _schema(relation: Relation) -> pa.Schema:
    return pa.schema({column.name: _type(column) for column in keyed_columns(relation)})


def _type(column: Column) -> pa.DataType:
    if column.name.endswith("_at"):
        return pa.timestamp("ms", tz="UTC")
    return (_OF_JSON if column.description.startswith("JSON") else _PLAIN).get(column.name, _TEXT)


def _row_groups(rows: Iterator[tuple[Any, ...]], schema: pa.Schema) -> Iterator[pa.Table]:
    batches, size = [], 0
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        _origins, _months, *columns = zip(*some, strict=True)
        batches.append(pa.record_batch(list(map(_array, columns, schema.types)), schema=schema))
        size += batches[-1].nbytes
        if size >= _GROUP_BYTES:
            yield pa.Table.from_batches(batches)
            batches, size = [], 0
    if batches:
        yield pa.Table.from_batches(batches)


def _array(values: Sequence[Any], type: pa.DataType) -> Any:
    if pa.types.is_nested(type):
        values = [value and msgspec.json.decode(value) for value in values]
    if pa.types.is_boolean(type):
        return pa.array(values, _COUNT).cast(type)
    return pa.array(values, type)

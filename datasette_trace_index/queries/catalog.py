"""Finding every canned query: the built-in ones, then those of plugins, the user's folder and named packs."""

import codecs
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

from ..index.storage.locations import USER
from .errors import BadQuery
from .query import Query
from .readonly import check, empty_index
from .sql_files import parse_sql_file

_SUFFIXES = (".sql", ".yml", ".yaml")
_MAX_FILE_BYTES = 1 << 20
_TOPICS = ("Recall", "Files", "Cost", "Context", "Tools", "Habits", "Evidence")


def user_folder() -> Path:
    return USER.user_config_path / "queries"


@cache
def builtin_queries() -> tuple[Query, ...]:
    files = sorted(Path(__file__).with_name("builtin").glob("*.sql"))
    queries = [parse_sql_file(file.stem, _read(file)) for file in files]
    return tuple(sorted(queries, key=lambda query: _TOPICS.index(query.topic)))


def load_queries(extra_paths: Iterable[Path] = (), *, personal: bool = True) -> tuple[list[Query], list[str]]:
    """The queries, and a message for each that was left out. The first to take a name keeps it.

    Without `personal`, the user's folder and plugins' packs are not read: only what was named goes out.
    """
    queries = {query.name: query for query in builtin_queries()}
    problems: list[str] = []
    packs = [*(_personal_packs(problems) if personal else ()), *map(Path, extra_paths)]
    with empty_index() as db:
        for query in (query for pack in packs for query in _read_pack(pack, db, problems)):
            first = queries.setdefault(query.name, query)
            if first.sql != query.sql:
                problems.append(
                    f"{query.origin}: query {query.name!r} was left out:"
                    f" {first.origin or 'a built-in query'} has that name already."
                )
    return list(queries.values()), list(dict.fromkeys(problems))


def save_query(name: str, sql: str, title: str, existing: Iterable[Query]) -> Path:
    """Add a query to the user's folder. It replaces nothing."""
    text = (f"-- title: {' '.join(title.split())}\n" if title else "") + sql.strip() + "\n"
    path = user_folder() / f"{name}.sql"
    try:
        with empty_index() as db:
            check(parse_sql_file(name, text), db)
        if taken := next((query for query in existing if query.name.lower() == name.lower()), None):
            raise BadQuery(f"{taken.origin or 'a built-in query'} has that name already")
        if path.exists():
            raise BadQuery(f"{path} exists")
    except BadQuery as error:
        raise BadQuery(f"Cannot save {name!r}: {str(error).rstrip('.')}.") from error
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def _personal_packs(problems: list[str]) -> list[Path]:
    from ..adapters.registry import plugins

    packs: list[Path] = []
    try:
        plugins().hook.register_query_packs(register=lambda path: packs.append(Path(path)))
    except Exception as error:  # a plugin can raise anything
        problems.append(f"A plugin failed to register its query packs: {error!r}.")
    return [*packs, user_folder()] if user_folder().exists() else packs


def _read_pack(pack: Path, db: sqlite3.Connection, problems: list[str]) -> Iterator[Query]:
    """A file, or the `.sql` and YAML files of a folder."""
    try:
        files = sorted(filter(_is_pack_file, pack.iterdir())) if pack.is_dir() else [pack]
    except OSError as error:
        problems.append(f"{pack} was left out: {error.strerror}.")
        return
    for file in files:
        try:
            entries = _entries(file)
        except (OSError, BadQuery) as error:
            problems.append(f"{file} was left out: {getattr(error, 'strerror', error)}.")
            continue
        for name, parse in entries:
            try:
                query = parse(str(file))
                check(query, db)
            except BadQuery as error:
                problems.append(f"{file}: query {name!r} was left out: {str(error).rstrip('.')}.")
            else:
                yield query


def _is_pack_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and path.is_file()


def _entries(file: Path) -> list[tuple[str, Callable[[str], Query]]]:
    text = _read(file)
    if file.suffix.lower() == ".sql":
        return [(file.stem, partial(parse_sql_file, file.stem, text))]
    from .yaml_files import parse_yaml_entry, yaml_entries

    return [(name, partial(parse_yaml_entry, name, entry)) for name, entry in yaml_entries(text)]


def _read(file: Path) -> str:
    with file.open("rb") as stream:
        data = stream.read(_MAX_FILE_BYTES + 1)
    if len(data) > _MAX_FILE_BYTES:
        raise BadQuery("a pack's file can be at most 1 MiB; split it")
    # Windows PowerShell's `>` writes UTF-16.
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return data.decode(encoding).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise BadQuery(f"byte {error.start} is not UTF-8; save the file as UTF-8") from error

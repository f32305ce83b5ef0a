"""The files beside traces.db: Datasette's configuration, this plugin, and what deploys them."""

import hashlib
import json
import sqlite3
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .. import __version__
from ..index.publishing.draft import SNAPSHOT_TABLES
from ..index.reading.published import About
from ..index.storage.database import FORMAT
from ..index.storage.sql import column, scalar
from ..queries import Query
from ..queries.metadata import database_metadata
from ..queries.yaml_files import to_yaml
from .wheel import DISTRIBUTION, write_wheel

_QUERY_TEXTS = ("name", "title", "description", "sql")
_DOCKERFILE = """\
FROM python:3.12-slim
WORKDIR /snapshot
COPY requirements.txt {wheel} ./
RUN pip install --no-cache-dir -r requirements.txt
COPY traces.db metadata.yml datasette.json inspect-data.json ./
RUN chmod -R a+rX .
USER nobody
ENV PORT=8080
EXPOSE 8080
CMD ["sh", "-c", "exec datasette serve . --host 0.0.0.0 --port $PORT"]
"""
_README = """\
# A snapshot of coding agents' traces

`traces.db` is a SQLite database, written and redacted by {distribution}. Run these in this folder.

| To | Run |
|---|---|
| Read it, with the plugin installed | `trace-index serve --db traces.db` |
| Query it | `sqlite3 traces.db "SELECT * FROM sessions"` |
| Check its files | `trace-index verify --db traces.db` |
| Serve it, if you trust its sender | `pip install -r requirements.txt && datasette .` |
| Serve it in a container | `docker build -t traces . && docker run -p 8080:8080 traces` |
| Deploy it to Cloud Run | `gcloud run deploy traces --source . --allow-unauthenticated` |
| Deploy it to Fly.io | `fly launch` |

The wheel is the plugin itself, which is on no registry. If there is a `site` folder, any file host can serve that.
"""


def pack_texts(queries: list[Query]) -> list[str]:
    """All that the owner wrote in them."""
    return [getattr(query, name) for query in queries if query.origin for name in _QUERY_TEXTS]


def redacted_packs(queries: list[Query], redact: Callable[[str], str]) -> list[Query]:
    def redacted(query: Query) -> Query:
        texts: dict[str, Any] = {name: redact(getattr(query, name)) for name in _QUERY_TEXTS}
        return query._replace(**texts)

    return [redacted(query) if query.origin else query for query in queries]


def write_bundle(folder: Path, draft: sqlite3.Connection, about: About, queries: list[Query]) -> None:
    draft.execute("VACUUM INTO ?", (str(folder / "traces.db"),))
    database = database_metadata(queries)
    database["tables"] |= SNAPSHOT_TABLES
    described = {
        "title": about.title,
        "description": about.description,
        "license": about.licence,
        "source": about.origin,
    }
    wheel = write_wheel(folder)
    files = {
        "metadata.yml": to_yaml(
            {**{k: v for k, v in described.items() if v}, "databases": {"traces": database}}
        ),
        # Datasette 1.0 reads queries only from here.
        "datasette.json": json.dumps({"databases": {"traces": {"queries": database["queries"]}}}),
        "inspect-data.json": json.dumps({"traces": _inspection(folder / "traces.db", draft)}, indent=2),
        "requirements.txt": f"./{wheel}\ndatasette=={version('datasette')}\n",
        "Dockerfile": _DOCKERFILE.format(wheel=wheel),
        "README.md": _README.format(distribution=DISTRIBUTION),
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def versions() -> dict[str, str]:
    return {
        DISTRIBUTION: __version__,
        "storage-format": str(FORMAT),
        "sqlite": sqlite3.sqlite_version,
        **{name: version(name) for name in ("datasette", "kingfisher-secret-scanner")},
    }


def _count_rows(draft: sqlite3.Connection, table: str) -> int:
    """A search table keeps no content, so it cannot be scanned; it has a row of sizes for each of its own."""
    counted = f"{table}_docsize" if table.endswith("_search") else table
    return int(scalar(draft, f"SELECT count(*) FROM {counted}"))


def _inspection(path: Path, draft: sqlite3.Connection) -> dict[str, Any]:
    """As `datasette inspect` writes it. A database named there is served immutable."""
    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    tables = column(draft, "SELECT name FROM sqlite_master WHERE type = 'table'")
    counts = {name: _count_rows(draft, name) for name in tables}
    return {
        "hash": digest,
        "size": path.stat().st_size,
        "file": path.name,
        "tables": {name: {"count": count} for name, count in counts.items()},
    }

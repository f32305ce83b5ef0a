"""The files that follow from the source. `python -m tests.queries.generated` writes them."""

import re
from pathlib import Path

from datasette_trace_index.index.storage.relations import RELATIONS
from datasette_trace_index.queries import builtin_queries
from datasette_trace_index.queries.metadata import database_metadata
from datasette_trace_index.queries.yaml_files import to_yaml

ROOT = Path(__file__).parents[2]


def _relations():
    return "\n".join(
        f"### `{relation.name}`\n\n{relation.description}\n\n| Column | Meaning |\n|---|---|\n"
        + "".join(f"| `{column.name}` | {column.description} |\n" for column in relation.columns)
        for relation in RELATIONS
    )


def _queries():
    return "| Topic | Name | Question | Its own parameters |\n|---|---|---|---|\n" + "".join(
        f"| {query.topic} | `{query.name}` | {query.title} | {', '.join(f'`{name}`' for name in query.own_parameters)} |\n"
        for query in builtin_queries()
    )


def _filled(name, content):
    text = (ROOT / name).read_text(encoding="utf-8")
    before, _, after = re.split(r"(?s)(?<=<!-- generated -->\n)(.*)(?=<!-- end -->)", text)
    return f"{before}\n{content}\n{after}"


def generated_files():
    metadata = {"title": "Trace index", "databases": {"traces": database_metadata(builtin_queries())}}
    return {
        "metadata.yml": "# Written by: python -m tests.queries.generated\n" + to_yaml(metadata),
        "docs/schema.md": _filled("docs/schema.md", _relations()),
        "docs/queries.md": _filled("docs/queries.md", _queries()),
    }


if __name__ == "__main__":
    for name, text in generated_files().items():
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")

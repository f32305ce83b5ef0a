"""A repository where `blame` has most to compare: of the file that the traces change most often."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from datasette_trace_index.index.reading.edits import calls_on_files_named, edits_of_calls

from .measure import Corpus, empty

_LINES, _LINES_IN_THE_COMMIT = 2000, 100


def repository_to_blame(corpus: Corpus) -> tuple[Path, Path]:
    """It, and its one file."""
    with closing(sqlite3.connect(corpus.index)) as db:
        sql = "SELECT resolved_path FROM edits GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
        *_, folder, name = db.execute(sql).fetchone()[0].split("/")
        item_ids = [item_id for item_id, _ in calls_on_files_named(db, [name])]
        edits = {made.edit.hunks: made.edit for made in edits_of_calls(db, item_ids)}
    added = [line[1:] + "\n" for edit in edits.values() for line in edit.lines() if line[0] == "+"][-_LINES:]
    repository = corpus.scratch / "repository"
    file = repository / folder / name
    empty(repository)
    file.parent.mkdir(parents=True)
    git = ["git", "-C", repository, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    for lines in added[:-_LINES_IN_THE_COMMIT], added:
        file.write_text("".join(lines))
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", "Add lines"], check=True)
    return repository, file

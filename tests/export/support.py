import json

import duckdb


def export(index, destination, *options):
    result = index.run("export", destination, *options, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def in_duckdb(folder):
    """A connection with a view for each relation."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    for relation in folder.iterdir():
        if relation.is_dir() and not relation.name.startswith("_"):
            db.execute(f"CREATE VIEW {relation.name} AS FROM '{relation}/*/*/*.parquet'")
    return db


def files_in(folder):
    """Each with what tells whether it was written again."""
    return {
        path.relative_to(folder).as_posix(): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file()
    }

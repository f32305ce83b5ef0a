"""Files: naming one to SQLite, and writing a small one so that no reader or crash meets half of it."""

import os
import shutil
from pathlib import Path, PurePath
from urllib.parse import quote


def sqlite_uri(path: PurePath) -> str:
    """Of an absolute path. `as_uri` would make a Windows share's server the URI's host, which SQLite refuses."""
    spelled = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{spelled}" if spelled.startswith("/") else f"file:///{spelled}"


def replace_file(path: Path, content: bytes) -> None:
    """A file that exists keeps its permissions and any link to it. A new one is its owner's alone."""
    from tempfile import mkstemp  # slow to import, and most commands write nothing

    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, unfinished = mkstemp(prefix=f"{path.name}.", dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            shutil.copymode(path, unfinished)
        os.replace(unfinished, path)
    finally:
        Path(unfinished).unlink(missing_ok=True)

"""One spelling for a path that a trace gives. It may be another machine's, so the disk is never asked."""

import posixpath
import re
import unicodedata
from functools import lru_cache

_ABSOLUTE = re.compile(r"[/\\]|~(?:[/\\]|$)|[A-Za-z]:(?:[/\\]|$)")
_WINDOWS = re.compile(r"[A-Za-z]:(?:[/\\]|$)|[/\\]{2}")


def is_absolute(path: str) -> bool:
    return _ABSOLUTE.match(path) is not None


def is_windows(path: str) -> bool:
    """Whether it starts with a drive letter or a network share."""
    return _WINDOWS.match(path) is not None


@lru_cache(maxsize=4096)
def resolve_path(path: str, *folders: str | None) -> str:
    """With forward slashes, no `.` or `..`, composed accents and a capital drive letter.

    A relative path is joined to `folders` in turn, the innermost first, until it is absolute.
    """
    for folder in folders:
        if folder and not is_absolute(path):
            path = posixpath.join(folder, path)
    path = posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
    return path[0].upper() + path[1:] if is_windows(path) else path


def path_key(path: str) -> str:
    """The same for every spelling of a path: Windows ignores case."""
    path = resolve_path(path)
    return path.lower() if is_windows(path) else path


def file_name(resolved: str) -> str:
    """The last part, in lower case: it is the same in every clone."""
    return resolved.rpartition("/")[2].lower()

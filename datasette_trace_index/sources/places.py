"""Places that hold a Source. A place is a file's path, or names one Session in a store."""

import os
from functools import cache, partial
from io import BytesIO
from typing import Literal, NamedTuple

from xxhash import xxh3_64_hexdigest

from .row_format import encode_rows
from .runtime import Runtime, Runtimes
from .stores import FolderStore, Store
from .streams import Opener, means_gone, open_source

# No path holds it.
SEPARATOR = "\0"


class Place(NamedTuple):
    path: str
    runtime: str = ""
    native_id: str = ""

    @classmethod
    def parse(cls, place: str) -> "Place":
        return cls(*place.split(SEPARATOR, 2))

    def __str__(self) -> str:
        return SEPARATOR.join(self) if self.runtime else self.path


def is_in_store(place: str) -> bool:
    return SEPARATOR in place


def locator(place: str) -> str:
    """As text, which a path's bytes need not be."""
    path, runtime, native_id = Place.parse(place)
    return os.fsencode(path).decode(errors="replace") + (f"#{native_id}" if runtime else "")


def presence(place: str) -> Literal["there", "deleted", "unreadable"]:
    """Of the file or store."""
    path = Place.parse(place).path
    try:
        os.stat(path)
    except OSError as error:
        return "deleted" if means_gone(error) else "unreadable"
    return "there" if os.access(path, os.R_OK) else "unreadable"


def is_gone(place: str) -> bool:
    return presence(place) == "deleted"


def opener(place: str, runtimes: Runtimes) -> Opener:
    """A store is read only once, so that all who share the opener see the same rows."""
    if not is_in_store(place):
        return partial(open_source, place)
    read = cache(partial(_session_bytes, Place.parse(place), runtimes))
    return lambda: BytesIO(read())


def sessions_in(path: str, runtimes: Runtimes) -> dict[str, str] | None:
    """The place and the stamp of each Session, or None if it is no known store. Raises OSError."""
    for name, runtime in runtimes.items():
        for kind in kinds_of_store(path, runtime):
            sessions = kind.read(path, lambda store: dict(store.sessions()) if store.is_mine() else None)
            if sessions is not None:
                start = str(Place(path, name))
                return {
                    f"{start}{native_id}": xxh3_64_hexdigest(ascii(stamp).encode())
                    for native_id, stamp in sessions.items()
                    if native_id
                }
    return None


def kinds_of_store(path: str, runtime: Runtime) -> list[type[Store]]:
    return [kind for kind in runtime.stores if issubclass(kind, FolderStore) == os.path.isdir(path)]


def _session_bytes(place: Place, runtimes: Runtimes) -> bytes:
    """Empty if the store no longer holds the Session."""

    def encode(store: Store) -> bytes:
        return encode_rows(
            place.runtime, place.native_id, store.rows(place.native_id) if store.is_mine() else ()
        )

    os.stat(place.path)
    if place.runtime not in runtimes:
        raise OSError(f"no adapter for {place.runtime} is installed")
    readings = (kind.read(place.path, encode) for kind in kinds_of_store(place.path, runtimes[place.runtime]))
    return next(filter(None, readings), b"")

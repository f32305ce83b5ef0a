"""Which exports were made from an index. Read back, they would list each Session twice, and outlast `forget`.

An export is passed on, so it does not name its index. The answer is kept in the user's state folder.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from blake3 import blake3

from .database import create_private
from .locations import USER

EXPORT_MANIFEST = "_export.json"  # Spark and Arrow pass over names that start so


class _Manifest(msgspec.Struct):
    id: str


def note_own_export(index: Path, export_id: str) -> None:
    with suppress(OSError):  # with no home to write to, the export still works
        create_private(_note(index, export_id))


def is_own_export(index: Path, folder: Path) -> bool:
    with suppress(OSError, msgspec.DecodeError):
        manifest = msgspec.json.decode((folder / EXPORT_MANIFEST).read_bytes(), type=_Manifest)
        return _note(index, manifest.id).exists()
    return False


def _note(index: Path, export_id: str) -> Path:
    name = blake3(os.fsencode(f"{export_id}\0{index.resolve()}")).hexdigest(16)
    return USER.user_state_path / "exported" / name

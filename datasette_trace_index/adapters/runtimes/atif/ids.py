"""Native ids for trajectories. ATIF's own may be absent, or the same for every run of a job."""

import re
from pathlib import PurePosixPath

from datasette_trace_index.adapters import Json, is_unique_id, mapping, string

_CONTINUED_FILE = re.compile(r"\.cont-\d+(?=\.json)")
_CONTINUED_ID = re.compile(r"-cont-\d+$")
_LONG_RANDOM_ID = re.compile(r"[0-9A-Za-z]{20}")
_MAIN_FILE = "trajectory.json"
_JOB_TO_FILE = 4  # the parts of JOB/TRIAL/agent/trajectory.json


def file_id(trajectory: Json, path: str) -> str:
    """The same for a file and those that continue it, wherever their job's folder is moved."""
    place = PurePosixPath(_CONTINUED_FILE.sub("", path.replace("\\", "/").removesuffix(".zst")))
    run, own = string(trajectory.get("session_id")), string(trajectory.get("trajectory_id"))
    # A subagent's file may share the run's id, and a continuation may have a `trajectory_id` of its own.
    said = _CONTINUED_ID.sub("", (run or own if place.name == _MAIN_FILE else own or run) or "trajectory")
    if _is_unique(said):
        return said
    from hashlib import sha256  # it loads OpenSSL, and few Sessions need it

    where = "/".join(place.parts[-_JOB_TO_FILE:])
    return f"{said}-{sha256(where.encode()).hexdigest()[:12]}"


def embedded_id(trajectory: Json, parent: str) -> str:
    said = string(trajectory.get("trajectory_id")) or string(trajectory.get("session_id")) or "subagent"
    return said if _is_unique(said) and said != parent else f"{parent}/{said}"


def referenced_id(reference: Json, parent: str, path: str, embedded: list[Json]) -> str:
    """`embedded` holds the parent's own subagent trajectories, and `path` is its file."""
    file, own = string(reference.get("trajectory_path")), reference.get("trajectory_id")
    if file is None or any(child.get("trajectory_id") == own for child in embedded):
        return embedded_id(reference, parent)
    return file_id(reference, str(PurePosixPath(path.replace("\\", "/")).parent / file))


def is_continuation(trajectory: Json, path: str) -> bool:
    extra = mapping(mapping(trajectory.get("agent")).get("extra"))
    return bool(extra.get("continuation_index") or _CONTINUED_FILE.search(path))


def _is_unique(said: str) -> bool:
    return is_unique_id(said) or _LONG_RANDOM_ID.search(said) is not None

"""ATIF: one JSON document for a run of any agent, or for the part of it between two compactions."""

from datasette_trace_index.adapters import Adapter, Json, Projection, mappings

from . import ids
from .exported import exported_id, read_exported
from .steps import Trajectory
from .tools import asked_edits


class Atif(Adapter):
    runtime = "atif"
    title = "ATIF"
    colour = "#3f8f8a"
    telling_arguments = ("keystrokes",)
    edits = staticmethod(asked_edits)

    @classmethod
    def identify(cls, record: Json, path: str) -> str | None:
        if type(record.get("steps")) is list and str(record.get("schema_version")).startswith("ATIF-v"):
            return exported_id(record) or ids.file_id(record, path)
        return None

    def push(self, record: Json, out: Projection) -> None:
        if exported_id(record):
            read_exported(record, out)
            return
        # A data set has a trajectory to a line. Those after the first are told apart by their content.
        line = f"{out.path}/{out.fingerprint.hex()}"
        _read(record, ids.file_id(record, line) if out.position else out.identity, None, out)


def _read(document: Json, native_id: str, parent: str | None, out: Projection) -> None:
    Trajectory(document, native_id, out).read(parent)
    for child in mappings(document.get("subagent_trajectories")):
        _read(child, ids.embedded_id(child, native_id), native_id, out)

"""ATIF, the Agent Trajectory Interchange Format."""

from collections.abc import Callable

from datasette_trace_index.adapters import Adapter, hookimpl

from .adapter import Atif


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Atif)

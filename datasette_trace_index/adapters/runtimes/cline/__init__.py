"""Cline, and Roo Code, which descends from its extension."""

from collections.abc import Callable

from datasette_trace_index.adapters import Adapter, hookimpl

from .adapter import Cline, Roo


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Cline)
    register(Roo)

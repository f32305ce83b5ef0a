"""Cursor's editor and its command line."""

from collections.abc import Callable

from datasette_trace_index.adapters import Adapter, hookimpl

from .adapter import Cursor


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Cursor)

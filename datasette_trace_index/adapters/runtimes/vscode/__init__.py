"""Copilot Chat in VS Code."""

from collections.abc import Callable

from datasette_trace_index.adapters import Adapter, hookimpl

from .adapter import VsCode


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(VsCode)

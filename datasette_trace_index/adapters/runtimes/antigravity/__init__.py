"""Antigravity."""

from collections.abc import Callable

from ...adapter import Adapter, hookimpl
from .adapter import Antigravity


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Antigravity)

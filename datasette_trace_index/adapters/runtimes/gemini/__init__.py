"""Gemini CLI."""

from collections.abc import Callable

from ...adapter import Adapter, hookimpl
from .adapter import Gemini


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Gemini)

"""Codex rollouts: enveloped, paginated and bare."""

from collections.abc import Callable

from ...adapter import Adapter, hookimpl
from .adapter import Codex


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Codex)

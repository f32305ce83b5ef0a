"""GitHub Copilot CLI event logs."""

from collections.abc import Callable

from ...adapter import Adapter, hookimpl
from .adapter import Copilot


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Copilot)

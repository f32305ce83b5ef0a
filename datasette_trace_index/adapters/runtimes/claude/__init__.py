"""Claude Code."""

from collections.abc import Callable

from ...adapter import Adapter, hookimpl
from .adapter import Claude


@hookimpl
def register_adapters(register: Callable[[type[Adapter]], None]) -> None:
    register(Claude)

"""The `trace_index` plugin group: its hooks, and the adapters that they register."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

import pluggy

from .adapter import Adapter

# Each Runtime's package and class, in the order in which they are asked about a file.
_BUILT_IN = (
    ("claude", "Claude"),
    ("codex", "Codex"),
    ("pi", "Pi"),
    ("antigravity", "Antigravity"),
    ("gemini", "Gemini"),
    ("copilot", "Copilot"),
    ("qwen", "Qwen"),
    ("droid", "Droid"),
    ("opencode", "OpenCode"),
    ("kilo", "Kilo"),
    ("cline", "Cline"),
    ("cline", "Roo"),
    ("cursor", "Cursor"),
    ("vscode", "VsCode"),
    ("atif", "Atif"),
)
hookspec = pluggy.HookspecMarker("trace_index")


class Hooks:
    @hookspec
    def register_adapters(self, register: Callable[[type[Adapter]], None]) -> None:
        """Call `register` with each Adapter subclass."""

    @hookspec
    def register_query_packs(self, register: Callable[[Path], None]) -> None:
        """Call `register` with the path of each query pack."""


@cache
def plugins() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("trace_index")
    manager.add_hookspecs(Hooks)
    manager.load_setuptools_entrypoints("trace_index")
    return manager


@cache
def adapters() -> dict[str, type[Adapter]]:
    """Every adapter, by Runtime. Plugins come last, and so can replace one of ours."""
    registered: list[type[Adapter]] = [
        getattr(import_module(f"{__package__}.runtimes.{package}.adapter"), name)
        for package, name in _BUILT_IN
    ]
    plugins().hook.register_adapters(register=registered.append)
    return {adapter.runtime: adapter for adapter in registered}


def adapter_for(runtime: str) -> type[Adapter]:
    """An index can hold a Runtime whose plugin is not installed. That one gets the defaults."""
    return adapters().get(runtime, Adapter)


def runtime_title(runtime: str) -> str:
    return getattr(adapter_for(runtime), "title", None) or runtime.capitalize()


def runtime_titles() -> list[str]:
    return [runtime_title(runtime) for runtime in adapters()]


def retention_notices(runtimes: Iterable[str]) -> list[str]:
    """A sentence for each of these Runtimes that deletes its own traces."""
    return [
        f"By default, {runtime_title(runtime)} deletes a trace after {kept.days} days ({kept.setting})."
        for runtime in runtimes
        if (kept := adapter_for(runtime).retention)
    ]

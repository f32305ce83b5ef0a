"""Libraries that only some exports need."""

from importlib.util import find_spec

from ..errors import TraceIndexError


def require(library: str, extra: str, purpose: str) -> None:
    if find_spec(library) is None:
        raise TraceIndexError(
            f"{purpose} needs {library}, which comes with the extra '{extra}'."
            f" In a clone of the project, run: pip install '.[{extra}]'"
        )

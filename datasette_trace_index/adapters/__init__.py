"""Records in, facts out. Nothing here knows SQL, Blobs or index ids.

An adapter imports all that it needs from here. The names are loaded on first use, since most commands need none.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .toolkit import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        return getattr(import_module(f"{__name__}.toolkit"), name)

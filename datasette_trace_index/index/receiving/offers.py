"""What a received file has to give, whichever kind it is."""

from typing import NamedTuple

from msgspec import Struct

from ...sources.streams import Opener
from ..archive.sides import SideVersion
from ..storage.catalog import Content


class Listed(Struct):
    """One Source of an archive, or one Session of an index."""

    name: str
    stamp: str  # changes when it does
    size: int
    origin: str


class Offer(NamedTuple):
    content: Content  # with the length and digest that its bytes must have
    opened: Opener
    sides: tuple[tuple[SideVersion, Opener], ...] = ()
    checkout: tuple[str | None, str | None] | None = None  # root and remote

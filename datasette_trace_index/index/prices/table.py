"""The shape of the price table."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

SHIPPED_TABLE = Path(__file__).with_name("prices.json")
_DAY_MS = 86_400_000

Price = Annotated[float, Meta(ge=0)]


class Rates(Struct, array_like=True):
    """Dollars for a million tokens, for a prompt of more than `above` tokens."""

    above: int
    input: float
    output: float
    cached: float
    cache_write: float
    cache_write_1h: float


class Period(Struct, array_like=True):
    since: int  # epoch milliseconds
    hours: tuple[int, int] | None  # milliseconds into the UTC day
    rates: list[Rates]  # for the longest prompts first

    def covers(self, at: int) -> bool:
        if self.hours is None:
            return at >= self.since
        start, end = self.hours
        return (at - start) % _DAY_MS < (end - start) % _DAY_MS


class Names(Struct, array_like=True):
    """The lower-case model names that a price applies to."""

    exact: list[str]
    prefixes: tuple[str, ...]
    patterns: list[str]

    def __contains__(self, name: str) -> bool:
        return (
            name in self.exact
            or name.startswith(self.prefixes)
            or any(re.search(pattern, name) for pattern in self.patterns)
        )


class Seller(Struct, array_like=True):
    id: str
    names: Names
    # Each model's names, and its periods (the latest first) by service tier; the standard tier is ''.
    models: list[tuple[Names, msgspec.Raw]]


class PriceTable(Struct):
    """The library's data, exported: importing the library takes half as long as a build of 100 MB."""

    library_version: str
    sellers: list[Seller]


class OwnPrice(Struct, forbid_unknown_fields=True):
    input: Price
    output: Price
    cached: Price | None = None
    cache_write: Price | None = None
    cache_write_1h: Price | None = None


def rates(above: int, price: OwnPrice) -> Rates:
    """A bucket with no price of its own costs what the bucket that contains it does."""
    cached = price.input if price.cached is None else price.cached
    cache_write = price.input if price.cache_write is None else price.cache_write
    hour = cache_write if price.cache_write_1h is None else price.cache_write_1h
    return Rates(above, price.input, price.output, cached, cache_write, hour)

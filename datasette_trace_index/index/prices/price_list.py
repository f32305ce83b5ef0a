"""What a model call cost, at the list prices of genai-prices or the user's own."""

import os
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import msgspec
from blake3 import blake3
from msgspec import Meta, Struct

from ...errors import TraceIndexError
from ..storage.locations import USER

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
    tiers: list[Rates]  # the highest first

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


class PriceTable(Struct):
    """The library's data, exported: importing the library takes half as long as a build of 100 MB."""

    library_version: str
    # A provider's names, and each of its models' names and periods, the latest first.
    providers: list[tuple[Names, list[tuple[Names, msgspec.Raw]]]]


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


def own_prices_path() -> Path:
    return Path(os.environ.get("TRACE_INDEX_PRICES") or USER.user_config_path / "prices.yml")


class PriceList:
    def __init__(self) -> None:
        path = own_prices_path()
        own = _read_own_prices(path) if path.exists() or os.environ.get("TRACE_INDEX_PRICES") else {}
        self._periods = {name.lower(): [Period(0, None, [rates(0, price)])] for name, price in own.items()}
        self.stamp = f"genai-prices {_library_version()}"
        if own:
            self.stamp += f" with own prices {blake3(msgspec.json.encode(own)).hexdigest(4)}"

    def cost(
        self,
        model: str | None,
        at: int | None,
        input: int | None,
        cached: int | None,
        cache_write: int | None,
        cache_write_1h: int | None,
        output: int,
        is_rollup: int,
    ) -> float | None:
        """Dollars, or None for a model with no known price."""
        if model is None:
            return None
        periods = self._periods.get(model := model.lower())
        if periods is None:
            periods = self._periods[model] = _listed_periods(model)
        if not periods:
            return None
        period = periods[0]
        if at is not None and len(periods) > 1:
            period = next((period for period in periods if period.covers(at)), periods[-1])
        input, cached, cache_write = input or 0, cached or 0, cache_write or 0
        # A roll-up sums many prompts, so its size says nothing of their tier.
        for rate in period.tiers:
            if input > rate.above and not is_rollup:
                break
        hour = min(cache_write_1h or 0, cache_write)
        return (
            max(input - cached - cache_write, 0) * rate.input
            + cached * rate.cached
            + (cache_write - hour) * rate.cache_write
            + hour * rate.cache_write_1h
            + output * rate.output
        ) / 1e6


def _read_own_prices(path: Path) -> dict[str, OwnPrice]:
    try:
        return msgspec.yaml.decode(path.read_bytes(), type=dict[str, OwnPrice] | None) or {}
    except (OSError, msgspec.DecodeError) as error:
        raise TraceIndexError(
            f"Cannot read the prices in {path}: {error}. Each entry is `model: {{input: 3, output: 15}}`,"
            " in dollars for a million tokens."
        ) from error


def _listed_periods(model: str) -> list[Period]:
    # Gateways put the maker in front, and write a date without its dashes.
    bare = model.rpartition("/")[2]
    for name in (model, bare, re.sub(r"-(20\d\d)(\d\d)(\d\d)$", r"-\1-\2-\3", bare)):
        models = next((models for names, models in _table().providers if name in names), [])
        for names, periods in models:
            if name in names:
                return msgspec.json.decode(periods, type=list[Period])
    return []


@cache
def _library_version() -> str:
    return version("genai-prices")


@cache
def _table() -> PriceTable:
    """The table of the installed library: the one shipped, or one made once after an upgrade."""
    cached = USER.user_cache_path / SHIPPED_TABLE.name
    for path in (SHIPPED_TABLE, cached):
        with suppress(OSError, msgspec.DecodeError):
            table = msgspec.json.decode(path.read_bytes(), type=PriceTable)
            if table.library_version == _library_version():
                return table
    from .export import export_table

    table = export_table()
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(msgspec.json.encode(table))
    return table

"""genai-prices' data as a PriceTable. Run this module to write the table that ships."""

import re
from datetime import UTC, datetime, time
from importlib.metadata import version

import msgspec
from genai_prices import types
from genai_prices.data import providers

from .price_list import SHIPPED_TABLE, Names, OwnPrice, Period, PriceTable, Rates, rates

# In the order of OwnPrice's members.
_BUCKETS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")


def export_table() -> PriceTable:
    """Only the providers that a model's name alone identifies, as a trace does not say who billed it."""
    return PriceTable(
        version("genai-prices"),
        [
            (
                _names(provider.model_match),
                [(_names(model.match), _periods(model)) for model in provider.models],
            )
            for provider in providers
            if provider.model_match is not None
        ],
    )


def _names(clause: types.MatchLogic) -> Names:
    if isinstance(clause, types.ClauseEquals):
        return Names([clause.equals.lower()], (), [])
    if isinstance(clause, types.ClauseStartsWith):
        return Names([], (clause.starts_with.lower(),), [])
    if isinstance(clause, types.ClauseOr):
        parts = [_names(part) for part in clause.or_]
        return Names(
            [name for part in parts for name in part.exact],
            tuple(prefix for part in parts for prefix in part.prefixes),
            [pattern for part in parts for pattern in part.patterns],
        )
    return Names([], (), [_pattern(clause)])


def _pattern(clause: types.MatchLogic) -> str:
    match clause:
        case types.ClauseEquals(text):
            return f"^{re.escape(text.lower())}$"
        case types.ClauseStartsWith(text):
            return f"^{re.escape(text.lower())}"
        case types.ClauseEndsWith(text):
            return f"{re.escape(text.lower())}$"
        case types.ClauseContains(text):
            return re.escape(text.lower())
        case types.ClauseRegex(pattern):
            return pattern
        case types.ClauseOr(parts):
            return "|".join(f"(?:{_pattern(part)})" for part in parts)
        case types.ClauseAnd(parts):
            return "^" + "".join(f"(?=.*(?:{_pattern(part)}))" for part in parts)


def _periods(model: types.ModelInfo) -> msgspec.Raw:
    listed = model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]
    periods = []
    for price in reversed(listed):
        since, hours = 0, None
        if isinstance(price.constraint, types.StartDateConstraint):
            since = round(datetime.combine(price.constraint.start_date, time(), UTC).timestamp() * 1000)
        elif price.constraint is not None:
            hours = _into_day(price.constraint.start_time), _into_day(price.constraint.end_time)
        if tiers := _tiers(price.prices):
            periods.append(Period(since, hours, tiers))
    return msgspec.Raw(msgspec.json.encode(periods))


def _into_day(moment: time) -> int:
    return round(
        datetime.combine(datetime(1970, 1, 2), moment, moment.tzinfo or UTC).timestamp() % 86400 * 1000
    )


def _tiers(price: types.ModelPrice) -> list[Rates]:
    """Empty for a model that is not priced by its input and output tokens."""
    buckets = [vars(price).get(name) for name in _BUCKETS]
    starts = {
        tier.start for bucket in buckets if isinstance(bucket, types.TieredPrices) for tier in bucket.tiers
    }
    tiers = []
    for above in sorted({0, *starts}, reverse=True):
        input, output, *cache = (_price_above(bucket, above) for bucket in buckets)
        if input is not None and output is not None:
            tiers.append(rates(above, OwnPrice(input, output, *cache)))
    return tiers


def _price_above(bucket: object, above: int) -> float | None:
    if isinstance(bucket, types.TieredPrices):
        bucket = next((tier.price for tier in reversed(bucket.tiers) if tier.start <= above), bucket.base)
    return None if bucket is None else float(str(bucket))


if __name__ == "__main__":
    SHIPPED_TABLE.write_bytes(msgspec.json.encode(export_table()) + b"\n")

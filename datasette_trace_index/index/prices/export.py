"""genai-prices' data as a PriceTable. Run this module to write the table that ships."""

import re
from datetime import UTC, date, datetime, time
from importlib.metadata import version

import msgspec
from genai_prices import types
from genai_prices.data import providers
from msgspec.structs import astuple

from .table import SHIPPED_TABLE, Names, OwnPrice, Period, PriceTable, Rates, Seller, rates

# In the order of OwnPrice's members.
_BUCKETS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
# Bedrock's names are `maker.model`, after a region or not.
_BEDROCK = Names([], (), [r"(?:^|[./])(?:anthropic|openai|amazon)\."])
_TIER_KEYS = {"speed", "service_tier", "processing"}
_PROVIDERS = {provider.id: provider for provider in providers}


def export_table() -> PriceTable:
    """Only the sellers that a model's name alone identifies, as few traces say who billed it."""
    named = [(_PROVIDERS["aws"], _BEDROCK)]
    named += [(provider, _names(provider.model_match)) for provider in providers if provider.model_match]
    sellers = [
        Seller(provider.id, names, [(_names(model.match), _tiers(model)) for model in provider.models])
        for provider, names in named
    ]
    return PriceTable(version("genai-prices"), sellers)


def _tiers(model: types.ModelInfo) -> msgspec.Raw:
    tiers = {"": _periods(model)}
    for variant in model.price_variants or ():
        start = getattr(variant.constraint, "start_date", None)
        price = model.get_prices(datetime.combine(start or date.max, time(), UTC), variant.when)
        for key in _TIER_KEYS & variant.when.keys():
            periods = tiers.setdefault(str(variant.when[key]), [])
            periods.append(Period(_midnight(start) if start else 0, None, _rates(price)))
            periods.sort(key=lambda period: -period.since)
    if "fast" not in tiers and (fast := _fast_rates(model)):
        tiers["fast"] = [Period(0, None, [fast])]
    priced = {tier: [period for period in periods if period.rates] for tier, periods in tiers.items()}
    return msgspec.Raw(msgspec.json.encode(priced))


def _fast_rates(model: types.ModelInfo) -> Rates | None:
    """For the first models with a fast mode, the library has that price only under a gateway's name."""
    name = re.sub(r"(\d)-(\d)$", r"\1.\2", f"anthropic/{model.id}") + "-fast"
    fast = next((each for each in _PROVIDERS["openrouter"].models if each.id == name), None)
    if fast is None:
        return None
    standard = _periods(model)[0].rates[-1]
    times = _periods(fast)[0].rates[-1].input / standard.input
    return Rates(0, *(price * times for price in astuple(standard)[1:]))


def _midnight(day: date) -> int:
    return round(datetime.combine(day, time(), UTC).timestamp() * 1000)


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


def _periods(model: types.ModelInfo) -> list[Period]:
    listed = model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]
    periods = []
    for price in reversed(listed):
        since, hours = 0, None
        if isinstance(price.constraint, types.StartDateConstraint):
            since = _midnight(price.constraint.start_date)
        elif price.constraint is not None:
            hours = _into_day(price.constraint.start_time), _into_day(price.constraint.end_time)
        periods.append(Period(since, hours, _rates(price.prices)))
    return periods


def _into_day(moment: time) -> int:
    return round(
        datetime.combine(datetime(1970, 1, 2), moment, moment.tzinfo or UTC).timestamp() % 86400 * 1000
    )


def _rates(price: types.ModelPrice) -> list[Rates]:
    """Empty for a model that is not priced by its input and output tokens."""
    buckets = [vars(price).get(name) for name in _BUCKETS]
    starts = {
        tier.start for bucket in buckets if isinstance(bucket, types.TieredPrices) for tier in bucket.tiers
    }
    found = []
    for above in sorted({0, *starts}, reverse=True):
        input, output, *cache = (_price_above(bucket, above) for bucket in buckets)
        if input is not None and output is not None:
            found.append(rates(above, OwnPrice(input, output, *cache)))
    return found


def _price_above(bucket: object, above: int) -> float | None:
    if isinstance(bucket, types.TieredPrices):
        bucket = next((tier.price for tier in reversed(bucket.tiers) if tier.start <= above), bucket.base)
    return None if bucket is None else float(str(bucket))


if __name__ == "__main__":
    SHIPPED_TABLE.write_bytes(msgspec.json.encode(export_table()) + b"\n")

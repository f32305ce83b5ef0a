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
_TIER_KEYS = ("speed", "service_tier", "processing")


def export_table() -> PriceTable:
    """Only the sellers that a model's name alone identifies, as few traces say who billed it."""
    by_id = {provider.id: provider for provider in providers}
    named = [
        (by_id["aws"], _BEDROCK),
        *((each, _names(each.model_match)) for each in providers if each.model_match),
    ]
    sellers = [
        Seller(
            seller.id,
            names,
            [(_names(model.match), _tiers(model, by_id["openrouter"])) for model in seller.models],
        )
        for seller, names in named
    ]
    return PriceTable(version("genai-prices"), sellers)


def _tiers(model: types.ModelInfo, gateway: types.Provider) -> msgspec.Raw:
    tiers = {"": _periods(model)}
    for variant in model.price_variants or ():
        for tier in (str(variant.when[key]) for key in _TIER_KEYS if key in variant.when):
            start = (
                variant.constraint.start_date
                if isinstance(variant.constraint, types.StartDateConstraint)
                else None
            )
            price = model.get_prices(_midnight(start or date.max), variant.when)
            since = round(_midnight(start).timestamp() * 1000) if start else 0
            tiers[tier] = sorted(
                [*tiers.get(tier, ()), Period(since, None, _rates(price))], key=lambda each: -each.since
            )
    # For the first models with a fast mode, the library has that price only under a gateway's name.
    fast_name = re.sub(r"(\d)-(\d)$", r"\1.\2", f"anthropic/{model.id}") + "-fast"
    if "fast" not in tiers and (
        fast := next((each for each in gateway.models if each.id == fast_name), None)
    ):
        standard = tiers[""][0].rates[-1]
        times = _periods(fast)[0].rates[-1].input / standard.input
        tiers["fast"] = [Period(0, None, [Rates(0, *(price * times for price in astuple(standard)[1:]))])]
    return msgspec.Raw(
        msgspec.json.encode(
            {tier: [each for each in periods if each.rates] for tier, periods in tiers.items()}
        )
    )


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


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
            since = round(_midnight(price.constraint.start_date).timestamp() * 1000)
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

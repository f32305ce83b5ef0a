"""What a model call cost, at the list prices of genai-prices or the user's own."""

import os
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec
from blake3 import blake3

from ...errors import TraceIndexError
from ...model.model_names import model_key
from ..storage.locations import USER
from .table import SHIPPED_TABLE, OwnPrice, Period, PriceTable, rates

# Models on the user's own machine, and open weights at a host that sets its own price.
_OTHER_HOSTS = re.compile(
    r"ollama|lm.?studio|llama.?cpp|vllm|local|^oss$|groq|together|hugging.?face|nvidia|deepinfra|openrouter"
)
# What such a copy is called: with a size as its tag, quantised or distilled.
_OPEN_WEIGHTS = re.compile(
    r":(?:[\d.]+[bm]|latest|cloud)\b|gguf|mlx|awq|gptq|[-.:]q\d|distill|gpt-oss(?!.*:0$)"
)
# Their models cost the same through any gateway.
_CLOSED_SELLERS = ("anthropic", "openai", "google", "x-ai", "aws")


def own_prices_path() -> Path:
    return Path(os.environ.get("TRACE_INDEX_PRICES") or USER.user_config_path / "prices.yml")


class PriceList:
    def __init__(self) -> None:
        path = own_prices_path()
        own = _read_own_prices(path) if path.exists() or os.environ.get("TRACE_INDEX_PRICES") else {}
        self._own = {name.lower(): [Period(0, None, [rates(0, price)])] for name, price in own.items()}
        self._periods: dict[tuple[str, str | None, str | None], list[Period]] = {}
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
        provider: str | None = None,
        tier: str | None = None,
        recorded_cost_usd: float | None = None,
    ) -> float | None:
        """Dollars at the list price, or else as the Runtime recorded. None with neither."""
        sold_as = model or "", provider, tier
        if (periods := self._periods.get(sold_as)) is None:
            periods = self._periods[sold_as] = self._look_up(*sold_as)
        if not periods:
            return recorded_cost_usd or None  # a Runtime writes 0 for a price that it does not know
        period = periods[0]
        if at is not None and len(periods) > 1:
            period = next((period for period in periods if period.covers(at)), periods[-1])
        input, cached, cache_write = input or 0, cached or 0, cache_write or 0
        # A roll-up sums many prompts, so its size says nothing of their tier.
        for rate in period.rates:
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

    def _look_up(self, model: str, provider: str | None, tier: str | None) -> list[Period]:
        """Empty wherever there is doubt: a wrong price is worse than none."""
        model, tier = model.lower(), tier or ""
        if own := self._own.get(f"{model}-{tier}" if tier else model):
            return own
        if model.endswith((":free", "-free")):
            return [Period(0, None, [rates(0, OwnPrice(0, 0))])]
        if _OPEN_WEIGHTS.search(model):
            return []
        # Gateways put the tier in the name.
        if named := re.fullmatch(r"(.*claude.*)-(fast)|(.+):(batch)", model):
            model, tier = filter(None, named.groups())
        if not tier and (own := self._own.get(model_key(model))):
            return own
        seller, periods = _listed(model)
        is_elsewhere = any(
            _OTHER_HOSTS.search(host) for host in ((provider or "").lower(), *model.split("/")[:-1])
        )
        return [] if is_elsewhere and seller not in _CLOSED_SELLERS else periods.get(tier, [])


def _read_own_prices(path: Path) -> dict[str, OwnPrice]:
    try:
        return msgspec.yaml.decode(path.read_bytes(), type=dict[str, OwnPrice] | None) or {}
    except (OSError, msgspec.DecodeError) as error:
        raise TraceIndexError(
            f"Cannot read the prices in {path}: {error}. Each entry is `model: {{input: 3, output: 15}}`,"
            " in dollars for a million tokens, and the file is saved as UTF-8."
        ) from error


def _listed(model: str) -> tuple[str, dict[str, list[Period]]]:
    """The seller, and the periods of each tier. The exact spelling comes first, as a date can change the price."""
    bare = model.rpartition("/")[2]
    for name in (model, bare, re.sub(r"-(20\d\d)(\d\d)(\d\d)$", r"-\1-\2-\3", bare), model_key(model)):
        for seller in _table().sellers:
            if name in seller.names and (
                tiers := next((t for names, t in seller.models if name in names), None)
            ):
                return seller.id, msgspec.json.decode(tiers, type=dict[str, list[Period]])
    return "", {}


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

from datetime import UTC, datetime

import genai_prices
import msgspec
import pytest
from genai_prices.data import providers

from datasette_trace_index.index.prices import price_list as pricing
from datasette_trace_index.index.prices.export import export_table
from tests.traces import Trace


def library_cost(model, when, **tokens):
    try:
        price = genai_prices.calc_price(genai_prices.Usage(**tokens), model, genai_request_timestamp=when)
    except LookupError:
        return None
    return float(price.input_price + price.output_price)


@pytest.mark.parametrize("when", [datetime(2025, 6, 1, 3, tzinfo=UTC), datetime(2026, 12, 1, 20, tzinfo=UTC)])
@pytest.mark.parametrize("prompt", [50_000, 400_000])
def test_costs_agree_with_the_price_library(when, prompt):
    prices, compared = pricing.PriceList(), 0
    for provider in filter(
        lambda provider: provider.id in ("anthropic", "openai", "google", "deepseek"), providers
    ):
        for model in provider.models:
            cost = prices.cost(model.id, int(when.timestamp() * 1000), prompt, 30_000, 8_000, None, 900, 0)
            if cost is not None:
                tokens = {"cache_read_tokens": 30_000, "cache_write_tokens": 8_000, "output_tokens": 900}
                assert cost == pytest.approx(library_cost(model.id, when, input_tokens=prompt, **tokens)), (
                    model.id
                )
                compared += 1
    assert compared > 100


def test_each_bucket_is_priced_once_and_an_hours_cache_write_costs_double():
    cost = pricing.PriceList().cost("claude-haiku-4-5", None, 10_000, 4_000, 3_000, 1_000, 100, 0)
    assert cost == pytest.approx((3_000 * 1 + 4_000 * 0.1 + 2_000 * 1.25 + 1_000 * 2 + 100 * 5) / 1e6)


def test_a_roll_up_is_not_priced_as_one_huge_prompt():
    one_call, roll_up = (
        pricing.PriceList().cost("gemini-2.5-pro", 1_780_000_000_000, 10**6, 0, 0, 0, 0, flag)
        for flag in (0, 1)
    )
    assert (one_call, roll_up) == (2.5, 1.25)


@pytest.mark.parametrize("spelling", ["anthropic/claude-haiku-4.5", "Claude-Haiku-4-5-20251001"])
def test_a_gateways_spelling_is_the_same_model(spelling):
    assert pricing.PriceList().cost(spelling, None, 10**6, 0, 0, 0, 0, 1) == 1


@pytest.mark.parametrize(
    ("model", "said", "usd"),
    [
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", {}, 0.45),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", {}, 0.495),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-8-v1:0", {}, 0.825),
        ("arn:aws:bedrock:eu-west-1:1:application-inference-profile/abc123", {}, None),
        ("claude-opus-4-1@20250805", {}, 2.25),
        ("claude-opus-5[1m]", {}, 0.75),
        ("anthropic/claude-opus-4.6", {"provider": "openrouter", "recorded_cost_usd": 9}, 0.75),
        ("claude-opus-4-6", {"tier": "fast"}, 4.5),
        ("anthropic/claude-opus-4.8-fast", {}, 1.5),
        ("claude-haiku-4-5", {"tier": "fast"}, None),
        ("claude-opus-4-8", {"tier": "batch"}, 0.375),
        ("gpt-5.4", {"tier": "priority"}, 0.8),
        (":batch", {}, None),
        ("deepseek/deepseek-r1:free", {}, 0),
        ("deepseek-r1:7b", {}, None),
        ("deepseek-r1-distill-llama-70b", {}, None),
        ("ollama/deepseek-chat", {}, None),
        ("gpt-oss-120b", {}, None),
        ("deepseek-chat", {"provider": "lmstudio", "recorded_cost_usd": 0}, None),
        ("deepseek/deepseek-chat", {"provider": "openrouter", "recorded_cost_usd": 0.42}, 0.42),
        (None, {"recorded_cost_usd": 0.42}, 0.42),
    ],
)
def test_the_price_follows_the_seller_and_the_tier(model, said, usd):
    cost = pricing.PriceList().cost(model, 1_780_000_000_000, 100_000, 0, 0, 0, 10_000, 0, **said)
    assert cost == (usd and pytest.approx(usd))


def test_an_unknown_model_costs_null_until_the_user_prices_it(index, folder, tmp_path, monkeypatch):
    trace = Trace().ask("hi").say("a", model="claude-homebrew-9").answer("b", model="claude-haiku-4-5")
    costs = "SELECT round(cost_usd, 9) FROM model_calls ORDER BY record_id"
    assert index.build(trace.write(folder)).column(costs) == [None, 0.00015]
    own = tmp_path / "prices.yml"
    own.write_text("claude-homebrew-9: {input: 10, output: 100}\nclaude-haiku-4-5: {input: 0, output: 0}\n")
    monkeypatch.setenv("TRACE_INDEX_PRICES", str(own))
    assert index.build(folder).column(costs) == [0.002, 0]
    own.write_text("claude-homebrew-9: {input: cheap}")
    result = index.run("build", folder)
    assert (result.exit_code, str(own) in result.stderr, index.column(costs)) == (1, True, [0.002, 0])


def test_another_version_of_the_library_is_exported_instead_of_the_shipped_table(tmp_path, monkeypatch):
    outdated = tmp_path / "prices.json"
    outdated.write_bytes(msgspec.json.encode(pricing.PriceTable("0.0.1", [])))
    monkeypatch.setattr(pricing, "SHIPPED_TABLE", outdated)
    for _ in range(2):
        assert pricing._table.__wrapped__() == export_table()

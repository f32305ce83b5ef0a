"""Totals as a reader sees them, in their own zone from the first page on."""

import re
from datetime import datetime, timedelta
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import pytest

from tests.support import Index
from tests.traces import Trace

# The clocks go forward in Los Angeles on this day.
DAY = "2026-03-08"


@pytest.fixture(scope="module")
def served(serve, tmp_path_factory):
    """The address, and an index of the same calls: one in every hour, each dearer than the last."""
    folder, trace = tmp_path_factory.mktemp("totals"), Trace(start="2026-03-07T00:30:00")
    for hour in range(72):
        trace.ask("go").answer("done", input=0, output=1000 * (hour + 1))
        trace.time += timedelta(hours=1)
    trace.write(folder / "traces")
    return serve(folder / "traces"), Index(folder / "traces.db").build(folder / "traces")


def dollars(locator):
    return float(re.search(r"\d+\.\d+", locator.inner_text())[0])


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Europe/London", "Pacific/Auckland"])
def test_a_day_costs_the_same_on_every_page_as_in_sql(browser, served, zone):
    address, index = served
    start = datetime.fromisoformat(DAY).replace(tzinfo=ZoneInfo(zone))
    span = (moment.timestamp() * 1000 for moment in (start, start + timedelta(days=1)))
    sql = "SELECT sum(cost_usd) FROM model_calls WHERE occurred_at >= ? AND occurred_at < ?"
    expected = pytest.approx(index.value(sql, *span), abs=0.0051)
    with browser.new_context(timezone_id=zone) as context:
        page, days = context.new_page(), f"since={DAY}&until={DAY}"
        page.goto(address)
        page.get_by_text(f"Times are in {zone}").wait_for()
        root = f"http://{urlsplit(page.url).netloc}/traces"
        page.goto(f"{root}/-/traces?{days}")
        total = page.get_by_role("link", name="at list prices")
        assert dollars(total) == expected
        assert dollars(page.locator("div.price")) == expected
        total.click()
        assert dollars(page.locator(".stats dd").first) == expected

        context.clear_cookies(name="trace_index_tz")
        page.goto(f"{root}/cost_by_period?{days}")
        assert dollars(page.locator("td.col-cost_usd")) == expected
        page.get_by_role("link", name="Edit SQL").click()
        page.get_by_role("button", name="Format SQL").click()
        with page.expect_navigation():
            page.get_by_role("button", name="Run SQL").click()
        assert dollars(page.locator("td.col-cost_usd")) == expected


def test_a_zone_in_the_address_goes_along_with_the_totals_link(page, served):
    page.goto(served[0])
    page.get_by_text("Times are in Asia/Tokyo").wait_for()
    page.goto(f"http://{urlsplit(page.url).netloc}/traces/-/traces?tz=America/Lima")
    page.get_by_role("link", name="at list prices").click()
    assert "Days are in America/Lima" in page.locator(".lede").inner_text()

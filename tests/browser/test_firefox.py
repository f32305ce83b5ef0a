"""The main paths in Firefox, which Mozilla's Marionette drives as it is installed."""

import socket

import pytest

from tests.browser.conftest import installed
from tests.index.building.test_follow import wait_for
from tests.traces import Trace

ENTER = "\ue007"


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector, text=""):
        """The first element that has the text, once there is one."""
        script = "return [...document.querySelectorAll(arguments[0])].find(each => each.textContent.includes(arguments[1]))"
        wait_for(lambda: self.run(script, selector, text))
        return self.run(script, selector, text)

    def run(self, script, *arguments):
        from marionette_driver.errors import JavascriptException

        try:
            return self.driver.execute_script(script, arguments)
        except JavascriptException as error:
            if "unloaded" not in str(error):
                raise
            return None


@pytest.fixture
def firefox(tmp_path):
    binary = installed("firefox-esr", "firefox")
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = Marionette(
        bin=binary, port=port, headless=True, gecko_log=str(tmp_path / "log"), workspace=str(tmp_path)
    )
    try:
        driver.start_session()
        yield Firefox(driver)
    finally:
        driver.cleanup()


@pytest.mark.filterwarnings("ignore:'telnetlib' is deprecated")
def test_log_in_search_read_watch_and_come_back(firefox, serve, folder):
    trace = Trace("live")
    for number in range(30):
        trace.ask(f"request {number}").shell(f"make t{number}", f"output{number}\n" * 300).answer("done")
    trace.write(folder)
    firefox.driver.navigate(serve(folder))
    firefox.find(".sessions .title", "request 0")
    assert ".localhost:" in firefox.driver.get_url()
    firefox.find(".bar [type=search]").send_keys("output20" + ENTER)
    firefox.find(".hit").click()
    firefox.find(".target mark", "output20")

    firefox.find(".step summary", "make t25").click()
    output = firefox.find(".output", "output25")
    trace.ask("one more").write(folder)
    firefox.find(".entry.request", "one more")
    firefox.run("arguments[0].scrollIntoView(); scrollBy(0, -200)", output)
    top_of = "return arguments[0].getBoundingClientRect().top"
    top = firefox.run(top_of, output)
    output.find_element("partial link text", "Record").click()
    firefox.find("h1", "verified")
    firefox.driver.go_back()
    assert firefox.run(top_of, firefox.find(".output", "output25")) == pytest.approx(top, abs=2)

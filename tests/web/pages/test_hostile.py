"""A trace with markup in every field stays text on every page."""

from urllib.parse import quote, urlsplit

from bs4 import BeautifulSoup

from tests.traces import Trace
from tests.web.pages.reader import Reader

MARKUP = (
    "\"'></title></pre></textarea><script>pwned()</script><img src=//host.invalid/p onerror=pwned()>"
    "<pwned pwned=1> ![](//host.invalid/p.png) ![a](https://host.invalid/p.png) [go](javascript:pwned())"
)


def hostile_trace():
    trace = Trace("s1", f"/w/{MARKUP}")
    trace.extra = {"gitBranch": MARKUP, "sessionId": f"s1{MARKUP}"}
    path = f"/w/{MARKUP}/a{MARKUP}"
    trace.ask(MARKUP).say(f"```{MARKUP}\n{MARKUP}\n```\n|{MARKUP}|\n|-|\n\n[a](</{MARKUP}>)", model=MARKUP)
    trace._respond({"type": "thinking", "thinking": MARKUP}, "tool_use")
    trace.shell(MARKUP, f"\x1b[31m{MARKUP}", 1).tool(
        MARKUP, {MARKUP: [{MARKUP: MARKUP}]}, MARKUP, failed=True
    )
    trace.tool("Edit", {"file_path": path, "old_string": MARKUP, "new_string": f"{MARKUP}!"}, MARKUP)
    trace.tool("TodoWrite", {"todos": [{"content": MARKUP, "status": MARKUP}]}, MARKUP)
    trace.tool("ExitPlanMode", {"plan": MARKUP}, MARKUP).tool(
        "Task", {"prompt": MARKUP, "description": MARKUP}, MARKUP
    )
    return trace.ask(f"<system-reminder>{MARKUP}</system-reminder>").answer(MARKUP, model=MARKUP)


def assert_inert(page, url):
    for element in page.find_all():
        assert element.name != "pwned", url
        assert not [
            name
            for name, code in element.attrs.items()
            if name == "pwned" or (name[:2] == "on" and "pwned" in code)
        ], url
        assert element.name != "script" or not element.text.startswith("pwned"), url
        assert not urlsplit(element.get("src", "")).netloc, url
        assert not element.get("href", "").lower().startswith(("javascript:", "//host.invalid")), url


def test_every_page_that_can_be_reached(index, folder):
    hostile_trace().write(folder)
    site = Reader(index.build(folder).path).site
    root = "/traces/-/traces"
    typed = quote(MARKUP[:60])
    pending = [root, f"{root}/search?q=pwned", f"{root}/search?q={typed}&project={typed}&runtime={typed}"]
    pending += [f"{root}/files?path=pwned", f"{root}?sort={typed}", f"{root}/session/claude/s1?q=pwned"]
    pending += [
        f"/traces/{name}"
        for name in ("items", "items_resolved", "timeline", "sessions", "blobs", "file_touches")
    ]
    seen, kinds = {urlsplit(url).path for url in pending}, set()
    for url in pending:
        response = site.follow(url)
        assert response.status_code in (200, 400), url
        if not response.headers["content-type"].startswith("text/html"):
            continue
        page = BeautifulSoup(response.text, "html.parser")
        assert_inert(page, url)
        if response.url.path.startswith(root) and "content-disposition" not in response.headers:
            assert not page.select("[style], style, script:not([src])"), url
            assert "script-src 'self';" in response.headers["content-security-policy"], url
        if "<script>pwned()" in page.text:
            kinds.add(
                urlsplit(url).path.removeprefix(root).removeprefix("/traces").strip("/").partition("/")[0]
            )
        for link in page.select(f"a[href^='{root}']"):
            if (path := urlsplit(link["href"]).path) not in seen:
                seen.add(path)
                pending.append(link["href"])
    assert kinds >= {
        "",
        "session",
        "item",
        "record",
        "search",
        "files",
        "usage",
        "download",
        "items",
        "timeline",
    }

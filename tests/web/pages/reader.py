"""Reading pages as a browser with no script does."""

from bs4 import BeautifulSoup

from tests.web.client import Site


class Reader:
    def __init__(self, index, **options):
        self.site = Site(index, **options)

    def open(self, path=""):
        return _parsed(self.site.get("/-/traces" + path))

    def follow(self, link):
        return _parsed(self.site.follow(link["href"].partition("#")[0]))

    def json(self, path):
        return self.site.json("/-/traces" + path)

    def pages(self, path, direction="next"):
        """The page, and each that its pager leads to."""
        page = self.open(path)
        yield page
        while link := page.select_one(f".pager [rel={direction}]"):
            yield (page := self.follow(link))


def texts(page, selector):
    return [" ".join(element.get_text(" ").split()) for element in page.select(selector)]


def item_ids(page):
    return [int(element["id"].removeprefix("item-")) for element in page.select("[id^=item-]")]


def _parsed(response):
    assert response.status_code == 200, response.text
    page = BeautifulSoup(response.text, "html.parser")
    page.size = len(response.content)
    return page

"""Every URL that the pages link to. Query arguments that are None or blank are left out."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from datasette.utils import tilde_encode

from ..render.links import Links
from .assets import static_path
from .datasette_lines import IS_1_0

PAGES_PATH = "/-/traces"


class Urls(Links):
    def __init__(
        self, datasette: Any, database: str, path: str = "", args: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        """`path` and `args` are the current page's."""
        self._base: str = datasette.setting("base_url")
        self._database: str = self._base + _segment(datasette.databases[database].route)
        self._root: str = self._database + PAGES_PATH
        self._sql: str = self._database + ("/-/query" if IS_1_0 else "")
        self._path, self._args = path, args or {}

    def page(self, path: str, /, **query: object) -> str:
        """Any page, by its path under /<database>/-/traces. A zone that was asked for goes along."""
        return self._root + path + _query({"tz": self._args.get("tz"), **query})

    def here(self, /, **changes: object) -> str:
        """The current page, with some arguments changed."""
        return self._root + self._path + _query({**self._args, **changes})

    def json(self, /, **changes: object) -> str:
        """The current page's twin."""
        return f"{self._root}{self._path}.json{_query({**self._args, **changes})}"

    def sessions(self, /, **query: object) -> str:
        return self.page("", **query)

    def session(self, runtime: str, native_id: str, /, **query: object) -> str:
        return self.of_session("session", runtime, native_id, **query)

    def of_session(self, page: str, runtime: str, native_id: str, /, **query: object) -> str:
        """One of a Session's pages, such as `changes`, `share` or `download`."""
        return self.page(f"/{page}/{_segment(runtime)}/{_segment(native_id)}", **query)

    def verify_session(self, runtime: str, native_id: str) -> str:
        return self.of_session("verify", runtime, native_id)

    def changes(self, runtime: str, native_id: str) -> str:
        return self.of_session("changes", runtime, native_id)

    def item(self, item_id: int, /, **query: object) -> str:
        return self.page(f"/item/{_segment(item_id)}", **query)

    def go(self, kind: str, id: int) -> str:
        """A session, loop or blob of which only the id is known."""
        return self.page(f"/go/{kind}/{_segment(id)}")

    def record(self, record_id: int) -> str:
        return self.page(f"/record/{_segment(record_id)}")

    def raw(self, record_id: int) -> str:
        return self.page(f"/record/{_segment(record_id)}/raw")

    def image(self, record_id: int, number: int = 0) -> str:
        """One of the images embedded in a Record, counted from 0."""
        return self.page(f"/record/{_segment(record_id)}/image/{_segment(number)}")

    def search(self, /, **query: object) -> str:
        return self.page("/search", **query)

    def files(self, path: str | None = None, **query: object) -> str:
        return self.page("/files", path=path, **query)

    def usage(self, /, **query: object) -> str:
        return self.page("/usage", **query)

    def queries(self) -> str:
        return self.page("/queries")

    def database(self) -> str:
        return self._database

    def table(self, name: str, /, **query: object) -> str:
        """Datasette's page for a relation or a canned query."""
        return f"{self._database}/{_segment(name)}{_query(query)}"

    def sql(self, sql: str, /, **parameters: object) -> str:
        return self._sql + _query({"sql": sql, **parameters})

    def static(self, name: str) -> str:
        return self._base + static_path(name)


def _segment(value: object) -> str:
    return str(value if type(value) is int else tilde_encode(str(value)))


def _query(arguments: Mapping[str, object]) -> str:
    if not arguments:
        return ""
    text = urlencode(
        {name: value for name, value in arguments.items() if value not in (None, "")}, doseq=True
    )
    return f"?{text}" if text else ""

"""Where a page's links lead. Renderers ask, and leave out a link that is None."""


class Links:
    """A page that stands alone: its stylesheets are written into it, and it has no script.

    A served page and a static site each override what they can lead to.
    """

    def sessions(self, /, **query: object) -> str | None:
        return None

    def session(self, runtime: str, native_id: str, /, **query: object) -> str | None:
        return None

    def verify_session(self, runtime: str, native_id: str) -> str | None:
        return None

    def item(self, item_id: int, /, **query: object) -> str | None:
        """Only a served page has these, so only it leaves anything to be fetched later."""
        return None

    def record(self, record_id: int) -> str | None:
        return None

    def search(self, /, **query: object) -> str | None:
        return None

    def files(self, path: str | None = None, **query: object) -> str | None:
        return None

    def usage(self, /, **query: object) -> str | None:
        return None

    def queries(self) -> str | None:
        return None

    def database(self) -> str | None:
        return None

    def static(self, name: str) -> str | None:
        return None

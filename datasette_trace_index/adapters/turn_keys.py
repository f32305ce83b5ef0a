"""Keys for a Runtime that tells one Session in several Sources, which have no ids in common."""

from msgspec import Struct

from .tree import node_of


class TurnKeys(Struct):
    """A Loop is known by its request's words, and an Item by how many of its kind came before it in the Loop."""

    loop: str = ""
    asked: dict[int, int] = {}
    seen: dict[str, int] = {}

    def next_loop(self, scope: str, request: str | None) -> str:
        """`scope` is an id that no other Session has, as a rule the Session's own."""
        words = node_of(" ".join((request or "").split())) or 0
        self.asked[words] = nth = self.asked.get(words, 0) + 1
        self.loop, self.seen = f"{scope}/{words}/{nth}", {}
        return self.loop

    def next(self, kind: str) -> str:
        self.seen[kind] = nth = self.seen.get(kind, 0) + 1
        return f"{self.loop}/{kind}/{nth}"

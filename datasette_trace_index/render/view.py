"""What a renderer knows besides the Item."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from markupsafe import Markup

from ..index.reading.sessions import SessionSummary
from ..model.objects import Item
from .links import Links


@dataclass(frozen=True)
class View:
    links: Links
    zone: tzinfo | None = None
    session: tuple[str, str] | None = None  # its Runtime and native id
    root: str | None = None  # paths beneath this folder are shown relative to it
    agent: str = "Agent"
    limit: int | None = None  # characters shown of any one text
    has_wholes: bool = True  # whether a text can be read again from its trace
    takes_marks: bool = False  # whether the reader may mark an Item, on its page
    # The addresses of the images in an Item's Records. It reads them, so it is asked sparingly.
    images: Callable[[Item], Sequence[str]] = lambda item: ()
    # A subagent's transcript, for a file that has to hold it.
    subagent: Callable[[SessionSummary], Markup | None] = lambda session: None

    def place(self, item_id: int) -> str:
        """An Item of this Session, in the transcript."""
        return (
            self.links.session(*self.session, item=item_id) if self.session else None
        ) or f"#item-{item_id}"

    def clip(self, text: str) -> str:
        """At most `limit` characters, ending with a line where one ends near there."""
        if self.limit is None or len(text) <= self.limit:
            return text
        end = text.rfind("\n", self.limit * 3 // 4, self.limit)
        return text[: end if end > 0 else self.limit]

"""One pass over a Source's bytes, in which each block is hashed, archived and projected."""

import sqlite3
from collections.abc import Callable, Sequence

from blake3 import blake3
from msgspec import structs

from ...adapters.facts import ItemFact
from ...sources.framing import Frame, framer_for
from ..archive.retained import projector_for
from ..storage.catalog import Content, KnownSource
from .matching import Rewrite, compare_in_place, compare_lines
from .rows import PARTS, RECORDS, encode_batch
from .spool import Spool
from .tasks import Projected


class Forgotten(Exception):
    """The Source is of a forgotten Session, or of its subagent."""

    def __init__(self, child: tuple[str, str] | None = None) -> None:
        self.child = child


class Pass:
    def __init__(
        self,
        content: Content,
        spool: Spool,
        max_text_bytes: int,
        is_forgotten: Callable[[str, Sequence[str]], bool],
        replaces: KnownSource | None = None,
    ) -> None:
        """`content` is given its new length and digest at the end. `replaces` is for `compare`."""
        self._content, self._spool, self._max_text_bytes = content, spool, max_text_bytes
        self._is_forgotten, self._replaces = is_forgotten, replaces
        self._framer, self._projector = framer_for(content.layout), projector_for(content)
        self._fingerprints: set[bytes] = set()
        self._items: list[ItemFact] = []
        self._blocks: list[bytes] = []  # of a Source that is read at once
        self._projected = Projected(is_whole=True)
        self.hasher, self.length = blake3(), 0

    def resume(self, state: bytes, hasher: blake3, consumed: int, waiting: bytes) -> None:
        """Go on from the bytes that `hasher` has seen, of which the last, `waiting`, are in no Record yet."""
        self._projector = projector_for(self._content, state)
        self._projected.is_whole = False
        self.hasher, self.length, self._framer.consumed = hasher, consumed + len(waiting), consumed
        self._framer.feed(waiting)

    def take(self, block: bytes, *, archive: bool) -> None:
        self._keep(block, archive)
        self._project(self._framer.feed(block))

    def so_far(self) -> tuple[Content, Projected]:
        """The Source as if it ended here. What is read afterwards is its growth."""
        content = structs.replace(self._content, length=self.length, digest=self.hasher.digest())
        projected = Projected(self._projected.is_whole, self._framer.consumed)
        self._content.revision += 1
        self._projected.is_whole = False
        return content, projected

    def finish(self, *, save: bool) -> Projected:
        """With `save`, the adapter's state too, if the Source can be resumed."""
        self._project(self._framer.finish())
        self._content.length, self._content.digest = self.length, self.hasher.digest()
        self._projected.consumed = self._framer.consumed
        self._projected.has_items = self._projector.out.mark > 0
        if save and self._content.layout == "lines":
            self._projected.state = self._spool.compress(self._projector.save())
        return self._projected

    def compare(self, db: sqlite3.Connection) -> Rewrite | None:
        """What was read, against the facts of the Source that it replaces."""
        if self._replaces is None:
            return None
        if self._content.layout == "lines":
            return compare_lines(db, self._replaces.source_id, self._fingerprints)
        return compare_in_place(db, self._replaces.source_id, self._fingerprints, self._items)

    def _keep(self, block: bytes, archive: bool) -> None:
        self.hasher.update(block)
        if archive:
            self._spool.put_bytes(self.length, block)
        self.length += len(block)

    def _refuse_forgotten(self, native_id: str, parent: str | None) -> None:
        runtime = self._content.runtime
        if self._is_forgotten(runtime, [native_id]):
            raise Forgotten
        if parent and self._is_forgotten(runtime, [parent]):
            raise Forgotten((runtime, native_id))

    def _project(self, frames: list[Frame]) -> None:
        if not frames:
            return
        runtime = self._content.runtime
        records, facts = self._projector.read(frames)
        if main := facts.sessions.get(0):
            self._refuse_forgotten(main.native_id, main.delegated_from[0] if main.delegated_from else None)
        if self._replaces:
            self._fingerprints.update(record[3] for record in records)
            if self._content.layout != "lines":
                self._items += facts.items.values()
        self._projected.records += len(records)
        for what, position in facts.damaged:
            _, start, *_, native_locator = records[position - records[0][0]]
            self._projected.damaged.append((start, f"{native_locator}: {what}" if native_locator else what))
        self._spool.put(encode_batch(records, facts, runtime, self._max_text_bytes))


class TellingPass(Pass):
    """For what another index said of a Session, which needs no adapter and is read at once."""

    def take(self, block: bytes, *, archive: bool) -> None:
        self._keep(block, archive)
        self._blocks.append(block)

    def finish(self, *, save: bool) -> Projected:
        from ..receiving.files import blaming_the_file
        from .told_rows import encode_told

        content = self._content
        with blaming_the_file():
            batch = encode_told(
                b"".join(self._blocks), content.runtime, content.identity, self._max_text_bytes
            )
        self._refuse_forgotten(content.identity, batch.parts[PARTS.at["parent_native_id"]][0])
        self._spool.put(batch)
        content.length, content.digest = self.length, self.hasher.digest()
        return Projected(
            True, self.length, records=len(batch.records) // len(RECORDS.columns), has_items=True
        )

    def compare(self, db: sqlite3.Connection) -> None:
        """Its Records keep their ids by where they start, as if it had only grown."""

"""The Items that hold every word: through the word index, or by a scan inside words."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from ...model.semantic import MAX_INTEGER
from ..storage.search_text import TOOL_ROLES
from ..storage.sql import scalar
from .filters import Condition, all_of
from .recency import newest_ranges
from .scan import CONTENT, HAS_TEXT, Deadline, matcher, text_of
from .scope import Reach, role_among
from .terms import Terms

# Ranking costs time for each hit, so hits are ranked this many at a time, the newest first.
RANKED_TOGETHER = 3000
# The columns of the word index.
CONVERSATION, TOOLS = "text", "tool_text"
_HAS_MORE_HITS_THAN = "SELECT 1 FROM item_search WHERE item_search MATCH ? LIMIT 1 OFFSET ?"


class ExactSearch:
    def __init__(self, db: sqlite3.Connection, reach: Reach, deadline: Deadline) -> None:
        self.db, self.reach, self.deadline = db, reach, deadline
        self._ranked_so_far = 0
        self._first_batch_at: int | None = None  # how many hits came before a full batch, if one did

    def items(self, terms: Terms, column: str) -> Iterator[int]:
        """By relevance or, inside words, the newest first."""
        roles = self.reach.roles & TOOL_ROLES if column == TOOLS else self.reach.roles - TOOL_ROLES
        if not roles:
            return iter(())
        has_role = role_among(roles)
        if terms.inside_words:
            return self._scanned(terms, has_role)
        # Looking for a sentence's small words is slow, and seldom is there a text with even its long ones.
        if (quick := terms.quick_expression) and not scalar(self.db, _HAS_MORE_HITS_THAN, quick, 0):
            return iter(())
        ranked = self._ranked(terms, column, has_role)
        return (
            ranked if terms.is_exact else (each for each in ranked if terms.confirm(text_of(self.db, each)))
        )

    def count(self, terms: Terms) -> int:
        """Of plain words, with no filter."""
        return int(scalar(self.db, "SELECT count(*) FROM item_search(?)", terms.expression))

    def notes(self, shown: int | None) -> list[str]:
        """Counting can run on into a batch that the `shown` hits do not reach."""
        if self._first_batch_at is None or (shown is not None and shown <= self._first_batch_at):
            return []
        return [f"Hits are ranked {RANKED_TOGETHER:,} at a time, the newest first. Add a word."]

    def _ranked(self, terms: Terms, column: str, has_role: Condition) -> Iterator[int]:
        reach = self.reach
        conditions: list[Condition] = [("item_search MATCH ?", [f"{column}: ({terms.ranking_expression})"])]
        if reach.few_items:
            conditions.append((f"+item_search.rowid IN ({reach.few_items[0]})", reach.few_items[1]))
        on_items = reach.on_items + [has_role] * reach.chooses_roles
        join = "CROSS JOIN _items i ON i.item_id = item_search.rowid" if on_items else ""
        where, parameters = all_of(conditions + on_items)
        sql = f"""SELECT item_search.rowid, bm25(item_search) FROM item_search {join}
                  WHERE {where} AND item_search.rowid BETWEEN ? AND ? ORDER BY item_search.rowid DESC"""
        # Few hits are ranked all together, whatever their order, and one query is quicker than many.
        is_many = scalar(self.db, _HAS_MORE_HITS_THAN, *conditions[0][1], RANKED_TOGETHER)
        rows = (
            self._newest_first(sql, parameters)
            if is_many
            else self.db.execute(sql, [*parameters, 0, MAX_INTEGER])
        )
        while batch := list(islice(rows, RANKED_TOGETHER)):
            if len(batch) == RANKED_TOGETHER and self._first_batch_at is None:
                self._first_batch_at = self._ranked_so_far
            self._ranked_so_far += len(batch)
            for item_id, _ in sorted(batch, key=itemgetter(1)):
                if self.deadline.is_over():
                    return
                yield item_id

    def _scanned(self, terms: Terms, has_role: Condition) -> Iterator[int]:
        matches, few_items = matcher(terms), self.reach.few_items
        few = [(f"i.item_id IN ({few_items[0]})", few_items[1])] if few_items else []
        where, parameters = all_of([has_role, *self.reach.on_items, *few])
        for item_id, is_call, content in self._newest_first(
            f"""SELECT item_id, {CONTENT} FROM _items i WHERE {where} AND item_id BETWEEN ? AND ?
                AND twin_of IS NULL AND NOT inherited AND {HAS_TEXT} ORDER BY item_id DESC""",
            parameters,
        ):
            if self.deadline.is_over():
                return
            if matches(is_call, content):
                yield item_id

    def _newest_first(self, sql: str, parameters: Sequence[object]) -> Iterator[Any]:
        """The last two parameters of `sql` are a range of ids."""
        return chain.from_iterable(
            self.db.execute(sql, [*parameters, *ids]) for ids in newest_ranges(self.db)
        )

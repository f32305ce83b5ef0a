"""The Items that hold every word: through the word index, or by a scan inside words."""

import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice

from msgspec import json

from ..storage.search_text import TOOL_ROLES
from ..storage.sql import IDS, chunked, id_list, scalar
from .clues import distinctive_words
from .filters import Condition, all_of
from .recency import newest_ranges
from .scan import CONTENT, HAS_TEXT, Deadline, matcher, text_of
from .scope import Reach, role_among
from .terms import Terms

# Ranking costs time for each hit, so hits are ranked this many at a time, the newest first.
RANKED_TOGETHER = 3000
# The columns of the word index.
CONVERSATION, TOOLS = "text", "tool_text"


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
        if (quick := terms.quick_expression) and not self._is_anywhere(quick):
            return iter(())
        ranked = self._ranked(terms, column, has_role)
        if terms.is_exact:
            return ranked
        return (each for each in ranked if terms.confirm(text_of(self.db, each)))

    def count(self, terms: Terms) -> int:
        """Of plain words, with no filter."""
        return int(scalar(self.db, "SELECT count(*) FROM item_search(?)", terms.expression))

    def known(self, terms: Terms) -> Terms:
        """Without those that no Item holds. Small words are everywhere, and slow to look for."""
        return terms.only(
            lambda term: not term.phrase or not distinctive_words(term.text) or self._is_anywhere(term.phrase)
        )

    def notes(self, shown: int | None) -> list[str]:
        """Counting can run on into a batch that the `shown` hits do not reach."""
        if self._first_batch_at is None or (shown is not None and shown <= self._first_batch_at):
            return []
        return [f"Hits are ranked {RANKED_TOGETHER:,} at a time, the newest first. Add a word."]

    def _is_anywhere(self, expression: str) -> bool:
        return bool(scalar(self.db, "SELECT 1 FROM item_search(?) LIMIT 1", expression))

    def _ranked(self, terms: Terms, column: str, has_role: Condition) -> Iterator[int]:
        """Each query with BM25 first counts its words in the whole index, so there is one for a batch."""
        found = self._filtered(self._newest_matches(f"{column}: ({terms.expression})"), has_role)
        while batch := list(islice(found, RANKED_TOGETHER)):
            if len(batch) == RANKED_TOGETHER and self._first_batch_at is None:
                self._first_batch_at = self._ranked_so_far
            self._ranked_so_far += len(batch)
            rows = self.db.execute(
                f"""SELECT rowid FROM item_search(?) WHERE rowid BETWEEN ? AND ? AND +rowid IN {IDS}
                    ORDER BY bm25(item_search), rowid DESC""",
                (f"{column}: ({terms.ranking_expression})", min(batch), max(batch), id_list(batch)),
            )
            for (item_id,) in rows.fetchall():
                if self.deadline.is_over():
                    return
                yield item_id

    def _newest_matches(self, expression: str) -> list[int]:
        few, parameters = self.reach.few_items or ("", [])
        within = f"WHERE +rowid IN ({few})" if few else ""
        sql = f"SELECT json_group_array(rowid) FROM item_search(?) {within}"
        item_ids: list[int] = sorted(json.decode(scalar(self.db, sql, expression, *parameters)))
        if len(item_ids) <= RANKED_TOGETHER:
            return item_ids
        return [
            item_id
            for first, last in newest_ranges(self.db)
            for item_id in reversed(item_ids[bisect_left(item_ids, first) : bisect_right(item_ids, last)])
        ]

    def _filtered(self, item_ids: list[int], has_role: Condition) -> Iterator[int]:
        conditions = [*self.reach.on_items, has_role] if self.reach.chooses_roles else self.reach.on_items
        if not conditions:
            return iter(item_ids)
        where, parameters = all_of(conditions)
        sql = f"SELECT item_id FROM json_each(?) j CROSS JOIN _items i ON item_id = j.value WHERE {where}"
        return (
            item_id
            for ids in chunked(item_ids, RANKED_TOGETHER)
            for (item_id,) in self.db.execute(sql, [id_list(ids), *parameters])
        )

    def _scanned(self, terms: Terms, has_role: Condition) -> Iterator[int]:
        matches = matcher(terms)
        for item_id, is_call, content in self._newest_texts(has_role):
            if self.deadline.is_over():
                return
            if matches(is_call, content):
                yield item_id

    def _newest_texts(self, has_role: Condition) -> Iterator[tuple[int, bool, bytes]]:
        where, parameters = all_of([has_role, *self.reach.on_items])
        where += f" AND twin_of IS NULL AND NOT inherited AND {HAS_TEXT}"
        if few := self.reach.few_items:
            # Sorted apart from their texts, so that those are read only as far as is needed.
            item_ids = self.db.execute(f"{few[0]} ORDER BY occurred_at DESC, item_id DESC", few[1])
            sql = f"SELECT item_id, {CONTENT} FROM json_each(?) j CROSS JOIN _items i ON item_id = j.value WHERE {where}"
            yield from self.db.execute(sql, [id_list(each for (each,) in item_ids), *parameters])
            return
        sql = f"SELECT item_id, {CONTENT} FROM _items i WHERE {where} AND item_id BETWEEN ? AND ? ORDER BY 1 DESC"
        for ids in newest_ranges(self.db):
            yield from self.db.execute(sql, [*parameters, *ids])

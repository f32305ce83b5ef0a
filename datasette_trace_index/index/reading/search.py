"""Searching every Session: through the word index and, where that finds nothing, inside words."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from msgspec import Struct, structs

from ...model.semantic import MAX_INTEGER
from ...model.text import DEFAULT_MAX_TEXT_BYTES
from ..storage.search_text import TERMINAL_ESCAPE, TOOL_ROLES, UNSEARCHED_ROLES
from ..storage.sql import IDS, get_meta, has_table, id_list, scalar
from .filters import Condition, all_of
from .recency import newest_ranges
from .scan import CONTENT, HAS_TEXT, Deadline, matcher, text_of
from .scope import ROLE_CHOICES, SEARCHED_ROLES, Scope
from .sessions import SessionSummary, sessions_by_id
from .snippets import snippet
from .terms import Range, Terms

__all__ = ["ROLE_CHOICES", "Hit", "Results", "Scope", "by_session", "search"]

# Ranking costs time for each hit, so hits are ranked this many at a time, the newest first.
RANKED_TOGETHER = 3000
# How far counting goes on past the page where each hit's row, or its text, has to be read.
COUNTED_BY_ROW = 1000
COUNTED_BY_TEXT = 200
_HAS_MORE_HITS_THAN = "SELECT 1 FROM item_search WHERE item_search MATCH ? LIMIT 1 OFFSET ?"


class Hit(Struct):
    item_id: int
    session: SessionSummary
    position: int
    role: str
    tool_name: str | None
    occurred_at: int | None
    record_id: int  # its first witness
    abandoned: bool
    snippet: str  # one line of plain text
    matches: list[Range]  # in the snippet, counted in characters

    def as_json(self) -> dict[str, Any]:
        """Flat, and with no more of the Session than names it."""
        members = structs.asdict(self)
        session = members.pop("session")
        return {
            "item_id": self.item_id,
            "session_id": session.session_id,
            "runtime": session.runtime,
            "native_id": session.native_id,
            "session_name": session.name,
            "project": session.project,
        } | members


class Results(list[Hit]):
    """A page of hits, which also knows how the search went."""

    total = 0
    is_floor = False  # there are, or may be, more than `total`
    scanned = False  # inside words
    timed_out = False

    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        super().__init__(hits)
        self.notes: list[str] = []  # what the reader should be told of how this was searched


def search(
    db: sqlite3.Connection,
    text: str,
    scope: Scope | None = None,
    *,
    substring: bool = False,
    limit: int | None = 20,
    offset: int = 0,
    time_limit: float | None = None,
) -> Results:
    """Conversation first, then tool text; each by relevance or, in a scan, the newest first."""
    run = _Search(db, scope or Scope(), Deadline(time_limit), max(offset, 0), limit)
    words = Terms(text)
    if not words.wanted:
        return Results()
    can_look_up = (
        not substring
        and words.expression
        and not run.roles & UNSEARCHED_ROLES
        and has_table(db, "item_search")
    )
    results = run.look_up(words) if can_look_up else None
    if results is None or not (results.total or results.timed_out):
        results = run.scan(Terms(text, inside_words=True))
        if results.total and not substring:
            reason = "No whole word matched, so" if can_look_up else "The word index does not hold this, so"
            results.notes.append(f"{reason} the text was scanned inside words.")
    elif run.is_ranked_in_batches:
        results.notes.append(f"Hits are ranked {RANKED_TOGETHER:,} at a time, the newest first. Add a word.")
    if words.unwanted:
        left_out = ", ".join(term.text for term in words.unwanted)
        results.notes.append(f'Hits with {left_out} are left out. To find a dash, use quotes: "rm -rf".')
    if results.timed_out:
        results.notes.append(
            f"Stopped after {time_limit:g} s, before all was read. A filter leaves less to read."
        )
    elif not results.total:
        results.notes.append(_not_searched(db, run.roles))
    return results


def by_session(hits: list[Hit]) -> list[list[Hit]]:
    """The Session with the best hit first."""
    groups: dict[int, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(hit.session.session_id, []).append(hit)
    return list(groups.values())


class _Search:
    def __init__(
        self, db: sqlite3.Connection, scope: Scope, deadline: Deadline, offset: int, limit: int | None
    ) -> None:
        self.db, self.deadline, self.roles = db, deadline, scope.roles
        self.page = slice(offset, None if limit is None else offset + limit)
        self.conditions, self.few_items = scope.conditions(db)
        self.is_ranked_in_batches = False

    def look_up(self, terms: Terms) -> Results:
        ranked = self._ranked(terms)
        if not terms.is_exact:
            checked = (item_id for item_id in ranked if terms.confirm(text_of(self.db, item_id)))
            return self._results(terms, checked, COUNTED_BY_TEXT)
        if self.conditions or self.roles != SEARCHED_ROLES:
            return self._results(terms, ranked, COUNTED_BY_ROW)
        results = self._results(terms, ranked, 0)
        if results.is_floor and not results.timed_out:
            sql = "SELECT count(*) FROM item_search WHERE item_search MATCH ?"
            results.total, results.is_floor = scalar(self.db, sql, terms.expression), False
        return results

    def scan(self, terms: Terms) -> Results:
        return self._results(terms, self._scanned(terms), COUNTED_BY_TEXT)

    def _tiers(self) -> Iterator[tuple[str, Condition]]:
        """Each column of the word index, and the roles wanted from it."""
        for column, roles in ("text", self.roles - TOOL_ROLES), ("tool_text", self.roles & TOOL_ROLES):
            if roles:
                yield column, (f"i.role IN ({', '.join('?' * len(roles))})", list(roles))

    def _ranked(self, terms: Terms) -> Iterator[int]:
        past_page = False
        for column, has_role in self._tiers():
            conditions: list[Condition] = [
                ("item_search MATCH ?", [f"{column}: ({terms.ranking_expression})"])
            ]
            if self.few_items:
                conditions.append((f"+item_search.rowid IN ({self.few_items[0]})", self.few_items[1]))
            on_items = self.conditions + [has_role] * (self.roles != SEARCHED_ROLES)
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
                # Counting can run on into a batch that the page does not reach.
                self.is_ranked_in_batches |= len(batch) == RANKED_TOGETHER and not past_page
                past_page = self.page.stop is not None and len(batch) >= self.page.stop
                for item_id, _ in sorted(batch, key=itemgetter(1)):
                    if self.deadline.is_over():
                        return
                    yield item_id

    def _scanned(self, terms: Terms) -> Iterator[int]:
        matches = matcher(terms)
        few = [(f"i.item_id IN ({self.few_items[0]})", self.few_items[1])] if self.few_items else []
        for _, has_role in self._tiers():
            where, parameters = all_of([has_role, *self.conditions, *few])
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

    def _results(self, terms: Terms, found: Iterator[int], counted: int) -> Results:
        most = None if self.page.stop is None else max(self.page.stop + 1, counted)
        item_ids: list[int] = []
        has_more = False
        for item_id in found:
            if has_more := len(item_ids) == most:
                break
            item_ids.append(item_id)
        results = Results(_hits(self.db, item_ids[self.page], terms))
        results.total, results.scanned = len(item_ids), terms.inside_words
        results.timed_out = self.deadline.was_reached
        results.is_floor = has_more or results.timed_out
        return results


def _hits(db: sqlite3.Connection, item_ids: list[int], terms: Terms) -> list[Hit]:
    rows = db.execute(
        f"""SELECT item_id, session_id, position, role,
                   coalesce(tool_name, (SELECT tool_name FROM _items WHERE item_id = i.call_item_id)),
                   occurred_at, record_id, abandoned
            FROM _items i WHERE item_id IN {IDS}""",
        (id_list(item_ids),),
    ).fetchall()
    sessions, hits = sessions_by_id(db, {row[1] for row in rows}), {}
    for item_id, session_id, *members, abandoned in rows:
        members += bool(abandoned), *snippet(_quoted(db, item_id, terms), terms)
        hits[item_id] = Hit(item_id, sessions[session_id], *members)
    return [hits[item_id] for item_id in item_ids if item_id in hits]


def _quoted(db: sqlite3.Connection, item_id: int, terms: Terms) -> str:
    """Of a shell call just its command, unless the match is in its other arguments."""
    sql = """SELECT json_extract(value, '$.shell_fragments[0].text.value') FROM _items
             WHERE item_id = ? AND role = 'agent.tool_call.shell'"""
    command = TERMINAL_ESCAPE.sub("", scalar(db, sql, item_id) or "")
    return command if command and terms.match(command) else text_of(db, item_id)


def _not_searched(db: sqlite3.Connection, roles: frozenset[str]) -> str:
    bound = get_meta(db, "max_text_bytes") or DEFAULT_MAX_TEXT_BYTES
    injected = (
        "" if roles & UNSEARCHED_ROLES else "text that a Runtime injected (the role `runtime` finds it), "
    )
    return (
        f"Nothing matched, even inside words. Not searched: {injected}history that a fork inherited"
        f" (its owner has it), images, and what follows the first {bound:,} bytes of a text."
    )

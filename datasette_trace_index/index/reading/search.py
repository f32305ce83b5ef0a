"""Searching every Session: which ways are tried, in what order, and what the reader is told of that."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...model.text import DEFAULT_MAX_TEXT_BYTES
from ..storage.search_text import UNSEARCHED_ROLES
from ..storage.sql import get_meta, has_table
from .clues import distinctive_words
from .exact import CONVERSATION, TOOLS, ExactSearch
from .fitting import best_fits
from .hits import Hit, Results, UnreadHit, by_session, page_of
from .labels import labels_holding
from .scan import Deadline, text_of
from .scope import ROLE_CHOICES, Scope
from .snippets import are_together
from .terms import MAX_CHARACTERS, Terms

__all__ = ["ROLE_CHOICES", "Hit", "Results", "Scope", "by_session", "search"]

# How far counting goes on past the page where each hit's row, or its text, has to be read.
COUNTED_BY_ROW = 1000
COUNTED_BY_TEXT = 200
# From so many distinctive words on, what was typed is a description rather than a piece of some text.
_DESCRIPTION_WORDS = 3
# A text of so many characters can hold every word of a description by chance. The best few are looked at.
_LONG_TEXT, _LOOKED_AT = 2000, 5


def search(
    db: sqlite3.Connection,
    text: str,
    scope: Scope | None = None,
    *,
    substring: bool = False,
    exact: bool = False,
    limit: int | None = 20,
    offset: int = 0,
    time_limit: float | None = None,
) -> Results:
    """The Items that hold every word or else, unless `exact`, the Sessions that fit best."""
    offset = max(offset, 0)
    page = slice(offset, None if limit is None else offset + limit)
    run = _Search(db, scope or Scope(), Deadline(time_limit), page, substring, exact)
    terms = Terms(text)
    if not terms.wanted:
        return Results()
    results = run.as_pasted(terms) if terms.unwanted else None
    if results is None:
        results = run.first_to_find(terms)
        if terms.unwanted:
            left_out = ", ".join(term.text for term in terms.unwanted)
            results.notes.append(f'Hits with {left_out} are left out. To find a dash, use quotes: "rm -rf".')
    if run.deadline.was_reached:
        results.timed_out = results.is_floor = True
        results.notes.append(
            f"Stopped after {time_limit:g} s, before all was read. A filter leaves less to read."
        )
    elif not results.total:
        results.notes.append(_not_searched(db, run.reach.roles))
    return results


class _Search:
    def __init__(
        self,
        db: sqlite3.Connection,
        scope: Scope,
        deadline: Deadline,
        page: slice,
        only_scans: bool,
        exact: bool,
    ) -> None:
        self.db, self.reach, self.deadline, self.page = db, scope.reach(db), deadline, page
        self.only_scans, self.only_items, self.folds = only_scans, exact or only_scans, not exact
        self.has_index = not (only_scans or self.reach.roles & UNSEARCHED_ROLES) and has_table(
            db, "item_search"
        )

    def as_pasted(self, terms: Terms) -> Results | None:
        """`cannot find -lpq` is more likely a line of some output than a wish to leave out `lpq`."""
        typed = terms.with_dashes_quoted
        if len(typed) > MAX_CHARACTERS or (pasted := Terms(typed)).unwanted:
            return None
        results = self._look_up(pasted) if self.has_index and pasted.expression else self._scan(pasted)
        return results if results.total else None

    def first_to_find(self, terms: Terms) -> Results:
        if not (self.has_index and terms.expression):
            return self._scan(terms, "The word index does not hold this")
        ways = [self._look_up, self._scan] if terms.can_hide_in_words else [self._look_up]
        if not self.only_items and not terms.is_one_literal:
            ways.insert(2 if self._is_worth_scanning_first(terms) else 1, self._fit)
        for way in ways:
            results = way(terms)
            # Fitting is quick, so it may still follow a scan that ran out of time.
            if results.total or (self.deadline.was_reached and not results.scanned):
                break
        return results

    def _page(self, places: Iterable[UnreadHit], counted: int) -> Results:
        return page_of(self.db, places, self.page, counted, self.folds)

    def _is_worth_scanning_first(self, terms: Terms) -> bool:
        """A scan reads everything, and finds only what is a piece of some text."""
        if _is_description(terms):
            return False
        return len(terms.wanted) == 1 or self.reach.is_small

    def _look_up(self, terms: Terms) -> Results:
        exact = ExactSearch(self.db, self.reach, self.deadline)
        labels: list[UnreadHit] = []
        places = self._places(exact, terms, labels)
        if not self.only_items and terms.is_sentence and _is_description(terms):
            best = list(islice(places, _LOOKED_AT))
            places = chain(best, places)
            is_chance = best and all(map(self._holds_by_chance, best))
            if is_chance and (fits := best_fits(self.db, terms, self.reach)):
                return self._fits_before(fits, places)
        can_count = terms.is_exact and not self.reach.on_items and not self.reach.chooses_roles
        counted = 0 if can_count else COUNTED_BY_ROW if terms.is_exact else COUNTED_BY_TEXT
        results = self._page(places, counted)
        if can_count and results.is_floor:
            results.total, results.is_floor = exact.count(terms) + len(labels), False
        results.notes += exact.notes(self.page.stop)
        return results

    def _scan(self, terms: Terms, reason: str = "No whole word matched") -> Results:
        exact, inside = ExactSearch(self.db, self.reach, self.deadline), Terms(terms.typed, inside_words=True)
        item_ids = chain(exact.items(inside, CONVERSATION), exact.items(inside, TOOLS))
        results = self._page((UnreadHit(each, "exact", inside) for each in item_ids), COUNTED_BY_TEXT)
        results.scanned = True
        if results.total and not self.only_scans:
            results.notes.append(f"{reason}, so the text was scanned inside words.")
        return results

    def _fit(self, terms: Terms) -> Results:
        fits = best_fits(self.db, terms, self.reach)
        firsts: dict[int, UnreadHit] = {}
        for place in chain(self._nearly_printed(terms, is_last_resort=not fits), fits):
            firsts.setdefault(place.session_id(self.db), place)
        results = self._page(firsts.values(), COUNTED_BY_TEXT)
        if firsts:
            results.notes.append("No Item holds every word, so these are the Sessions that fit best.")
        return results

    def _nearly_printed(self, terms: Terms, is_last_resort: bool) -> Iterator[UnreadHit]:
        """Tool text with all the terms that occur at all, as when an error comes again with another path."""
        exact = ExactSearch(self.db, self.reach, self.deadline)
        known = exact.known(terms)
        if (
            terms.unwanted
            or len(known.wanted) == len(terms.wanted)
            or not distinctive_words(known.wanted_text)
        ):
            return
        if is_last_resort or (_is_description(known) and 3 * len(known.wanted) >= 2 * len(terms.wanted)):
            for item_id in islice(exact.items(known, TOOLS), _LOOKED_AT):
                if is_last_resort or are_together(text_of(self.db, item_id), known):
                    yield UnreadHit(item_id, "fit", known)

    def _fits_before(self, fits: list[UnreadHit], exact: Iterable[UnreadHit]) -> Results:
        holding = {place.item_id: place for place in islice(exact, COUNTED_BY_TEXT)}
        ahead = [holding.pop(fit.item_id, fit) for fit in fits]
        results = self._page(chain(ahead, holding.values(), exact), COUNTED_BY_TEXT)
        results.notes.append(
            "Only long texts hold every word, far apart. They follow the Sessions that fit best."
        )
        return results

    def _places(self, exact: ExactSearch, terms: Terms, labels: list[UnreadHit]) -> Iterator[UnreadHit]:
        """Conversation, then the labels of other Sessions, which are also put in `labels`, then tool text."""
        listed = set()
        for item_id in exact.items(terms, CONVERSATION):
            place = UnreadHit(item_id, "exact", terms)
            listed.add(place.session_id(self.db))
            yield place
        if not self.only_items:
            labels += labels_holding(self.db, terms, self.reach, listed)
            yield from labels
        yield from (UnreadHit(item_id, "exact", terms) for item_id in exact.items(terms, TOOLS))

    def _holds_by_chance(self, place: UnreadHit) -> bool:
        text = place.label or text_of(self.db, place.item_id)
        return len(text) > _LONG_TEXT and not are_together(text, place.terms)


def _is_description(terms: Terms) -> bool:
    return len(distinctive_words(terms.wanted_text)) >= _DESCRIPTION_WORDS


def _not_searched(db: sqlite3.Connection, roles: frozenset[str]) -> str:
    bound = get_meta(db, "max_text_bytes") or DEFAULT_MAX_TEXT_BYTES
    injected = (
        "" if roles & UNSEARCHED_ROLES else "text that a Runtime injected (the role `runtime` finds it), "
    )
    return (
        f"Nothing matched, even inside words. Not searched: {injected}history that a fork inherited"
        f" (its owner has it), images, and what follows the first {bound:,} bytes of a text."
    )

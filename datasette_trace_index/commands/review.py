"""The review in a terminal, for `snapshot`, `export` and `show`."""

import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import click

from ..api import TraceIndex
from ..errors import NotFound
from ..model.text import shortened
from .options import together
from .output import counted, echo, echo_json, say

if TYPE_CHECKING:
    from ..snapshot.review import Reviewed

_VERDICTS = ("keep", "remove", "undo")
_STATES = {
    "doubtful": "Doubtful, and left in",
    "replaced": "Replaced by {}",
    "removed": "Replaced by {}, as you decided",
    "kept": "Left in, as you decided",
}
_MOST_CHARACTERS = 200


def _check_decisions(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    decisions = dict(value.partition("=")[::2] for value in values)
    if not set(decisions.values()) <= set(_VERDICTS):
        raise click.BadParameter("it is ID=keep, ID=remove or ID=undo, with an ID that --review lists.")
    return decisions


review_options = together(
    click.option(
        "--review",
        is_flag=True,
        help="First show each replacement and each doubtful value, and ask. With no terminal, only list them.",
    ),
    click.option(
        "--decide",
        "decisions",
        multiple=True,
        metavar="ID=keep|remove|undo",
        callback=_check_decisions,
        help="Decide about a value that --review lists, from now on. Can be repeated.",
    ),
)


def run_review(
    traces: TraceIndex,
    read: Callable[[], list["Reviewed"]],
    review: bool,
    decisions: dict[str, str],
    as_json: bool,
) -> bool:
    """Whether to go on and write."""
    if decisions:
        _apply(traces, read(), decisions)
    if not review:
        return True
    values = read()
    if sys.stdin.isatty() and sys.stderr.isatty() and not as_json:
        return _ask(traces, values)
    # What is not a terminal is often a log, so a value that is replaced is only hinted at.
    for each in values:
        each.value = each.hint if each.placeholder else each.value
    if as_json:
        echo_json(values)
    elif values:
        echo("\n".join(line for each in values for line in (*_lines(each), "")))
    say(
        f"{counted(len(values), 'value')} to review. Nothing was written. Run it again without --review, and"
        " with --decide ID=keep or ID=remove for any that is wrong."
    )
    return False


def _apply(traces: TraceIndex, values: list["Reviewed"], decisions: dict[str, str]) -> None:
    by_id = {each.id: each for each in values}
    if unknown := decisions.keys() - by_id.keys():
        raise NotFound(
            f"The review has no value {min(unknown)!r}, so nothing was decided. --review lists them."
        )
    for id, asked in decisions.items():
        verdict = next((each for each in by_id[id].verdicts if each == asked), None)
        if verdict:
            traces.decide(by_id[id].value, verdict)
        else:
            say(f"{id}={asked} changes nothing: that value is {by_id[id].state}, as {by_id[id].rule}.")


def _ask(traces: TraceIndex, values: list["Reviewed"]) -> bool:
    for number, each in enumerate(values, 1):
        say("\n".join([f"\n{number} of {len(values)}", *_lines(each)]))
        verdicts = {verdict[0]: verdict for verdict in each.verdicts}
        offers = [f"[{verdict[0]}]{verdict[1:]}" for verdict in (*each.verdicts, "done", "quit")]
        answer = click.prompt(
            f"Enter leaves it so, or {', '.join(offers)}",
            type=click.Choice([*verdicts, "d", "q", ""], case_sensitive=False),
            default="",
            show_choices=False,
            show_default=False,
            err=True,
        )
        if answer == "q":
            say("Your decisions so far are remembered. Nothing was written.")
            return False
        if answer == "d":
            break
        if answer:
            traces.decide(each.value, verdicts[answer])
    return True


def _lines(each: "Reviewed") -> Iterator[str]:
    state = _STATES[each.state].format(each.placeholder)
    yield f"{each.id}  {state}: {each.rule}, {counted(each.count, 'time')}"
    value = shortened(each.value, _MOST_CHARACTERS)
    for place in each.places:
        where = f"Item {place.item_id}" if place.item_id else "A name or title"
        yield f"    {where}: " + f"{place.before}«{value}»{place.after}".strip().replace("\n", " ⏎ ")

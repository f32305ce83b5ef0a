"""`trace-index setup`."""

import sys
from pathlib import Path

import click

from ..setup import plan
from .build import build_with_progress, print_report
from .options import db_option
from .output import echo, inert, say


@click.command()
@db_option
@click.option(
    "--every",
    "minutes",
    type=click.Choice([1, 5, 10, 15, 20, 30, 60]),
    default=60,
    show_default=True,
    help="Minutes from one build to the next.",
)
@click.option("--agents/--no-agents", default=True, help="Offer the skill and the MCP server to agents.")
@click.option("--yes", is_flag=True, help="Accept everything without asking.")
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write nothing.")
@click.option("--remove", is_flag=True, help="Take back all that setup wrote. The index and archive stay.")
def setup(index: Path, minutes: int, agents: bool, yes: bool, dry_run: bool, remove: bool) -> None:
    """Keep the index current with no terminal open, and let your agents search it.

    It shows each change and asks first. Run again, it replaces what it made before.

    \b
        trace-index setup
        trace-index setup --remove
    """
    if remove:
        _finish(_remove(dry_run))
        return
    index = index.absolute()
    scheduling = plan.schedule_offer(index, minutes)
    offers = [scheduling, *(plan.agent_offers(index) if agents else ())]
    accepted = [offer for offer in offers if _is_accepted(offer, yes or dry_run)]
    if dry_run or not accepted:
        say("Nothing was written.")
        sys.exit(not dry_run and not scheduling.changes)
    # First, as it refuses a --db that no scheduled build could use.
    print_report(build_with_progress(index, ()), index)
    _finish(plan.apply(index, accepted) + scheduling.notes)
    say(
        "Set up. `trace-index status` says when the last build ran, and `trace-index setup --remove` undoes this."
    )


def _is_accepted(offer: plan.Offer, without_asking: bool) -> bool:
    echo("\n".join([offer.question, *(change.describe() for change in offer.changes), *offer.notes, ""]))
    sys.stdout.flush()
    return bool(offer.changes) and (without_asking or click.confirm("Do this?", default=True, err=True))


def _remove(dry_run: bool) -> list[str]:
    receipt = plan.read_receipt()
    if receipt is None:
        say("Nothing is set up.")
        return []
    echo(
        "\n".join(
            [
                "To be taken back:",
                *(change.describe().splitlines()[0].rstrip(":") for change in receipt.changes),
            ]
        )
    )
    sys.stdout.flush()
    say("Nothing was changed." if dry_run else f"{receipt.index} and its archive stay.")
    return [] if dry_run else plan.remove()


def _finish(failures: list[str]) -> None:
    if failures:
        raise click.ClickException(inert("\n".join(failures)))

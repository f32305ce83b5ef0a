"""`trace-index setup`."""

import sys
from pathlib import Path

import click

from ..index.build_log import read_log
from ..setup import plan
from .build import build_with_progress, print_report
from .options import db_option
from .output import counted, echo, inert, say
from .publishing import published_words
from .shared_folder import plan_share, share_numbers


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
@click.option(
    "--share",
    "shared",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A team's folder, in which to keep a snapshot of your numbers fresh.",
)
@click.option("--origin", metavar="NAME", help="Your name there, and that of this machine's Sessions.")
@click.option("--yes", is_flag=True, help="Accept everything without asking.")
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write nothing.")
@click.option("--remove", is_flag=True, help="Take back all that setup wrote. The index and archive stay.")
def setup(
    index: Path,
    minutes: int,
    agents: bool,
    shared: Path | None,
    origin: str | None,
    yes: bool,
    dry_run: bool,
    remove: bool,
) -> None:
    """Keep the index current with no terminal open, and let your agents search it.

    It shows each change and asks first. Run again, it replaces what it made before.

    \b
        trace-index setup
        trace-index setup --share ~/team --origin ana
        trace-index setup --remove
    """
    if remove:
        _finish(_remove(dry_run))
        return
    index = index.absolute()
    scheduling = plan.schedule_offer(index, minutes)
    if origin is not None and not shared:
        raise click.UsageError("--origin goes with --share.")
    share = plan_share(index, shared, origin) if shared else read_log(index).share
    offers = [
        scheduling,
        *([plan.share_offer(share)] if share else ()),
        *(plan.agent_offers(index) if agents else ()),
    ]
    accepted = [offer for offer in offers if _is_accepted(offer, yes or dry_run)]
    if dry_run or not accepted:
        say("Nothing was written.")
        sys.exit(not dry_run and not scheduling.changes)
    # First, as it refuses a --db that no scheduled build could use.
    name = next((offer.share.origin for offer in accepted if offer.share), None)
    print_report(build_with_progress(index, (), origin=name), index)
    failures = plan.apply(index, accepted) + scheduling.notes
    if report := share_numbers(index):
        say(
            f"Shared the numbers of {counted(len(report.sessions), 'Session')}, and these words from the traces."
        )
        say("\n".join(published_words(report)))
    _finish(failures)
    say(
        "Set up. `trace-index status` says when the last build ran, and `trace-index setup --remove` undoes this."
    )


def _is_accepted(offer: plan.Offer, without_asking: bool) -> bool:
    echo("\n".join([offer.question, *(change.describe() for change in offer.changes), *offer.notes, ""]))
    sys.stdout.flush()
    return bool(offer.changes or offer.share) and (
        without_asking or click.confirm("Do this?", default=True, err=True)
    )


def _remove(dry_run: bool) -> list[str]:
    receipt = plan.read_receipt()
    if receipt is None:
        say("Nothing is set up.")
        return []
    echo("Steps to undo:")
    for change in receipt.changes:
        echo("  " + change.describe().splitlines()[0].rstrip(":"))
    if share := read_log(Path(receipt.index)).share:
        say(f"Your numbers stay in {share.folder}, no longer refreshed, until you delete it.")
    say("Nothing was changed." if dry_run else f"{receipt.index} and its archive stay.")
    return [] if dry_run else plan.remove()


def _finish(failures: list[str]) -> None:
    if failures:
        raise click.ClickException(inert("\n".join(failures)))

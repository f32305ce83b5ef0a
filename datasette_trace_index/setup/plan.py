"""What `setup` will change, and the receipt by which it takes all of that back."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct, json

from ..adapters.adapter import Extensions
from ..adapters.registry import adapters
from ..errors import TraceIndexError
from ..files import replace_file
from ..index.build_log import Schedule, Share, changing_log
from ..index.storage.locations import USER, default_index
from ..sources.discovery import usual_roots
from .changes import Change, NewFile, SettingsEntry
from .schedulers import NAME, schedule
from .skill import skill_text

# -P keeps the working folder, which for an MCP server is anybody's repository, off the import path.
_PROGRAM = [sys.executable, "-P", "-m", "datasette_trace_index"]


class Offer(Struct):
    """Changes that are accepted or declined together."""

    question: str
    changes: list[Change] = []
    notes: list[str] = []  # what was left out, and why
    schedule: Schedule | None = None  # what the changes bring about
    share: Share | None = None


class Receipt(Struct):
    index: str
    changes: list[Change] = []


def schedule_offer(index: Path, minutes: int) -> Offer:
    offer = Offer(f"Build the index every {minutes} min?", schedule=Schedule(minutes, _environment()))
    try:
        offer.changes = schedule([*_PROGRAM, "build", "--db", str(index), "--scheduled"], minutes)
    except TraceIndexError as error:
        offer.notes.append(str(error))
    return offer


def share_offer(share: Share) -> Offer:
    notes = [
        f"This machine's Sessions get the origin {share.origin!r}. Each scheduled build then refreshes {share.folder}",
        "with their times, tokens, costs and outcomes, and the names of projects, models, tools and programs.",
        "No text, path or command line goes there.",
    ]
    return Offer("Share your numbers?", notes=notes, share=share)


def agent_offers(index: Path) -> Iterator[Offer]:
    """For each agent that is installed. What the user has put there under our name stays as it is."""
    receipt = read_receipt()
    made = receipt.changes if receipt else []
    ours = {each.path for each in made if isinstance(each, NewFile | SettingsEntry)}
    for adapter in adapters().values():
        extensions = adapter.extensions()
        if extensions and extensions.home.is_dir():
            offer = Offer(f"Let {adapter.title} search its past?")
            _offer_skill(offer, extensions, index, ours)
            _offer_server(offer, extensions, index, ours)
            yield offer


def _offer_skill(offer: Offer, extensions: Extensions, index: Path, ours: set[str]) -> None:
    if extensions.skills is None:
        return
    path, text = extensions.skills / NAME / "SKILL.md", skill_text()
    if not shutil.which(NAME):
        text += f"\nOn this machine, write `{shlex.join(_PROGRAM)}` for `{NAME}`.\n"
    if index != default_index().absolute():
        text += f"\nAdd `--db {shlex.quote(str(index))}` to each command.\n"
    if path.exists() and str(path) not in ours:
        offer.notes.append(f"{path} is there already, and stays as it is.")
    else:
        offer.changes.append(
            NewFile(path=str(path), text=text, summary=f"the skill that `{NAME} skill` prints")
        )


def _offer_server(offer: Offer, extensions: Extensions, index: Path, ours: set[str]) -> None:
    if extensions.mcp_settings is None:
        return
    if not find_spec("mcp"):
        offer.notes.append("The MCP server needs the extra `mcp`. Install that, and run `setup` again.")
        return
    entry = SettingsEntry(
        path=str(extensions.mcp_settings),
        section=extensions.mcp_section,
        name=NAME,
        value=extensions.mcp_entry([*_PROGRAM, "mcp", "--db", str(index)]),
    )
    try:
        if NAME in (entry.entries() or ()) and entry.path not in ours:
            offer.notes.append(f"{entry.path} names a server {NAME} already, and stays as it is.")
        else:
            offer.changes.append(entry)
    except TraceIndexError as error:
        offer.notes.append(f"{error} It stays as it is.")


def apply(index: Path, offers: list[Offer]) -> list[str]:
    """Put these in place of what an earlier `setup` made.

    Returns what could not be done. An offer that fails does not stop the others.
    """
    failures = remove()
    receipt = read_receipt() or Receipt(str(index))
    receipt.index = str(index)
    for offer in offers:
        try:
            for change in offer.changes:
                change.apply()
                receipt.changes.append(change)
                replace_file(_receipt_path(), json.encode(receipt))
        except (TraceIndexError, OSError) as error:
            failures.append(str(error))
            continue
        if offer.schedule or offer.share:
            with changing_log(index) as log:
                log.schedule, log.share = offer.schedule or log.schedule, offer.share or log.share
            replace_file(_receipt_path(), json.encode(receipt))
    return failures


def remove() -> list[str]:
    """Returns what could not be taken back. That stays in the receipt, for another try."""
    receipt = read_receipt()
    if receipt is None:
        return []
    failures: list[str] = []
    left: list[Change] = []
    for change in reversed(receipt.changes):
        try:
            change.undo()
        except (TraceIndexError, OSError) as error:
            failures.append(str(error))
            left.insert(0, change)
    if Path(receipt.index).parent.is_dir():
        with changing_log(Path(receipt.index)) as log:
            log.schedule = log.share = None
    if left:
        replace_file(_receipt_path(), json.encode(Receipt(receipt.index, left)))
    else:
        _receipt_path().unlink()
    return failures


def read_receipt() -> Receipt | None:
    return json.decode(_receipt_path().read_bytes(), type=Receipt) if _receipt_path().exists() else None


def _receipt_path() -> Path:
    return USER.user_state_path / "setup.json"


def _environment() -> dict[str, str]:
    """The variables that move our own folders or a Runtime's. A scheduler starts a job with none of them."""
    kept, roots = {}, usual_roots(adapters())
    for name, value in list(os.environ.items()):
        if name.startswith("TRACE_INDEX_") or (name.startswith("XDG_") and name.endswith("_HOME")):
            kept[name] = value
        elif name.upper() not in ("HOME", "USERPROFILE"):
            # Trying each is the one way to know which variables a plugin's adapter reads.
            del os.environ[name]
            try:
                if usual_roots(adapters()) != roots:
                    kept[name] = value
            finally:
                os.environ[name] = value
    return kept

"""`trace-index serve`."""

import errno
import gc
import signal
import socket
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import click

from .. import __version__
from ..errors import DamagedIndex, TraceIndexError
from ..index.building.background import Following, in_background
from ..index.storage.locations import USER, default_index
from .options import db_option, queries_option
from .output import say

if TYPE_CHECKING:
    from ..index.building.report import BuildReport
    from ..web.token_gate import TokenGate

_HOST = "127.0.0.1"
_USUAL_PORTS = range(8001, 8021)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@db_option
@click.option("--port", type=click.IntRange(0, 65535), help="Default: the first free one from 8001.")
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@click.option("--no-build", is_flag=True, help="Serve the index as it is, and do not follow the traces.")
@click.option("--demo", is_flag=True, help="Serve made-up traces, from a database of their own.")
@queries_option
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="Also answer this host name, as a tunnel needs."
)
def serve(
    paths: tuple[Path, ...],
    index: Path,
    port: int | None,
    no_open: bool,
    no_build: bool,
    demo: bool,
    packs: tuple[Path, ...],
    allow_host: tuple[str, ...],
) -> None:
    """Index the traces, serve them on this machine, and keep following them.

    With no PATHS, every Runtime's usual folders. The address that it prints holds the token.

    \b
        trace-index serve
        trace-index serve --db shared/traces.db
    """
    if demo and paths:
        raise click.UsageError("--demo shows made-up traces, so it takes no PATHS.")
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        former_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # ends it as Ctrl-C does
        stack.callback(signal.signal, signal.SIGTERM, former_handler)
        listener = stack.enter_context(_listen(port))
        following = None
        if not (demo or no_build or _was_sent(index, paths)):
            following = Following(say, lambda report: _report(report, index))
            stack.enter_context(in_background(index, paths, following))

        # Imported only now, while the newest traces are being read.
        from ..web import server

        if following:
            following.wait_until_shown()
        is_snapshot, has_sessions = (False, False) if demo else _inspect(index)
        if following and following.percent is not None:
            say("The traces are being indexed behind the page, the newest first.")
        stands_in = following and following.percent is None and not (paths or has_sessions)
        if stands_in:
            say("No traces were found, so this is a demo of made-up ones. Yours appear as they are written.")
        site = server.Site(
            index=None if demo else index,
            demo=_build_demo() if demo or stands_in else None,
            is_snapshot=is_snapshot,
            following=following,
            allowed_hosts=allow_host,
            queries=packs,
        )
        port = int(listener.getsockname()[1])
        app, gate = server.application(site, port)
        _announce(f"http://{_HOST}:{port}/", gate, opens_browser=not no_open)
        gc.freeze()
        server.run(app, listener)


def _listen(wanted: int | None) -> socket.socket:
    """Before the build, so that a port that is taken is known at once."""
    for port in [*_USUAL_PORTS, 0] if wanted is None else [wanted]:
        try:
            listener = socket.create_server((_HOST, port))
        except OSError as error:
            reason = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
            continue
        # Connections inherit it. Without it each response waits 40 ms between its headers and its body.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    raise TraceIndexError(f"Cannot listen on port {port}: {reason}. Name another with --port.")


def _was_sent(index: Path, paths: Sequence[Path]) -> bool:
    """Whether this is somebody else's index, which must not be filled with this user's traces unasked."""
    from ..index.storage.database import connect, format_of, is_snapshot
    from ..index.storage.trust import is_own_index

    if paths or not index.is_file() or index.resolve() == default_index().resolve():
        return False
    # One that is damaged is for the build to mend or explain.
    with suppress(DamagedIndex), closing(connect(index, write=False)) as db:
        if format_of(index) and not is_own_index(db, index):
            if is_snapshot(db):
                say(f"{index} is a snapshot. It is served as it is.")
            else:
                say(
                    f"{index} was not built here, so it is served as it is. `trace-index build --db` adopts it."
                )
            return True
    return False


def _inspect(index: Path) -> tuple[bool, bool]:
    """Whether it is a snapshot, and whether it has Sessions. Refuses a file that is no index."""
    from ..index.opening import open_index
    from ..index.storage.database import is_snapshot
    from ..index.storage.sql import scalar

    with closing(open_index(index)) as db:
        return is_snapshot(db), bool(scalar(db, "SELECT 1 FROM sessions LIMIT 1"))


def _report(report: "BuildReport", index: Path) -> None:
    from .build import print_report

    print_report(report, index)
    _tell_of_clean_up(index)


def _build_demo() -> Path:
    from ..demo import DEMO_TRACES
    from ..index.building.build import build

    index = USER.user_cache_path / __version__ / "demo.db"
    build(index, [DEMO_TRACES])
    return index


def _tell_of_clean_up(index: Path) -> None:
    """Once for each user."""
    from ..adapters.registry import retention_notices
    from ..index.opening import open_index
    from ..index.storage.database import create_private
    from ..index.storage.sql import column, get_meta

    told = USER.user_state_path / "told-of-clean-up"
    if told.exists():
        return
    with closing(open_index(index)) as db:
        runtimes, has_archive = column(db, "SELECT DISTINCT runtime FROM sources"), get_meta(db, "archive")
    if notices := retention_notices(runtimes):
        say("\n".join(notices))
        say(
            "The archive beside the index keeps each trace that a build has seen, so run one at least that often."
            if has_archive
            else "The index keeps their facts. To keep the traces too, run `trace-index build --archive`."
        )
        with suppress(OSError):
            create_private(told)


def _announce(address: str, gate: "TokenGate", *, opens_browser: bool) -> None:
    say("Serving at this address, until Ctrl-C:")
    click.echo(f"{address}?token={gate.token}")
    if not opens_browser:
        gate.one_use_token = None
        return
    import webbrowser

    # Some browsers do not return until they are closed.
    Thread(target=webbrowser.open, args=[f"{address}?token={gate.one_use_token}"], daemon=True).start()

"""A repository's configuration never makes blame run anything."""

import os
import subprocess
from contextlib import suppress

import pytest

from datasette_trace_index import TraceIndexError
from tests.blame.test_files import BLOCK, OWN

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the tripwire is a shell script")


@pytest.fixture
def tripwire(shop):
    """A program, and the file that it leaves if it is run."""
    program, mark = shop.folder / "tripwire", shop.folder / "ran"
    program.write_text(f"#!/bin/sh\ntouch '{mark}'\nexit 1\n")
    program.chmod(0o755)
    shop.write("a.py", OWN)
    shop.commit("Start")
    shop.write("a.py", OWN + BLOCK, by=shop.session("s", "go"))
    shop.commit("Add")
    return program, mark


def plain_git(shop, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "GIT_NO_LAZY_FETCH"}
    subprocess.run(["git", "-C", shop.repo, *arguments], capture_output=True, env=environment, check=False)


def test_no_configured_program_runs(shop, tripwire):
    program, mark = tripwire
    shop.write(".gitattributes", "* diff=x filter=x\n")
    # A signature makes git ask gpg.program about it.
    signed = shop.git("cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1
    )
    (shop.folder / "signed").write_text(signed)
    shop.git(
        "update-ref", "HEAD", shop.git("hash-object", "-w", "-t", "commit", shop.folder / "signed").strip()
    )
    shop.git("config", "log.showSignature", "true")
    of_diffs = "diff.external", "diff.x.textconv", "diff.x.command"
    for name in ("core.fsmonitor", "core.pager", "filter.x.clean", "gpg.program", *of_diffs):
        shop.git("config", name, program)
    assert (shop.authors("a.py"), shop.sessions("HEAD")) == ([None] + ["s"] * 4, [("s", 4)])
    assert not mark.exists()
    plain_git(shop, "log", "-1")
    assert mark.exists()


def test_what_a_partial_clone_lacks_is_not_fetched(shop, tripwire):
    program, mark = tripwire
    blob = shop.git("rev-parse", "HEAD~:a.py").strip()
    (shop.repo / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    settings = {"url": shop.folder, "promisor": "true", "uploadpack": program}
    for name, value in settings.items():
        shop.git("config", f"remote.origin.{name}", value)
    with pytest.raises(TraceIndexError, match=r"cannot read|lacks"):
        shop.sessions("HEAD")
    with suppress(TraceIndexError):
        shop.authors("a.py")
    assert not mark.exists()
    plain_git(shop, "cat-file", "-p", blob)
    assert mark.exists()

"""An editable install hides what a wheel leaves out."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.commands.test_serve import serving
from tests.traces import Trace

CHECKOUT = Path(__file__).parents[1]
PACKAGE = "datasette_trace_index"
# Each folder of the checkout, and its place in the wheel.
FOLDERS = {PACKAGE: PACKAGE, "static": f"{PACKAGE}/static", "templates": f"{PACKAGE}/templates"}


def python(*arguments, cwd):
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since a build leaves files behind and is swayed by those of earlier ones."""
    copy = tmp_path_factory.mktemp("source")
    for name in FOLDERS:
        shutil.copytree(
            CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", ".DS_Store")
        )
    for name in "pyproject.toml", "setup.cfg", "README.md", "LICENSE":
        shutil.copy(CHECKOUT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    """By way of the source distribution, which must therefore be whole too."""
    python("-m", "build", "--no-isolation", "--outdir", "dist", cwd=source)
    (built,) = (source / "dist").glob("*.whl")
    return built


def test_the_wheel_holds_every_source_template_and_static_file(source, wheel):
    expected = {
        f"{place}/{path.relative_to(source / name).as_posix()}"
        for name, place in FOLDERS.items()
        for path in (source / name).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_installed_elsewhere_it_builds_an_index_and_serves_styled_pages(wheel, folder, tmp_path):
    target = tmp_path / "installed"
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        target,
        wheel,
        cwd=tmp_path,
    )
    with open(target / PACKAGE / "static" / "traces.css", "a", encoding="utf-8") as stylesheet:
        stylesheet.write("/* the installed copy */")
    Trace().ask("hello").answer("done").write(folder)
    with serving(tmp_path / "home", "--db", "traces.db", folder, PYTHONPATH=str(target)) as server:
        assert "hello" in server.home()
        pages = [
            server.get(f"/traces{path}") for path in ("/-/traces/record/1", "/-/traces/queries", "/items")
        ]
        assert [page.status for page in pages] == [200] * 3
        links = {link for page in pages for link in re.findall(r'"(/-/static-plugins/[^"]+)"', page.text)}
        assets = [server.get(link) for link in links]
        assert {asset.status for asset in assets} == {200}
        assert any("the installed copy" in asset.text for asset in assets)
        # Datasette's own pages still have Datasette's own base template.
        assert "/-/static/app.css" in pages[2].text

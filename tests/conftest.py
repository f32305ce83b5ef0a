import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from datasette_trace_index.index.building.build import build
from datasette_trace_index.index.opening import open_index
from tests.support import Index

_MOVES_A_FOLDER = (
    "XDG_",
    "CLAUDE_CONFIG_DIR",
    "CLINE_",
    "CODEX_HOME",
    "COPILOT_HOME",
    "FACTORY_HOME_OVERRIDE",
    "GEMINI_CLI_HOME",
    "KILO_DB",
    "OPENCODE_DB",
    "PI_CODING_AGENT",
    "QWEN_",
)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test, and nothing that a test starts, sees the real home folder."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(_MOVES_A_FOLDER) or name in ("TRACE_INDEX_DB", "TRACE_INDEX_PRICES"):
                patch.delenv(name)
        for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(name, str(home))
        yield home


@pytest.fixture
def index(tmp_path):
    """An index that does not exist yet."""
    return Index(tmp_path / "index" / "traces.db")


@pytest.fixture
def folder(tmp_path):
    """An empty folder for traces."""
    (tmp_path / "traces").mkdir(exist_ok=True)
    return (tmp_path / "traces").resolve()


@pytest.fixture
def indexed(tmp_path):
    """`indexed(*traces)` is a connection to an index of them."""
    with ExitStack() as stack:

        def build(*traces, **options):
            for trace in traces:
                trace.write(tmp_path / "traces")
            index = Index(tmp_path / "traces.db").build(tmp_path / "traces", **options)
            return stack.enter_context(closing(open_index(index.path)))

        yield build


@pytest.fixture(scope="session")
def real_traces():
    if not os.environ.get("TRACE_INDEX_TEST_TRACES"):
        pytest.skip("TRACE_INDEX_TEST_TRACES names no folder of real traces")
    return Path(os.environ["TRACE_INDEX_TEST_TRACES"]).resolve()


@pytest.fixture(scope="session")
def more_traces(real_traces):
    """The set of real traces of further Runtimes, which lies beside the first."""
    home = real_traces.parents[1] / "more-traces" / "home"
    if not home.is_dir():
        pytest.skip(f"there are no traces in {home}")
    return home


@pytest.fixture(scope="session")
def real_index(real_traces, tmp_path_factory):
    """Shared by all tests: do not write to it."""
    path = tmp_path_factory.mktemp("real") / "traces.db"
    build(path, [real_traces])
    return path


@pytest.fixture(scope="session")
def demo_index(tmp_path_factory):
    """Shared by all tests: do not write to it."""
    from datasette_trace_index.demo import DEMO_TRACES

    path = tmp_path_factory.mktemp("demo") / "traces.db"
    build(path, [DEMO_TRACES])
    return path

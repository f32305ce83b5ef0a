import pytest

from datasette_trace_index.snapshot import memory


@pytest.fixture(autouse=True)
def remembered(tmp_path_factory, monkeypatch):
    """The file of the owner's decisions. No test sees another's."""
    path = tmp_path_factory.mktemp("memory") / "publishing.db"
    monkeypatch.setattr(memory, "_path", lambda: path)
    return path

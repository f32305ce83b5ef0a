import pytest

from tests.adapters.runtimes.folder import Folder


@pytest.fixture
def traces(tmp_path):
    return Folder(tmp_path)

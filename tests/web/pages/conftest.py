import pytest

from tests.web.pages.reader import Reader


@pytest.fixture
def read(index, folder):
    """`read(trace, ...)` indexes them, and gives a Reader."""

    def read(*traces, **options):
        for trace in traces:
            trace.write(folder)
        return Reader(index.build(folder, **options).path)

    return read


@pytest.fixture(scope="module")
def demo(demo_index):
    return Reader(demo_index)

from contextlib import ExitStack, closing

import pytest

from datasette_trace_index.index.storage.database import open_index
from tests.support import Index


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

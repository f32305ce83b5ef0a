from tests.snapshot.conftest import remembered  # noqa: F401

"""Spark's own Python daemon. On a worker that is to be killed, a task says when it is halfway, and stays there."""

import itertools
import os
import signal
from pathlib import Path

from pyspark import daemon

from datasette_trace_index.export.bucket import Bucket


def stall_after_some_files(flag):
    put, count = Bucket.put, itertools.count(1)

    def put_and_stall(*arguments):
        put(*arguments)
        if next(count) == 3:
            flag.touch()
            signal.pause()

    Bucket.put = put_and_stall


if __name__ == "__main__":
    if "STALLED_FLAG" in os.environ:
        stall_after_some_files(Path(os.environ["STALLED_FLAG"]))
    daemon.manager()

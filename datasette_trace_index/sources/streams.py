"""Reading a file's bytes, compressed or not, and telling whether it has changed or gone."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from blake3 import blake3

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

BLOCK_BYTES = 2 * 1024 * 1024
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, /) -> int: ...


# Gives the same bytes from their start at each call. Opening and reading raise OSError.
Opener = Callable[[], AbstractContextManager[Stream]]


@contextmanager
def open_source(path: str, *, decompress: bool = True) -> Iterator[Stream]:
    """Seeking backwards is slow in a compressed file."""
    # Opening a FIFO would block for ever.
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError("not a regular file")
    with open(path, "rb") as file:
        if not (decompress and file.peek(4).startswith(_ZSTD_MAGIC)):
            yield file
            return
        try:
            yield zstd.ZstdFile(file)
        except (zstd.ZstdError, EOFError) as error:
            raise OSError(f"damaged zstd data ({error}); `zstd -d` recovers what is left") from error


def blocks(stream: Stream, limit: int | None = None, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """The rest of a stream, or its next `limit` bytes."""
    while block := stream.read(size if limit is None else min(size, limit)):
        if limit is not None:
            limit -= len(block)
        yield block


def hash_next(stream: Stream, limit: int | None = None) -> tuple[blake3, int]:
    """The hash of the next `limit` bytes, and how many of them there were."""
    hasher, length = blake3(), 0
    for block in blocks(stream, limit):
        hasher.update(block)
        length += len(block)
    return hasher, length


def starts_with(opener: Opener, length: int, digest: bytes) -> bool:
    """False too where the bytes cannot be read."""
    try:
        with opener() as stream:
            return hash_next(stream, length)[0].digest() == digest
    except OSError:
        return False


def file_stamp(status: os.stat_result) -> str:
    """The change time and inode give away a rewrite that kept the size and the modification time."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def stamp_if_any(path: str) -> str:
    try:
        return file_stamp(os.stat(path))
    except OSError:
        return ""


def means_gone(error: OSError) -> bool:
    """Any other error, such as a folder that may not be read, says nothing of whether the file is there."""
    return isinstance(error, FileNotFoundError | NotADirectoryError)


def reason(error: OSError) -> str:
    return error.strerror.lower() if error.strerror else str(error)

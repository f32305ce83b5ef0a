"""Lines that hold more or less than one value."""

import json
import random
from io import BytesIO

import pytest
from blake3 import blake3

from datasette_trace_index.sources.framing import LineFramer, frames
from datasette_trace_index.sources.records import records

A, B = b'{"type":"a","id":1,"inner":{"type":"text","x":"}"}}', b'{"type":"b","id":2,"say":"\\\\\\"{ \\\\"}'


def read(data):
    """Each Record's bytes, or None where it is damaged."""
    found = list(records(frames(BytesIO(data), LineFramer())))
    for (start, end, fingerprint, *_), _ in found:
        assert blake3(data[start:end]).digest() == fingerprint
    return [data[frame[0] : frame[1]] if isinstance(value, dict) else None for frame, value in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (A + B + b"\n", [A, B]),
        (A + b" \t" + B + A + b"\r\n", [A, B, A]),
        (A + b"\r" + B + b"\r", [A, B]),
        (A[:12] + B + b"\n", [None, B]),
        (A[:12] + B + A + b"\n", [None, B, A]),
        (A + B[:20] + A + b"\n", [A, None, A]),
        (b"\0\0\0" + A + b"\n", [None, A]),
        (A + b"\0\0\n", [A, None]),
        (A + B[:20], [A]),
        (A[:-1] + b"\n", [None]),
        (b'"name": ' + A + b"\n", [None]),
        (A + b"," + B + b"\n", [None]),
    ],
)
def test_the_whole_values_on_a_line(line, expected):
    assert read(line) == expected


def test_a_whole_record_is_found_wherever_the_one_before_it_was_torn():
    for torn, whole in ((A, B), (B, A)):
        assert [read(torn[:cut] + whole + b"\n") for cut in range(1, len(torn))] == [[None, whole]] * (
            len(torn) - 1
        )


def test_any_text_may_stand_in_joined_values():
    rng = random.Random(0)
    for _ in range(300):
        values = [
            json.dumps({"type": "t", "x": "".join(rng.choices('{}"\\ a', k=8))}).encode() for _ in range(3)
        ]
        assert read(values[0] + values[1][:12] + values[2] + b"\n") == [values[0], None, values[2]]


@pytest.mark.parametrize("piece", [b"{", b"}", b'"\\', b'\\"', b'{"a":', b'"}'])
def test_a_long_line_of_noise_is_one_damaged_record(piece):
    assert read(b"{" + b'"' + piece * 100_000 + b"\n") == [None]

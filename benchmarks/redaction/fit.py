"""python -m benchmarks.redaction.fit INDEX...: fit `weights.tsv` to the examples and to indexes of real traces.

The traces teach what ordinary work looks like: all in them is taken for innocent but what is plainly given as a secret.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from datasette_trace_index import TraceIndex
from datasette_trace_index.snapshot.redaction.evidence import A_PLAIN_CHECKSUM, HANDED_OVER, SAID_TO_BE_SECRET
from datasette_trace_index.snapshot.redaction.json_text import record_text
from datasette_trace_index.snapshot.redaction.reader import Candidate, candidates_in
from datasette_trace_index.snapshot.redaction.rules import unescaped
from datasette_trace_index.snapshot.redaction.setting import Setting, setting_of_call
from datasette_trace_index.snapshot.redaction.shapes import Shape
from datasette_trace_index.snapshot.redaction.views import without_controls

from .examples import examples

TIMES = 96  # that each example is filled in
SECRET_WEIGHT, REAL_WEIGHT = 1.5, 6  # against an innocent example
STIFFNESS = 32  # how firmly a weight is held to its prior

# What is known without examples, in log-odds. All other evidence starts from nothing.
PRIORS = {
    "tied: cue .*": 0.6,
    "tied: (column|value key|option)": 1,
    "tied: place|after -p|between a user and a host|a string in a call to log in": 2.5,
    "a password's .*|after an account|after a login and a name|after a constant.s name|after -k or -c": 1.5,
    "has a digit between words|in a file of secrets": 1.5,
    "cue (before|in its heading|in the line above) .*|asked for .*": 0.3,
    "login word (before|in the call)": 0.7,
    "names a secret": -0.5,
    "public key .*|(thing|user) word as its name|is an expression|bare in source code": -1.5,
    "public word (as its name|in its heading)": -2.5,
    "in translations": -6,
    "after the -p that prompts": -4,
    "is a ULID|is a catalogue's code|after two names and colons|is a compound adjective|one of a series": -1.5,
    "spells a word with digits": 1.5,
}
# What is decided and not fitted. The first goes already at one chance in eight, the second goes, and the third stays.
FIXED = {SAID_TO_BE_SECRET: 1.8, HANDED_OVER: 20, A_PLAIN_CHECKSUM: -10}
NEVER_AGAINST = r"tied: cue|.*, password|a password|cue |asked for|(login|encryption) word|after -p|after an account|between"
NEVER_FOR = r"(public|git|thing|listing|failure|example) |is an expression|bare in"
# The examples differ in these mostly by chance.
INCIDENTAL = (
    r"after an? (?!account|string|name|login)|before (a comma|a colon|more)|first in|last in"
    r"|(making|thing|example|listing|failure) word (after|before|in the line)"
)
PLAINLY_GIVEN = {"tied: assigned", "tied: place", "tied: option"}

COLUMNS = [(shape, True) for shape in Shape if shape] + [(s, False) for s in Shape if s >= Shape.NUMBERED]
# A column's weights are the sum of four layers, three of which it shares with like columns. So it learns from those too.
LAYERS = {
    (s, tied): [("all",), ("words", s <= Shape.PHRASE, tied), ("shape", s), ("own", s, tied)]
    for s, tied in COLUMNS
}
NUMBERS = {
    layer: n for n, layer in enumerate(dict.fromkeys(each for four in LAYERS.values() for each in four))
}


def labelled_examples() -> Iterator[tuple[Candidate, bool]]:
    """A part of a secret is neither. Nor is a secret with a bracket or a prefix, if it is also found without."""
    for example in examples(TIMES):
        found = list(candidates_in(unescaped(example.text), example.setting))
        spans = [(each.start, each.end) for each in found]
        for each in found:
            touched = [
                (start, end) for start, end in example.secrets if start < each.end and each.start < end
            ]
            if not touched:
                yield each, False
            elif each.start <= (start := touched[0][0]) and (end := touched[0][1]) <= each.end:
                if (each.start, each.end) == (start, end) or (start, end) not in spans:
                    yield each, True
                elif b" " in example.text[each.start : start] + example.text[end : each.end]:
                    yield each, False


def real_candidates(path: str) -> Iterator[tuple[Candidate, bytes]]:
    with TraceIndex(path) as index:
        rows = index.query(
            """SELECT DISTINCT i.role, CAST(coalesce(b.text, i.value) AS BLOB) AS text, b.text IS NULL AS is_a_call,
                   iif(b.text IS NULL, i.value, c.value) AS call
               FROM _items i LEFT JOIN _blobs b USING (blob_id) LEFT JOIN _items c ON c.item_id = i.call_item_id
               WHERE b.text IS NOT NULL OR i.role GLOB 'agent.tool_call*'"""
        )
    for row in rows:
        setting = setting_of_call(row["role"], row["call"]) if row["call"] else Setting(row["role"])
        text = unescaped(without_controls(record_text(row["text"]) if row["is_a_call"] else row["text"]))
        yield from ((each, text[each.start : each.end]) for each in candidates_in(text, setting))


def hardest(real: list[tuple[Candidate, bytes]], scores: np.ndarray) -> Iterator[Candidate]:
    """The two most suspect places of each innocent value: one is enough to have it replaced everywhere."""
    secrets = {
        value
        for (each, value), score in zip(real, scores, strict=True)
        if score > 0
        and each.shape >= Shape.WORD
        and "tied: cue 4+" in each.evidence
        and each.evidence & PLAINLY_GIVEN
    }
    seen = Counter[bytes]()
    for at in np.argsort(-scores, kind="stable"):
        each, value = real[at]
        seen[value] += 1
        if value not in secrets and seen[value] <= 2 and scores[at] > -6:
            yield each


def matrix(candidates: list[Candidate], names: list[str]) -> csr_matrix:
    places, columns, starts = {name: at for at, name in enumerate(names)}, [], [0]
    for each in candidates:
        evidence = sorted(places[name] for name in each.evidence - FIXED.keys())
        for layer in LAYERS[each.shape, each.is_tied]:
            columns += (NUMBERS[layer] * len(names) + at for at in evidence)
        starts.append(len(columns))
    return csr_matrix((np.ones(len(columns)), columns, starts), (len(candidates), len(NUMBERS) * len(names)))


def fitted(cases: list[tuple[Candidate, bool, float]], names: list[str]) -> np.ndarray:
    """Logistic regression, held to the priors."""
    candidates, labels, counts = zip(*cases, strict=True)
    x, y, count = matrix(list(candidates), names), np.array(labels, float), np.array(counts)
    prior = np.zeros(x.shape[1])
    prior[: len(names)] = [next((v for p, v in PRIORS.items() if re.fullmatch(p, name)), 0) for name in names]
    stiffness = (
        STIFFNESS
        * np.outer(
            [1 if layer[0] in ("all", "words") else 3 for layer in NUMBERS],
            [0.02 if name == "any value" else 5 if re.match(INCIDENTAL, name) else 1 for name in names],
        ).ravel()
    )

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        z, pull = x @ weights, stiffness * (weights - prior)
        value = count @ (np.logaddexp(0, z) - y * z) + pull @ (weights - prior) / 2
        return value, x.T @ (count * (expit(z) - y)) + pull

    bounds = [
        (0 if re.match(NEVER_AGAINST, n) else None, 0 if re.match(NEVER_FOR, n) else None) for n in names
    ]
    return minimize(loss, prior, jac=True, bounds=bounds * len(NUMBERS), options={"maxiter": 1000}).x


def table(weights: np.ndarray, names: list[str]) -> str:
    layers = weights.reshape(len(NUMBERS), len(names))
    sums = np.array([sum(layers[NUMBERS[layer]] for layer in LAYERS[column]) for column in COLUMNS])
    rows = [["evidence", *("tied " * tied + shape.name.lower() for shape, tied in COLUMNS)]]
    rows += ([name, *(str(round(10 * each)) for each in sums[:, at])] for at, name in enumerate(names))
    rows += ([name, *(str(round(10 * weight)) for _ in COLUMNS)] for name, weight in FIXED.items())
    return "".join("\t".join(row) + "\n" for row in rows)


def fit(real: list[tuple[Candidate, bytes]]) -> None:
    cases = [(each, is_secret, SECRET_WEIGHT if is_secret else 1) for each, is_secret in labelled_examples()]
    names = sorted({name for each, *_ in [*cases, *real] for name in each.evidence} - FIXED.keys())
    scores = matrix([each for each, _ in real], names) @ fitted(cases, names)
    cases += ((each, False, REAL_WEIGHT) for each in hardest(real, scores))
    path = Path(str(files("datasette_trace_index.snapshot.redaction") / "weights.tsv"))
    path.write_text(table(fitted(cases, names), names), encoding="utf-8")


if __name__ == "__main__":
    fit([each for path in sys.argv[1:] for each in real_candidates(path)])

"""The owner's list of names."""

import unicodedata

import pytest

from datasette_trace_index.errors import TraceIndexError
from datasette_trace_index.snapshot.redaction.findings import Policy
from datasette_trace_index.snapshot.redaction.literals import read_literals, unmatched_literals

from .support import redacted, redactor_for


@pytest.mark.parametrize("line", ["Blue Fjord", "BlueFjord", "blue-fjord", "bluefjord"])
@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "Blue Fjord",
            "BLUE_FJORD",
            "blue-fjord",
            "blueFjord",
            "blue.fjord",
            "Blue\xa0Fjord",
            "blue%20fjord",
        ),
        *("Blue\n  # Fjord", "Blue\n    12→Fjord", "Blue\\nFjord", "Blue\u200bFjord", "Ｂｌｕｅ Ｆｊｏｒｄ"),
    ],
)
def test_a_name_goes_however_it_is_joined(line, spelling):
    assert redacted(f"fix/{spelling}.py", literals=(line,)) == "fix/REDACTED_TEXT_1.py"


@pytest.mark.parametrize(
    ("line", "spelling"),
    [
        ("Zoë Müller", "zoe-muller"),
        ("Zoë Müller", unicodedata.normalize("NFD", "MÜLLER").replace("M", "ZoeM")),
        ("Jörg Müller", "joerg_mueller"),
        ("Rene Jose", unicodedata.normalize("NFD", "René José")),
        ("Straße Eins", "STRASSE_EINS"),
        ("山田 太郎", "山田太郎"),
    ],
)
def test_a_name_goes_with_or_without_its_accents(line, spelling):
    assert redacted(f"({spelling})", literals=(line,)) == "(REDACTED_TEXT_1)"


@pytest.mark.parametrize(
    ("line", "text"), [("Acme", "the mac menu"), ("C++", "a c file"), ("10.0.0.1", "port 10001")]
)
def test_letters_that_meet_by_chance_stay(line, text):
    assert redacted(text, literals=(line,)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_file_is_read_as_people_save_it(encoding, line_end):
    content = line_end.join([" Zoë\xa0Müller\t", "", "\ufeffAcme", "Acme"]).encode(encoding)
    assert read_literals(content, "names.txt") == ["Zoë Müller", "Acme"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("Zoë".encode("cp1252"), "UTF-8"), ("Acme".encode("utf-16-le"), "UTF-8"), (b"Acme\na", "One character")],
)
def test_a_file_that_would_be_misread_is_refused(content, cause):
    with pytest.raises(TraceIndexError, match=cause):
        read_literals(content, "names.txt")


def test_only_a_line_that_matches_nothing_is_reported():
    literals = ("Fjord", "Blue Fjord", "Red Fjord")
    redactor = redactor_for(literals=literals)
    assert redactor.label("Blue Fjord") == "REDACTED_TEXT_2"
    replaced = [mark.finding for mark in redactor.take_marks()]
    assert unmatched_literals(Policy(literals), replaced) == ["Red Fjord"]

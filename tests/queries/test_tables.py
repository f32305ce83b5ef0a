import csv
import io
import json
import sys

import pytest

from datasette_trace_index.commands.tables import print_rows


@pytest.fixture
def terminal(capsys, monkeypatch):
    def printed(width, columns, rows):
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        print_rows(columns, rows)
        return capsys.readouterr()

    return printed


def test_json_loses_nothing(capsys):
    text = "\x1b[31m\u202e\x9b\n" + "x" * 5000
    row = [1, 2, 3, b"\x00\xff", float("inf"), float("-inf"), float("nan"), None, text]
    print_rows(["id", "id", "id_2", "b", "i", "j", "n", "none", "t"], [row], as_json=True)
    out = capsys.readouterr().out
    assert out.isascii() and "\x1b" not in out
    assert json.loads(out) == [
        {
            "id": 1,
            "id_3": 2,
            "id_2": 3,
            "b": "00ff",
            "i": "Infinity",
            "j": "-Infinity",
            "n": "NaN",
            "none": None,
            "t": text,
        }
    ]


def test_no_rows(capsys):
    print_rows(["a"], [], as_json=True)
    print_rows(["a"], [], as_csv=True)
    assert capsys.readouterr().out == "[]\na\n"


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+cmd", "'+cmd"),
        ("-2+3", "'-2+3"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" =1", "' =1"),
        ("\t1", "'\t1"),
        (-2, "-2"),
        (-2.5e-9, "-2.5e-09"),
        ("-3.5", "-3.5"),
        ('a,"b"\nc', 'a,"b"\nc'),
        ("\x1b]0;title\x07", "\\u001b]0;title\\u0007"),
        (None, ""),
    ],
)
def test_a_csv_cell_stays_text(capsys, value, cell):
    print_rows(["=name"], [[value]], as_csv=True)
    assert list(csv.reader(io.StringIO(capsys.readouterr().out))) == [["'=name"], [cell]]


def test_a_pipe_gets_a_line_for_each_row(capsys):
    print_rows(["a", "b"], [["x\ty\nz\\n\x1b", None], [1.5, "w" * 3000]])
    out, err = capsys.readouterr()
    assert out == "a\tb\nx\\ty\\nz\\\\n\\u001b\t\n1.5\t" + "w" * 2000 + "…\n"
    assert "1 value cut" in err


@pytest.mark.parametrize(("count", "is_cut"), [(2, False), (3, True)])
def test_a_cut_is_said_only_when_there_is_one(capsys, count, is_cut):
    print_rows(["n"], ([n] for n in range(count)), as_json=True, limit=2)
    out, err = capsys.readouterr()
    assert len(json.loads(out)) == 2 and ("Cut after 2 rows" in err) == is_cut


def test_a_terminal_gets_aligned_columns_that_fit(terminal):
    out, err = terminal(30, ["n", "text"], [[5, "修复\n\x1b[m"], [100, "y" * 99]])
    assert out.splitlines() == [
        "  n  text",
        "───  " + "─" * 25,
        "  5  修复 \\u001b[m",
        "100  " + "y" * 24 + "…",
    ]
    assert "1 value cut" in err


def test_too_many_columns_for_a_terminal_become_blocks(terminal):
    out, _ = terminal(40, ["a", "bb", "c"], [["x" * 20, "y" * 20, 1]])
    assert out.splitlines() == [" a  " + "x" * 20, "bb  " + "y" * 20, " c  1", ""]


def test_figures_stay_a_table_and_say_which_columns_made_way(terminal):
    columns = ["project", "cost", "calls", "unpriced_calls", "sessions", "item_id"]
    out, err = terminal(
        45, columns, [["/home/dev/work/clients/shop", 1.5, 2, 0, 1, 7], ["/w", 1, 1, 0, 1, 8]]
    )
    assert out.splitlines()[::2] == [
        "project                  cost  calls  item_id",
        "…/dev/work/clients/shop   1.5      2        7",
    ]
    assert "No room for unpriced_calls, sessions." in err

"""Origins of traces that are read here."""

import pytest

from tests.traces import Trace


def origins(index):
    return {name: row["origin"] for name, row in index.sessions().items()}


def test_an_origin_is_remembered_with_its_path_and_outlives_the_index(index, folder):
    box = folder / "box"
    Trace("s1").ask("one").write(folder / "here")
    Trace("s2").ask("two").write(box)
    index.run("build", folder / "here")
    index.run("build", box, "--origin", "devbox")
    Trace("s3").ask("three").write(box)
    index.run("build")
    expected = {"s1": "local", "s2": "devbox", "s3": "devbox"}
    assert origins(index) == expected
    assert f"{box} (origin devbox)" in index.run("status").stdout
    index.run("build", "--drop", box)
    index.path.unlink()
    index.run("build")
    assert origins(index) == expected


def test_a_later_name_holds_for_what_was_read_before(index, folder):
    Trace("s1").ask("one").write(folder)
    for name in ("local", "alice", "zoe"):
        index.run("build", folder, "--origin", name)
        assert origins(index) == {"s1": name}
        assert index.column("SELECT origin FROM sources") == [name]


@pytest.mark.parametrize("names", [("bob", "alice"), ("alice", "bob")])
def test_the_order_of_arrival_does_not_choose_the_origin(index, folder, names):
    trace = Trace("s1").ask("one")
    for name in names:
        trace.answer("more").write(folder / name)
        index.run("build", folder / name, "--origin", name)
    assert origins(index) == {"s1": "alice"}


def test_it_selects_sessions_to_list_publish_and_forget(index, folder, tmp_path):
    Trace("s1").ask("one").write(folder / "here")
    Trace("s2").ask("two").write(folder / "box")
    index.run("build", folder / "here")
    index.run("build", folder / "box", "--origin", "box")
    listed = index.run("sessions", "--origin", "box").stdout
    assert "two" in listed and "one" not in listed
    assert "There are: box, local" in index.run("sessions", "--origin", "bx").stderr
    index.run("snapshot", tmp_path / "all", "--all", "--origin", "alice")
    assert origins(type(index)(tmp_path / "all/traces.db")) == {"s1": "alice", "s2": "box"}
    index.run("snapshot", tmp_path / "box", "--origin", "box")
    assert origins(type(index)(tmp_path / "box/traces.db")) == {"s2": "box"}
    index.run("forget", "--origin", "box", "--yes")
    assert origins(index) == {"s1": "local"}


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 101])
def test_a_name_that_cannot_be_shown_is_refused(index, folder, name):
    result = index.run("build", folder, "--origin", name)
    assert result.exit_code == 1 and "cannot be an origin" in result.stderr

import pytest

BLOCK = "".join(f"limit_for_{name} = read_setting('{name}', default=None)\n" for name in "abcd")
OWN = "a line that the person wrote long ago\n"


def test_a_common_line_is_not_attributed_alone(shop):
    shop.write("a.py", f"{OWN}pass\n")
    shop.replace("a.py", "pass\n", "return\n", by=shop.session("s", "go"))
    assert shop.authors("a.py") == [None, None]


def test_a_copy_by_a_person_is_not_the_agents(shop):
    shop.write("a.py", BLOCK, by=shop.session("s", "go"))
    shop.write("a.py", BLOCK + OWN + BLOCK.splitlines(True)[1])
    assert shop.authors("a.py") == ["s"] * 4 + [None, None]
    shop.write("a.py", BLOCK + OWN + BLOCK)
    assert shop.authors("a.py") == [None] * 9


def test_a_line_that_a_person_added_to_is_theirs(shop):
    shop.write("a.py", "timeout_in_seconds = 10\n")
    shop.commit("Start")
    shop.replace("a.py", "timeout_in_seconds = 10", "timeout_in_seconds = 30", by=shop.session("s", "go"))
    assert shop.authors("a.py") == ["s"]
    shop.replace("a.py", "30", "300")
    assert shop.authors("a.py") == [None]


def test_a_line_that_comes_back_is_the_later_sessions(shop):
    line = BLOCK.splitlines(True)[1]
    shop.write("a.py", BLOCK, by=shop.session("first", "go"))
    shop.replace("a.py", line, OWN, by=shop.session("second", "go"))
    shop.replace("a.py", OWN, line, by=shop.session("third", "go"))
    assert shop.authors("a.py") == ["first", "third", "first", "first"]


def test_indenting_a_line_or_writing_it_again_does_not_take_it(shop):
    shop.write("a.py", BLOCK, by=shop.session("first", "go"))
    indented = "if settings_are_wanted:\n" + BLOCK.replace("limit", "    limit")
    shop.replace("a.py", BLOCK, indented, by=shop.session("second", "go"))
    shop.write("a.py", indented + OWN, by=shop.session("third", "go"))
    assert shop.authors("a.py") == ["second", *["first"] * 4, "third"]


def test_a_here_document_counts_though_the_script_then_failed(shop):
    shop.session("s", "go").shell(f"cd src && cat > a.py <<'E'\n{BLOCK}E\npytest", "1 failed", exit_code=1)
    shop.write("src/a.py", BLOCK)
    assert shop.authors("src/a.py") == ["s"] * 4


def test_a_file_that_was_renamed_before_git_knew_it(shop):
    shop.write("draft.py", BLOCK, by=shop.session("s", "go"))
    (shop.repo / "draft.py").rename(shop.repo / "limits.py")
    assert (shop.authors("limits.py"), shop.sessions(shop.commit("Add"))) == (["s"] * 4, [("s", 4)])


@pytest.mark.parametrize("copy", ["b.py", "a.py"])
def test_a_file_that_a_person_copied_is_not_the_agents(shop, copy):
    shop.write("src/a.py", BLOCK, by=shop.session("s", "go"))
    shop.write(copy, BLOCK)
    assert shop.authors(copy) == [None] * 4


def test_lines_that_a_formatter_joined(shop):
    shop.write(
        "a.py",
        "total = add_up(\n    first,\n    second,\n)\nratio = (total + 1) * weight\n",
        by=shop.session("s", "go"),
    )
    shop.write("a.py", "total = add_up(first, second)\nratio = total + 1 * weight\n")
    assert shop.authors("a.py") == ["s", None]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_file_as_windows_saves_it(shop, encoding, newline):
    shop.write("a.py", BLOCK, by=shop.session("s", "go", cwd="C:\\Users\\dev\\Tides"))
    (shop.repo / "a.py").write_text(BLOCK, encoding, newline=newline)
    assert shop.authors("a.py") == ["s"] * 4


@pytest.mark.parametrize(("how", "author"), [("clone", "s"), ("init", None)])
def test_another_clone_counts_and_another_repository_does_not(shop, how, author):
    shop.write("README", OWN)
    shop.commit("Start")
    other = shop.folder / "other"
    shop.git(*(("clone", ".") if how == "clone" else ("init",)), other)
    shop.write("a.py", BLOCK, by=shop.session("s", "go", cwd=other))
    assert shop.authors("a.py") == [author] * 4

import random
from functools import cache

from datasette_trace_index.model.edits import compared, edit_of


def longest_common(old, new):
    @cache
    def length(i, j):
        if i == len(old) or j == len(new):
            return 0
        return 1 + length(i + 1, j + 1) if old[i] == new[j] else max(length(i + 1, j), length(i, j + 1))

    return length(0, 0)


def test_a_comparison_changes_as_few_lines_as_can_be():
    chooser = random.Random(3)
    for _ in range(300):
        old, new = (chooser.choices("abcd", k=chooser.randrange(25)) for _ in "12")
        edit = edit_of("f", "edit", compared(*("".join(f"{line}\n" for line in each) for each in (old, new))))
        kept = longest_common(old, new)
        assert (edit.removed, edit.added) == (len(old) - kept, len(new) - kept)


def test_hunks_lead_from_the_old_text_to_the_new():
    chooser = random.Random(4)
    for _ in range(300):
        # Too short for any context to be left out.
        old, new = ([end, *chooser.choices("abc", k=chooser.randrange(7)), end] for end in ("was", "is"))
        lines = edit_of("f", "edit", compared("\n".join(old) + "\n", "\n".join(new) + "\n")).lines()
        assert [line[1:] for line in lines if line[0] != "+"] == old
        assert [line[1:] for line in lines if line[0] != "-"] == new


def test_only_lines_near_a_change_are_kept():
    same = "".join(f"{number}\n" for number in range(9))
    assert compared(f"{same}a\n{same}b\n{same}", f"{same}A\n{same}B\n{same}").split("\n") == [
        *(" 6", " 7", " 8", "-a", "+A", " 0", " 1", " 2", "@@"),
        *(" 6", " 7", " 8", "-b", "+B", " 0", " 1", " 2", ""),
    ]


def test_a_very_long_file_that_changes_at_both_ends():
    same = "".join(f"{number}\n" for number in range(30_000))
    edit = edit_of("f", "edit", compared(f"a\n{same}b\n", "A\n" * 500 + f"{same}B\n"))
    assert (edit.removed, edit.added) == (2, 501)

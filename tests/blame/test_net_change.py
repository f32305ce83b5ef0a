import random

from datasette_trace_index.adapters import apply_patch, new_file, replacements, whole_file
from datasette_trace_index.blame.net_change import net_changes
from datasette_trace_index.index.reading.edits import MadeEdit
from datasette_trace_index.model.edits import compared, edit_of


def net(*edits):
    return [change.edit for change in net_changes(MadeEdit(n, 1, n, edit) for n, (edit,) in enumerate(edits))]


def changed(edit):
    return sorted(line for line in edit.lines() if line[0] in "+-")


def test_the_net_change_is_the_difference_between_the_first_and_last_version():
    chooser = random.Random(18)
    for _ in range(300):
        first = [f"the original line {number}\n" for number in range(40)]
        lines, edits = list(first), []
        for turn in range(chooser.randrange(1, 9)):
            before, at = "".join(lines), chooser.randrange(len(lines))
            lines[at : at + chooser.randrange(4)] = [
                f"a new line {turn}.{n}\n" for n in range(chooser.randrange(4))
            ]
            edits.append([edit_of("f", "edit", compared(before, "".join(lines)))])
        (summed,) = net(*edits)
        assert changed(summed) == changed(edit_of("f", "edit", compared("".join(first), "".join(lines))))


def test_a_new_file_is_followed_through_part_of_a_line_and_a_move():
    move = apply_patch("*** Update File: a\n*** Move to: b\n@@\n-two\n")
    (summed,) = net(whole_file("a", "limit = 1\ntwo\n"), replacements("a", [("= 1", "= 2")]), move)
    assert (summed.path, summed.hunks) == ("b", "+limit = 2\n")


def test_a_file_is_new_only_if_its_first_write_says_so():
    (known,), (blind,) = (
        net(first("a", "one\n"), whole_file("a", "two\n")) for first in (new_file, whole_file)
    )
    assert (known.is_new_file, known.hunks) == (True, "@@ -0,0 +1,1 @@\n+two\n")
    assert (blind.is_blind, blind.hunks) == (True, "+two\n")


def test_a_file_that_came_and_went_has_no_changed_line():
    (summed,) = net(whole_file("a", "one\n"), whole_file("a", "one\n", "delete"))
    assert (summed.action, summed.added, summed.removed) == ("delete", 0, 0)

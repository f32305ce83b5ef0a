import json
import random

from datasette_trace_index.index.storage.stored_edits import pack_edits, unpack_edits
from datasette_trace_index.model.edits import compared, edit_of
from tests.support import jsonl
from tests.traces import Trace

ADDRESS = "https://forge.example/o/r/pull/7"
EDITS = "SELECT resolved_path, added, removed, failed FROM edits ORDER BY item_id, resolved_path"
COMMITS = "SELECT hash, subject, pull_request FROM commits ORDER BY item_id"


def rows(index, sql):
    return [tuple(row.values()) for row in index.rows(sql)]


def worked():
    trace = Trace().ask("go").write_file("/w/map.xml", "a\nb\nc\n", overwritten="a\nx\ny\nz\n")
    trace.edit("src/a.py", "one", "one\ntwo", failed=True)
    trace.shell("cat > n <<E\n1\nE\ncat >> n <<E\n2\nE\ngit commit -am x", "[main 1a2b3c4] Add n")
    trace.shell("gh pr create -t Notes", ADDRESS)
    for address in (ADDRESS, ADDRESS + "1", ADDRESS + "1"):
        trace.lines.append({"type": "pr-link", "sessionId": "s1", "prUrl": address})
    return trace


def test_known_answers_however_the_trace_arrives(index, folder):
    trace = worked()
    for count in range(1, len(trace.lines) + 1):
        (folder / "s1.jsonl").write_bytes(jsonl(trace.lines[:count]))
        index.build(folder)
    assert rows(index, EDITS) == [
        ("/w/map.xml", 2, 3, 0),
        ("/home/dev/app/src/a.py", 1, 0, 1),
        ("/home/dev/app/n", 2, 0, 0),
    ]
    assert rows(index, COMMITS) == [
        ("1a2b3c4", "Add n", None),
        (None, "Notes", ADDRESS),
        (None, None, ADDRESS + "1"),
    ]


def test_a_fork_does_not_count_what_it_inherited(index, folder):
    trace = Trace().ask("go").write_file("a", "1\n").shell("git commit", "[main 1a2b3c4] A").answer("ok")
    trace.write(folder)
    trace.fork("s2").ask("more").write(folder)
    index.build(folder)
    assert (len(rows(index, EDITS)), len(rows(index, COMMITS))) == (1, 1)


def test_hunks_come_back_as_they_went_in():
    chooser = random.Random(5)
    lines = ["", "+ plus", "- minus", " é" * 20, "carriage\r", "a line that is long enough to be shared"]
    for _ in range(200):
        old, new = ("\n".join(chooser.choices(lines, k=chooser.randrange(12))) for _ in "12")
        edits = [edit_of("f", "edit", compared(old, new))]
        value = json.dumps({"arguments": chooser.choice([[old, new], new, edits[0].hunks, None])})
        assert unpack_edits(pack_edits(edits, value, 999), value) == edits


def test_text_is_not_stored_twice_and_hunks_are_bounded(index, folder):
    def numbered(count):
        return "".join(f"line {number}\n" for number in range(count))

    Trace().ask("go").write_file("small", numbered(80)).write_file("huge", numbered(9000)).write(folder)
    index.build(folder, max_text_bytes=1024)
    assert max(index.column("SELECT length(edits) FROM _items WHERE edits IS NOT NULL")) < 60
    assert index.column("SELECT added FROM edits ORDER BY 1") == [80, 9000]

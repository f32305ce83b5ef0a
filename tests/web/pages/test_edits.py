from tests.traces import Trace


def test_the_rest_of_a_long_write_is_all_of_it(read):
    trace = Trace().ask("go").write_file("short", "".join(f"{number}\n" for number in range(6000)))
    reader = read(trace.write_file("over the text bound", "a longer line\n" * 6000))
    for item_id in (2, 4):
        page = reader.open(f"/item/{item_id}")
        assert (len(page.select(".diff > *")), page.select(".cut")) == (6000, [])

"""An agent's settings gain one entry, keep every other character, and come back as they were."""

import json
import tomllib

import pytest

from datasette_trace_index.errors import TraceIndexError
from datasette_trace_index.setup.changes import SettingsEntry
from datasette_trace_index.setup.settings_files import format_of

SERVER = {"command": 'C:\\my "tools"\\python', "args": ["-m", "x"]}
SAVED = {
    "json": [
        "",
        "\n",
        "{}",
        "{ }\n",
        '{"a":1}',
        '\ufeff{\r\n\t"a": "//not a comment, }"\r\n}\r\n',
        '{\n  "servers": {}\n}\n',
        '{\n  "servers": {\n  },\n  "é": 1.10\n}\n',
        '{\n  "projects": {"servers": {"ours": 1}},\n  "servers": {\n    "other": {"command": "x"}\n  }\n}',
        '// mine\n{ // first\n  "a": [1, 2,], /* "servers": {} */\n  "servers": {\n    // none yet\n  },\n}\n',
        '{\n  // why\n  "servers": { /* c */ "other": {}, },\n}',
    ],
    "toml": [
        "",
        'model = "x"',
        '# mine\nmodel = "x"  # why\n\n',
        '[servers.other]\ncommand = "x"\n\n[features]\nfast = true\n',
        '[servers]\n[servers.other]\ncommand = "x"\n# the end\n',
        '\ufeffmodel = "x"\r\n\r\n[projects."C:\\\\app"]\r\ntrust = true\r\n',
    ],
}


def entry(path):
    return SettingsEntry(path=str(path), section="servers", name="ours", value=SERVER)


def loaded(path):
    return format_of(path.name).load(path.read_bytes().decode("utf-8-sig"))


@pytest.mark.parametrize(("ending", "text"), [(ending, text) for ending in SAVED for text in SAVED[ending]])
def test_an_entry_is_added_and_taken_out_to_the_byte(tmp_path, ending, text):
    path = tmp_path / f"settings.{ending}"
    path.write_bytes(text.encode())
    before, change = loaded(path), entry(path)
    change.apply()
    assert loaded(path) == before | {"servers": before.get("servers", {}) | {"ours": SERVER}}
    written = iter(path.read_bytes().decode())
    assert not text.strip() or all(character in written for character in text)
    change.undo()
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize("place", range(3))
def test_what_the_agent_has_written_since_stays(tmp_path, place):
    path = tmp_path / "new" / "settings.json"
    change = entry(path)
    change.apply()
    servers = [("a", 1), ("b", 2)]
    servers.insert(place, ("ours", SERVER))
    path.write_text(json.dumps({"theme": "dark", "servers": dict(servers)}, indent=2))
    change.undo()
    assert path.read_text() == json.dumps({"theme": "dark", "servers": {"a": 1, "b": 2}}, indent=2)


def test_tables_that_the_agent_put_under_ours_go_with_it(tmp_path):
    path = tmp_path / "config.toml"
    change = entry(path)
    change.apply()
    path.write_text(path.read_text() + "[servers.ours.tools.search]\nask = false\n\n[notice]\nseen = true\n")
    change.undo()
    assert tomllib.loads(path.read_text()) == {"notice": {"seen": True}}


def test_a_linked_file_stays_linked_and_keeps_its_permissions(tmp_path):
    real, link = tmp_path / "dotfiles.json", tmp_path / "settings.json"
    real.write_text("{}")
    real.chmod(0o640)
    mode = real.stat().st_mode
    link.symlink_to(real)
    entry(link).apply()
    assert (link.is_symlink(), real.stat().st_mode, loaded(real)) == (
        True,
        mode,
        {"servers": {"ours": SERVER}},
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", b'{"a": '),
        ("a.json", b"[]"),
        ("a.json", b'{"servers": []}'),
        ("a.json", b'{"servers": null}'),
        ("a.json", "{}".encode("utf-16")),
        ("a.toml", b"a = "),
        ("a.toml", b"servers = { other = 1 }\n"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_named_and_left_alone(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TraceIndexError, match=name):
        entry(tmp_path / name).apply()
    assert (tmp_path / name).read_bytes() == content

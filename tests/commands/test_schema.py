import json

from tests.support import Index, run


def test_it_describes_the_columns_that_an_index_has(demo_index):
    relations = json.loads(run("schema", "--json").stdout)
    assert len(relations) >= 12
    for relation in relations:
        real = Index(demo_index).column("SELECT name FROM pragma_table_info(?)", relation["name"])
        assert [column["name"] for column in relation["columns"]] == real


def test_some_relations_or_all_with_the_roles():
    assert "agent.tool_call.shell" in run("schema").stdout
    lines = run("schema", "blobs").stdout.splitlines()
    assert [line.split()[0] for line in lines] == [
        "blobs:",
        "blob_id",
        "text",
        "full_bytes",
        "estimated_tokens",
    ]
    assert run("schema", "_items").exit_code == 2

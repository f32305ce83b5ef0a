"""Which Sessions a project's name selects, where traces name several repositories."""

from datasette_trace_index.index.settle import projects
from tests.support import cold_facts
from tests.traces import Trace


def with_pull_request(session, cwd, repository):
    trace = Trace(session, cwd).ask("open a pull request").answer("done")
    address = f"https://git.invalid/{repository}/pull/1"
    trace.lines.append(
        {"type": "pr-link", "uuid": None, "sessionId": session, "prUrl": address, "prNumber": 1}
    )
    return trace


def test_a_pull_request_to_another_repository_does_not_join_two_projects(index, folder):
    with_pull_request("public", "/w/site", "team/site").write(folder)
    with_pull_request("crossing", "/w/site", "team/payroll").write(folder)
    with_pull_request("private", "/work/clones/payroll", "team/payroll").write(folder)
    Trace("plain", "/work/clones/payroll").ask("hello").write(folder)
    index.build(folder)

    def selected(project):
        return sorted(each["native_id"] for each in index.json("sessions", "--project", project))

    assert selected("/w/site") == selected("site") == selected("team/site") == ["crossing", "public"]
    assert selected("/work/clones/payroll") == selected("team/payroll") == ["plain", "private"]
    assert index.sessions()["private"]["project"] == "/work/clones/payroll"


def test_a_folder_that_has_held_two_repositories_does_not_select_their_other_clones(index, folder):
    with_pull_request("site", "/workspace", "team/site").write(folder)
    with_pull_request("payroll", "/workspace", "team/payroll").write(folder)
    for name in "site", "payroll":
        with_pull_request(f"{name}-elsewhere", f"/work/clones/{name}", f"team/{name}").write(folder)
    index.build(folder)
    for project, expected in {
        "/workspace": ["payroll", "site"],
        "team/site": ["site", "site-elsewhere"],
        "/work/clones/payroll": ["payroll", "payroll-elsewhere"],
    }.items():
        assert sorted(each["native_id"] for each in index.json("sessions", "--project", project)) == expected


def test_a_project_goes_by_the_folder_that_is_named_after_its_repository(index, folder):
    with_pull_request("errand", "/w/tasks", "team/site").write(folder)
    with_pull_request("work", "/work/clones/site", "team/site").write(folder)
    assert {each["project"] for each in index.build(folder).sessions().values()} == {"/work/clones/site"}


def test_a_shared_folder_follows_the_repository_that_was_last_used_there(index, folder, tmp_path):
    Trace("plain", "/workspace").ask("hello").write(folder)
    traces = {name: with_pull_request(name, "/workspace", f"team/{name}") for name in ("site", "payroll")}
    for trace in traces.values():
        trace.write(folder)
    index.build(folder)
    for name in ("site", "payroll", "site"):
        traces[name].time = max(trace.time for trace in traces.values())
        traces[name].ask("more").answer("done").write(folder)
        assert index.build(folder).facts() == cold_facts(tmp_path, folder)
        assert index.value("SELECT project_key FROM _sessions WHERE native_id = 'plain'").endswith(name)


def test_a_new_message_does_not_look_at_the_other_sessions(index, folder, monkeypatch):
    trace = with_pull_request("work", "/w/site", "team/site")
    trace.write(folder)
    index.build(folder)
    monkeypatch.delattr(projects, "assign_projects")
    trace.ask("more").write(folder)
    assert index.build(folder).sessions()["work"]["project"] == "/w/site"

"""A Session's project: its main folder, its key, and every name that selects it.

Only stored rows are used. The folders may be long gone, or on another machine.
"""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import msgspec
from blake3 import blake3

from ...model.paths import path_key
from ...model.repositories import repository_key
from ..storage.origins import IS_OURS
from ..storage.sql import IDS, get_meta, scalar, set_meta

# Worktrees kept inside their repository, in `.worktrees` or in a tool's `.TOOL/worktrees`.
_INNER_WORKTREE = re.compile(r"[/\\]\.(?:claude[/\\])?worktrees[/\\].*", re.DOTALL)
# Worktrees that a tool keeps in a folder of its own; never the main folder if there is another.
_OUTER_WORKTREE = re.compile(r"/\.?worktrees/")
_ROOT = "coalesce(checkout_root, project_root, working_directory)"
_PLACE = f"working_directory, {_ROOT}, repository, checkout_remote"
_MAX_DEPTH = 32
_MOST_PARTS_IN_A_NAME = 4


class Workplace(NamedTuple):
    """Where a Session ran."""

    directory: str | None
    root: str | None  # the top of its checkout, or else the directory
    address: str | None  # of the repository that its trace names
    remote: str | None  # of the checkout that was found there


class _Project(NamedTuple):
    folder: str | None
    key: str | None
    repository: str | None  # the key, unless that is a folder
    clone: str  # the top of the clone that this place is in
    # That folder has held other repositories too, as /workspace does, so it names none.
    is_shared: bool = False

    @property
    def columns(self) -> tuple[str | None, ...]:
        return self.folder, self.key, self.repository


class _Session(NamedTuple):
    id: int
    is_ours: bool
    stored: tuple[str | None, ...]  # as `_Project.columns`
    place: Workplace


def last_used(db: sqlite3.Connection) -> list[tuple[Workplace, int]]:
    rows = db.execute(f"SELECT {_PLACE}, ifnull(max(last_active_at), 0) FROM _sessions GROUP BY 1, 2, 3, 4")
    return [(Workplace(*place), used_at) for *place, used_at in rows]


@contextmanager
def keeping_projects(db: sqlite3.Connection, ids: str) -> Iterator[None]:
    """Around a change to these Sessions. Most only add messages, which spares a pass over all the others."""
    sql = f"""SELECT session_id, {_PLACE}, iif({_ROOT} IN (SELECT value FROM json_each(?)), last_active_at, NULL)
              FROM _sessions WHERE session_id IN {IDS}"""
    parameters = get_meta(db, "contested_roots"), ids
    before = set(db.execute(sql, parameters))
    yield
    # Whether such a Session is ours may have changed with its Sources.
    received = f"SELECT max(standing) FROM _parts JOIN _sources USING (source_id) WHERE session_id IN {IDS}"
    if before != set(db.execute(sql, parameters)) or scalar(db, received, ids):
        assign_projects(db)


def assign_projects(db: sqlite3.Connection, known: Sequence[Workplace] = ()) -> None:
    """Where the index is one of several, `known` has the places of them all, the latest first."""
    rows = db.execute(
        f"""SELECT session_id, {IS_OURS}, project, project_key, repository_key, {_PLACE}
            FROM _sessions s ORDER BY last_active_at DESC, native_id"""
    )
    sessions = [
        _Session(session_id, is_ours, (folder, key, repository), Workplace(*place))
        for session_id, is_ours, folder, key, repository, *place in rows
    ]
    projects = _projects([*known, *(each.place for each in sessions)])
    if not all(each.is_ours for each in sessions):
        # What was received joins our projects, and renames none.
        projects |= _projects([each.place for each in sessions if each.is_ours])
    db.executemany(
        "UPDATE _sessions SET (project, project_key, repository_key) = (?, ?, ?) WHERE session_id = ?",
        [
            (*columns, each.id)
            for each in sessions
            if (columns := projects[each.place].columns) != each.stored
        ],
    )
    # Most new Sessions are in a place that is known.
    stamp = blake3("".join(sorted(map(ascii, projects.items()))).encode()).hexdigest(16)
    if get_meta(db, "projects") != stamp:
        _store_names(db, _names(projects))
        set_meta(db, "projects", stamp)
        set_meta(db, "contested_roots", msgspec.json.encode(_contested_roots(list(projects))).decode())


def _store_names(db: sqlite3.Connection, names: set[tuple[str | None, str, str]]) -> None:
    stored = set(db.execute("SELECT * FROM _project_names"))
    db.executemany(
        "DELETE FROM _project_names WHERE working_directory IS ? AND project_key = ? AND names = ?",
        stored - names,
    )
    db.executemany("INSERT INTO _project_names VALUES (?, ?, ?)", names - stored)


def _roots(places: list[Workplace]) -> dict[Workplace, str]:
    return {place: _INNER_WORKTREE.sub("", place.root) for place in places if place.root}


def _clones(roots: dict[Workplace, str]) -> list[tuple[str, str]]:
    """Each folder, with each repository that was seen there."""
    return [
        (path_key(root), repository)
        for place, root in roots.items()
        for address in (place.address, place.remote)
        if (repository := repository_key(address or ""))
    ]


def _contested_roots(places: list[Workplace]) -> list[str]:
    """Those with several repositories. Only there does it matter which Session is the latest."""
    roots = _roots(places)
    repositories = Counter(folder for folder, _ in set(_clones(roots)))
    return sorted({place.root or "" for place, root in roots.items() if repositories[path_key(root)] > 1})


def _projects(places: list[Workplace]) -> dict[Workplace, _Project]:
    """`places` has the latest first. Folders are compared by their `path_key`."""
    places = list(dict.fromkeys(places))
    roots = _roots(places)
    spelling = {path_key(root): root.rstrip("/\\") or root for root in sorted(roots.values(), reverse=True)}
    stated = {place: repository_key(place.address or place.remote or "") for place in places}
    clones = _clones(roots)
    # A folder holds the repository that it is named after, or else the one that was last used there.
    repository_in: dict[str, str] = {}
    for folder, repository in sorted(clones, key=lambda clone: _name(clone[0]) != _name(clone[1])):
        repository_in.setdefault(folder, repository)
    shared = {
        folder
        for folder, repository in clones
        if _name(repository_in[folder]) not in (_name(folder), _name(repository))
    }
    # Folders that share a repository share a main folder.
    main_of_repository: dict[str, str] = {}
    main_of: dict[str, str] = {}

    def unfitness(clone: tuple[str, str]) -> tuple[object, ...]:
        folder, repository = clone
        is_named_otherwise = _name(folder) != _name(repository)
        return folder in shared, bool(_OUTER_WORKTREE.search(folder)), is_named_otherwise, len(folder), clone

    for folder, repository in sorted(repository_in.items(), key=unfitness):
        main_of[folder] = main_of_repository.setdefault(repository, folder)

    def project(place: Workplace) -> _Project:
        if place not in roots:
            return _Project(None, stated[place], stated[place], "")
        folder = path_key(roots[place])
        clone = next((above for above in _upwards(folder) if above in main_of), None)
        if clone is None:
            return _Project(spelling[folder], folder, None, folder)
        held = repository_in[clone]
        repository = stated[place] or held
        # In a folder that is named after its repository, another address is only where a pull request went.
        # One of the same name is a fork, or the repository under an earlier owner.
        if _name(held) in (_name(clone), _name(repository)):
            repository = held
        if clone in shared:
            return _Project(spelling[clone], repository, repository, clone, is_shared=True)
        return _Project(spelling[main_of[clone]], repository, repository, clone)

    return {place: project(place) for place in places}


def _names(projects: dict[Workplace, _Project]) -> set[tuple[str | None, str, str]]:
    """The rows of `_project_names`. A path is a `path_key`; any other name is in lower case."""
    of_project: dict[str | None, set[str]] = {}
    for place, project in projects.items():
        names = of_project.setdefault(project.key, set())
        names.update(_endings(project.repository))
        for address in place.address, place.remote:
            former = repository_key(address or "")
            if former and _name(former) == _name(project.repository or ""):
                names.update(_endings(former))
        if project.folder and not project.is_shared:
            main, directory = path_key(project.folder), path_key(place.directory or project.folder)
            names.update(_upwards(main), _endings(main))
            # The top of any clone or worktree stands for the whole project.
            names.add(project.clone)
            if project.clone not in _upwards(directory) or _is_inner_worktree(directory):
                names.add(directory)
    taken = set().union(*of_project.values())
    directories = {path_key(place.directory) for place in projects if place.directory}
    of_place: dict[tuple[str | None, str], set[str]] = {}
    for place, project in projects.items():
        if project.key:
            names = of_place.setdefault((place.directory, project.key), set(of_project[project.key]))
            above = list(_upwards(path_key(place.directory))) if place.directory else []
            names.update(*(of_project.get(each, ()) for each in above))
            # A folder inside a project goes by its name only if no project does.
            names.update(above, *(_endings(each) - taken for each in above if each in directories))
    return {(*place, msgspec.json.encode(sorted(names)).decode()) for place, names in of_place.items()}


def _is_inner_worktree(directory: str) -> bool:
    inside = _INNER_WORKTREE.search(directory)
    return inside is not None and "/" not in inside[0].partition("worktrees/")[2]


def _upwards(folder: str) -> Iterator[str]:
    """The folder and each above it. The root of the file system is ''."""
    yield folder.rstrip("/")
    parts = folder.split("/", _MAX_DEPTH)
    for depth in range(len(parts) - 1, 0, -1):
        yield "/".join(parts[:depth])


def _endings(path: str | None) -> set[str]:
    """`c`, `b/c` and `a/b/c`."""
    parts = (path or "").lower().lstrip("/").rsplit("/", _MOST_PARTS_IN_A_NAME)
    return {"/".join(parts[start:]) for start in range(len(parts))} - {""}


def _name(path: str) -> str:
    return path.rpartition("/")[2].lower()

"""The results of the editor's searches, which it stores as nested JSON."""

from collections.abc import Iterator

from datasette_trace_index.adapters import Json, mapping, mappings, string


def found_lines(result: Json) -> str:
    """As a terminal would print them. Empty for a result of any other shape."""
    return "\n".join([*_matches(result), *_code_blocks(result), *_files(result)])


def searched_folder(result: Json) -> str | None:
    """Earlier versions name the workspace nowhere else in a Session."""
    return next(iter(_by_workspace(result)), None)


def _by_workspace(result: Json) -> Json:
    return mapping(mapping(result.get("success")).get("workspaceResults"))


def _matches(result: Json) -> Iterator[str]:
    for found in _by_workspace(result).values():
        for file in mappings(mapping(mapping(found).get("content")).get("matches")):
            for line in mappings(file.get("matches")):
                mark = "-" if line.get("isContextLine") else ":"
                yield f"{file.get('file')}{mark}{line.get('lineNumber')}{mark}{line.get('content', '')}"


def _code_blocks(result: Json) -> Iterator[str]:
    for found in mappings(result.get("codeResults")):
        block = mapping(found.get("codeBlock"))
        yield f"{block.get('relativeWorkspacePath')}\n{string(block.get('contents')) or ''}\n"


def _files(result: Json) -> Iterator[str]:
    for folder in mappings(result.get("directories")):
        yield from filter(None, (string(file.get("relPath")) for file in mappings(folder.get("files"))))

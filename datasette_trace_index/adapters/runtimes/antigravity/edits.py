"""What Antigravity's file tools changed."""

from datasette_trace_index.adapters import (
    Edit,
    embedded,
    local_path,
    mapping,
    mappings,
    replacements,
    whole_file,
)


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    given = mapping(arguments)
    path = local_path(given.get("TargetFile"))
    if name == "write_to_file":
        return whole_file(path, given.get("CodeContent"))
    if name in ("replace_file_content", "multi_replace_file_content"):
        chunks = mappings(embedded(given.get("ReplacementChunks"))) or [given]
        return replacements(
            path, [(each.get("TargetContent"), each.get("ReplacementContent")) for each in chunks]
        )
    return []

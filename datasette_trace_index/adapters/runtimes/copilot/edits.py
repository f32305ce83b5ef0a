"""What Copilot CLI's file tools changed."""

from datasette_trace_index.adapters import Edit, apply_patch, mapping, new_file, replacements


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    given = mapping(arguments)
    match given.get("command") if name == "str_replace_editor" else name:
        case "apply_patch":
            return apply_patch(arguments)
        case "create":  # which refuses a file that exists
            return new_file(given.get("path"), given.get("file_text"))
        case "edit" | "str_replace" | "insert":
            return replacements(given.get("path"), [(given.get("old_str"), given.get("new_str", ""))])
    return []

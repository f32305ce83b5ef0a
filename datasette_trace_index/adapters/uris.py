"""Files and folders as VS Code and the editors made from it name them."""

import re
from urllib.parse import unquote, urlsplit

from .values import mapping, string

_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")


def uri_path(uri: object) -> str | None:
    """The path in a URI, which is text or an object with its parts. A remote one is the path on its own machine."""
    path = string(mapping(uri).get("fsPath")) or string(mapping(uri).get("path"))
    if type(uri) is str and uri.startswith(("file://", "vscode-remote://")):
        parts = urlsplit(uri)
        share = f"//{parts.netloc}" if parts.scheme == "file" and parts.netloc else ""
        path = unquote(share + parts.path)
    return _SLASH_BEFORE_DRIVE.sub("", path) if path else None

"""Files and folders as traces name them. They may be another machine's, so the disk is never asked."""

import re
from urllib.parse import unquote, urlsplit

from ..model.paths import is_windows
from .facts import Script
from .projection import Projection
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


def local_path(location: object) -> str | None:
    """From a path or a URI."""
    return uri_path(location) or string(location)


def runs_on_windows(out: Projection, folder: str | None = None) -> bool:
    """By a command's own folder, or else its Session's."""
    return is_windows(folder or out.session.description.working_directory or "")


def usual_script(command: str, out: Projection, folder: str | None = None) -> list[Script]:
    """The `scripts` of a tool that runs PowerShell on Windows, and bash elsewhere."""
    return [("powershell" if runs_on_windows(out, folder) else "bash", command)]

"""Where Runtimes keep their files."""

import os
import sys
from pathlib import Path

_EDITOR_SERVERS = {
    "Code": ".vscode-server",
    "Code - Insiders": ".vscode-server-insiders",
    "VSCodium": ".vscodium-server",
    "Cursor": ".cursor-server",
    "Windsurf": ".windsurf-server",
}


def home_folder(variable: str, *default_parts: str) -> Path:
    """The folder that an environment variable names, or else the default one under the home folder."""
    named = os.environ.get(variable)
    return Path(os.path.expanduser(named)) if named else Path.home().joinpath(*default_parts)


def editor_user_folders(*names: str) -> list[Path]:
    """The `User` folders of these editors of VS Code's family, by default of all, and of their remote servers."""
    if sys.platform == "win32":
        settings = home_folder("APPDATA", "AppData", "Roaming")
    elif sys.platform == "darwin":
        settings = Path.home() / "Library" / "Application Support"
    else:
        settings = home_folder("XDG_CONFIG_HOME", ".config")
    return [
        folder / "User"
        for name in names or _EDITOR_SERVERS
        for folder in (settings / name, Path.home() / _EDITOR_SERVERS[name] / "data")
    ]

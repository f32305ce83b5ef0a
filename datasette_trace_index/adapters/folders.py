"""Where Runtimes keep their files."""

import os
from pathlib import Path


def home_folder(variable: str, *default_parts: str) -> Path:
    """The folder that an environment variable names, or else the default one under the home folder."""
    named = os.environ.get(variable)
    return Path(os.path.expanduser(named)) if named else Path.home().joinpath(*default_parts)

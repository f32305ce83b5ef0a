"""Parameters that several tools take, as a model is told of them."""

from typing import Annotated, NamedTuple

from pydantic import Field

Offset = Annotated[int, Field(ge=0, le=1 << 40, description="As the last answer gave it, for more.")]
_Day = Annotated[str, Field(description="2026-03-02, yesterday or 7d.")]


class FilterParameters(NamedTuple):
    """What a tool's `**filters` stands for."""

    project: Annotated[
        str, Field(description="A repository's path or name; `.` is the current one. Default: all.")
    ] = ""
    since: _Day = ""
    until: _Day = ""
    runtime: Annotated[str, Field(description="An agent program, such as claude or codex.")] = ""
    origin: Annotated[str, Field(description="The machine or person that it came from.")] = ""
    tag: str = ""
    starred: bool = False

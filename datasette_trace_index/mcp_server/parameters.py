"""Parameters that several tools take, as a model is told of them."""

from typing import Annotated

from pydantic import Field

Project = Annotated[
    str, Field(description="A repository's path or name; `.` is the current one. Default: all.")
]
Day = Annotated[str, Field(description="2026-03-02, yesterday or 7d.")]
Runtime = Annotated[str, Field(description="An agent program, such as claude or codex.")]
Origin = Annotated[str, Field(description="The machine or person that it came from.")]
Offset = Annotated[int, Field(ge=0, le=1 << 40, description="As the last answer gave it, for more.")]

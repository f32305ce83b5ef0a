"""The skill file that teaches an agent to search its own past."""

from pathlib import Path

from ..adapters.registry import runtime_titles


def skill_text() -> str:
    text = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    return text.replace("{runtimes}", ", ".join(runtime_titles()))

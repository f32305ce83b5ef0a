"""Made-up traces of one week's work on a made-up project, in all six Runtimes."""

from pathlib import Path

DEMO_TRACES: Path = Path(__file__).parent / "traces"

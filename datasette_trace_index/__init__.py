"""One verifiable SQLite index of the traces that coding agents leave."""

__version__ = "0.1.0"

"""Finding and reading what an index holds, for commands and pages alike."""

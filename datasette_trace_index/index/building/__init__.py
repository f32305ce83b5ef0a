"""Everything that writes: from a changed file to a commit."""

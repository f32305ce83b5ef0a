"""The SQLite index and its archive: writing them, and proving what they say."""

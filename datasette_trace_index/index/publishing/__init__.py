"""A selection of the index as a new database, into which only redacted text is put."""

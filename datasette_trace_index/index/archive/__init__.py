"""The archive: a second SQLite file that holds, compressed, the very bytes that were indexed."""

"""Cursor's editor and its command line."""

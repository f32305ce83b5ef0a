"""Snapshots: a selection of Sessions, redacted and written afresh, with what it takes to publish it."""

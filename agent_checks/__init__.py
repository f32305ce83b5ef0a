"""Runs real coding agents against a scripted model, and compares their index with what was served."""

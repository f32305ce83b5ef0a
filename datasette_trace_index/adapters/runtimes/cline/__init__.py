"""Cline, and Roo Code, which descends from its extension."""

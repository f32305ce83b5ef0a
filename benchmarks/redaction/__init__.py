"""Fitting the weights by which redaction judges a value."""

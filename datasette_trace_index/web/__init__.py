"""The product inside Datasette."""

"""The two SQLite files: their tables and views, and opening them."""

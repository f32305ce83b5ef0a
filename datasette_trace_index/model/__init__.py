"""The five domain objects and their typed values. Knows nothing of storage, pages or any Runtime."""

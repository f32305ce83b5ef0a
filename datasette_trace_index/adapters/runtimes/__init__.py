"""The built-in Runtimes, each registered through the same hook as a third party's."""

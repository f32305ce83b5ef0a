"""One module for each subcommand. It parses arguments, calls the library and prints."""

"""Shell scripts: their structure, and what that says of the programs that they run."""

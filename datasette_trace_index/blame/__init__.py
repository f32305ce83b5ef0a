"""From lines of code to the edits that wrote them, by content. docs/blame.md gives the method."""

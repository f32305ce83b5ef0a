"""GitHub Copilot CLI event logs."""

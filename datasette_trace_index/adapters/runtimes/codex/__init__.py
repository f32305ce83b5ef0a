"""Codex rollouts: enveloped, paginated and bare."""

"""Stored ratings: working them out from the match log, and reading them as tables."""

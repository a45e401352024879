"""Importing results into the match log, and exporting it."""

"""The match log, and the ratings that are rebuilt from it."""

"""The match log: matches, their pools and their tournaments."""

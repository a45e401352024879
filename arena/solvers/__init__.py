"""Exact methods for small games: the whole tree, best responses and tabular policies."""

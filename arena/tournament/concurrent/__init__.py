"""Many matches that wait on servers at once, in a few workers."""

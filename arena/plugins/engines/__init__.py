"""Engines: programs in any language that play through a line protocol."""

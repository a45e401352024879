"""The conformance check that every game should pass: call `check_game` from a test."""

from arena.testing.check import Report, check_game
from arena.testing.walk import BrokenRule

__all__ = ["BrokenRule", "Report", "check_game"]

"""Gomoku and Renju."""

"""MuZero's search in a learned model."""

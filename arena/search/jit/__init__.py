"""Compiling with Numba, and calling a game's kernels from compiled code."""

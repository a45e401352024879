"""Keras networks, with their losses, optimisers and export to LiteRT."""

"""`arena tune`: finding an agent's best options by playing it against itself."""

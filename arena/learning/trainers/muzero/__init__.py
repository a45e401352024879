"""The parts of the `muzero` trainer: its support, networks, self-play and replay."""

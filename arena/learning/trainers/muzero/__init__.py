"""MuZero: its trainer, networks, self-play, replay buffer and value support."""

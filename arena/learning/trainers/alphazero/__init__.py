"""AlphaZero: its trainer and its self-play."""

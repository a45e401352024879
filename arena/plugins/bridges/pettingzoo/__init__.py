"""PettingZoo's environments, as Arena games."""

"""DQN: its trainer and its replay buffer."""

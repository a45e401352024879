"""Training data: trajectories, targets, replay buffers and stored matches."""

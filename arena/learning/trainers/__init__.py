"""One file or folder for each algorithm. Each trainer is an `arena.core.training.Trainer`."""

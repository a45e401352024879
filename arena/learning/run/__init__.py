"""One training run: its budget, options, checkpoints, versions and evaluation."""

"""One file an algorithm, with its options, its loss and its loop. See `learning.run.Trainer`."""

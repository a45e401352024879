"""A standing contest: accounts, checked submissions, a ladder that never ends, and a final."""

"""From an agent's spec to a versioned copy of its files, without running it."""

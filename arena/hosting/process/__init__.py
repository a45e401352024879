"""The host's side of agent processes: starting, pooling, limiting and ending them."""

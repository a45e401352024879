"""What games, agents and matches are, and the referee that joins them."""

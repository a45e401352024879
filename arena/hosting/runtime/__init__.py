"""What runs inside an agent's process, on the standard library alone."""

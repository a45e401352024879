"""What games on a grid share."""

"""The seats that a host gives out: in its own process, or in another."""

"""What hosts and model clients both know of a model server: its address and its delays."""

"""A simulated month, and what it costs to learn."""

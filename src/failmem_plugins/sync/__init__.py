"""One memory for a fleet."""

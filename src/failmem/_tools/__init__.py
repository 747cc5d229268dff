"""Knowledge about programs: loading it, asking it, and the last check on any advised command."""

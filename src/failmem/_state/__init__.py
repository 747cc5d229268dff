"""What failmem keeps: its home, settings, projects, logs and index."""

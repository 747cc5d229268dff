"""Putting failmem into a runtime's settings, taking it out again, and trying the result."""

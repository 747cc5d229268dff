"""Gotchas."""

"""Curated rules."""

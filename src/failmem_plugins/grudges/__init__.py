"""Grudges."""

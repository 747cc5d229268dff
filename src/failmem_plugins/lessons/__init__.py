"""Markdown lessons."""

"""Readers of past transcripts. Each has `find`, `wrote` and `history`.

They give the runs and edits that the hooks would have, under the same ids.
"""

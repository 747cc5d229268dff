"""The error that users see."""

from __future__ import annotations


class FailmemError(Exception):
    """A fault that the user can mend. Its message is one line that names the cause."""

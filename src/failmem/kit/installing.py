"""What a runtime's `checks` need. It is too slow to import in a hook."""

from failmem._installing.changes import installed_from, mcp_obstacle, read_settings
from failmem._installing.probe import try_hook

__all__ = ["installed_from", "mcp_obstacle", "read_settings", "try_hook"]

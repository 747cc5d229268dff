"""failmem inside an agent written in Python. A framework is imported when its name is used."""

import logging as _logging
from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from failmem.integrations.functions import ToolCall, watch

if _TYPE_CHECKING:
    from failmem.integrations.claude_agent_sdk import with_memory as with_memory
    from failmem.integrations.langchain import MemoryMiddleware as MemoryMiddleware
    from failmem.integrations.openai_agents import MemoryRunner as MemoryRunner
    from failmem.integrations.pydantic_ai import MemoryCapability as MemoryCapability

__all__ = ["ToolCall", "watch"]

_EXTRAS = {
    "MemoryMiddleware": "langchain",
    "MemoryRunner": "openai-agents",
    "MemoryCapability": "pydantic-ai",
    "with_memory": "claude-agent-sdk",
}

_logging.getLogger("failmem").addHandler(_logging.NullHandler())

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _EXTRAS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(_import_module(f"{__name__}.{_EXTRAS[name].replace('-', '_')}"), name)
        except ImportError as error:
            missing = f"{name} needs failmem's `{_EXTRAS[name]}` extra: {error}"
            raise ModuleNotFoundError(missing, name=error.name) from error

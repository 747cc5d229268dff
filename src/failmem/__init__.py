"""Failure memory for coding agents. These names are the public ones."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from failmem.version import __version__ as __version__

if _TYPE_CHECKING:
    from failmem.classifying import classify as classify
    from failmem.errors import FailmemError as FailmemError
    from failmem.hookspecs import hookimpl as hookimpl
    from failmem.installing import Entry as Entry
    from failmem.installing import Setup as Setup
    from failmem.memory import Memory as Memory
    from failmem.model import Advice as Advice
    from failmem.model import Budget as Budget
    from failmem.model import Diagnosis as Diagnosis
    from failmem.model import Family as Family
    from failmem.model import Hint as Hint
    from failmem.model import Run as Run
    from failmem.model import Situation as Situation
    from failmem.presenting import Check as Check
    from failmem.presenting import Command as Command
    from failmem.presenting import Item as Item
    from failmem.records import Batch as Batch
    from failmem.records import Record as Record
    from failmem.records import Store as Store
    from failmem.records import StoreRequest as StoreRequest
    from failmem.redaction import redact as redact
    from failmem.runtime import Event as Event
    from failmem.runtime import Runtime as Runtime
    from failmem.session import Session as Session
    from failmem.settings import Setting as Setting
    from failmem.workspace import Workspace as Workspace

# A name's module loads on first use, since a hook pays for every import on every event.
_EXPORTS = {
    "classifying": ["classify"],
    "errors": ["FailmemError"],
    "hookspecs": ["hookimpl"],
    "installing": ["Entry", "Setup"],
    "memory": ["Memory"],
    "model": ["Advice", "Budget", "Diagnosis", "Family", "Hint", "Run", "Situation"],
    "presenting": ["Check", "Command", "Item"],
    "records": ["Batch", "Record", "Store", "StoreRequest"],
    "redaction": ["redact"],
    "runtime": ["Event", "Runtime"],
    "session": ["Session"],
    "settings": ["Setting"],
    "workspace": ["Workspace"],
}

if not _TYPE_CHECKING:
    __all__ = sorted(name for names in _EXPORTS.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                globals()[name] = value = getattr(_import_module(f"failmem.{module}"), name)
                return value
        raise AttributeError(f"module 'failmem' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

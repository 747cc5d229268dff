"""Failure memory for coding agents. These names are the public ones."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from failmem._version import __version__ as __version__

if _TYPE_CHECKING:
    from failmem._model.commands import Check as Check
    from failmem._model.commands import Command as Command
    from failmem._model.errors import FailmemError as FailmemError
    from failmem._model.hints import Advice as Advice
    from failmem._model.hints import Budget as Budget
    from failmem._model.hints import Hint as Hint
    from failmem._model.hints import Item as Item
    from failmem._model.hints import Situation as Situation
    from failmem._model.hookspecs import hookimpl as hookimpl
    from failmem._model.records import Batch as Batch
    from failmem._model.records import Record as Record
    from failmem._model.records import Store as Store
    from failmem._model.remedies import Episode as Episode
    from failmem._model.remedies import Remedy as Remedy
    from failmem._model.runs import Diagnosis as Diagnosis
    from failmem._model.runs import Family as Family
    from failmem._model.runs import Run as Run
    from failmem._model.runtime import Entry as Entry
    from failmem._model.runtime import Event as Event
    from failmem._model.runtime import Runtime as Runtime
    from failmem._model.runtime import Setup as Setup
    from failmem._model.summaries import Summary as Summary
    from failmem._model.tools import Tool as Tool
    from failmem._model.tools import Tools as Tools
    from failmem._model.workspace import Setting as Setting
    from failmem._model.workspace import StoreRequest as StoreRequest
    from failmem._model.workspace import Workspace as Workspace
    from failmem._pipeline.memory import Memory as Memory
    from failmem._pipeline.memory import classify as classify
    from failmem._pipeline.session import Session as Session
    from failmem._text.redaction import redact as redact

# A name's module loads on first use, since a hook pays for every import on every event.
_EXPORTS = {
    "_model.commands": ["Check", "Command"],
    "_model.errors": ["FailmemError"],
    "_model.hints": ["Advice", "Budget", "Hint", "Item", "Situation"],
    "_model.hookspecs": ["hookimpl"],
    "_model.records": ["Batch", "Record", "Store"],
    "_model.remedies": ["Episode", "Remedy"],
    "_model.runs": ["Diagnosis", "Family", "Run"],
    "_model.runtime": ["Entry", "Event", "Runtime", "Setup"],
    "_model.summaries": ["Summary"],
    "_model.tools": ["Tool", "Tools"],
    "_model.workspace": ["Setting", "Workspace", "StoreRequest"],
    "_pipeline.memory": ["Memory", "classify"],
    "_pipeline.session": ["Session"],
    "_text.redaction": ["redact"],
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

"""What a plugin needs and should not write again. docs/plugins/kit.md describes each name.

A command also has `failmem.kit.terminal`, which is too slow to import in a hook.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from failmem._model.records import stable_id, tombstone
from failmem._model.runs import run_of
from failmem._model.steps import Step, Word
from failmem._pipeline.runs import failure_data
from failmem._state.files import locked, read_text, stamp, write_file
from failmem._state.git import ask_git, find_checkout
from failmem._text.patterns import PatternError, Searcher
from failmem._text.redaction import clean
from failmem._text.shell import parse_shell
from failmem._text.untrusted import (
    code,
    cut_middle,
    defuse,
    one_line,
    printable,
    quote,
    without_injected,
)

# Most events need none of these, so their modules load on first use.
if _TYPE_CHECKING:
    from failmem._state.folders import Contents, Folder
    from failmem._state.topics import Topics
    from failmem._state.triggers import Triggers
    from failmem._text.toolcalls import call_shape, without_values
    from failmem._text.yamltext import front_matter, parse_yaml, yaml_nodes
else:
    _LATE = {
        **dict.fromkeys(["Contents", "Folder"], "_state.folders"),
        "Topics": "_state.topics",
        "Triggers": "_state.triggers",
        **dict.fromkeys(["call_shape", "without_values"], "_text.toolcalls"),
        **dict.fromkeys(["front_matter", "parse_yaml", "yaml_nodes"], "_text.yamltext"),
    }

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module 'failmem.kit' has no attribute {name!r}")
        globals()[name] = value = getattr(_import_module(f"failmem.{_LATE[name]}"), name)
        return value


__all__ = [
    "Contents",
    "Folder",
    "PatternError",
    "Searcher",
    "Step",
    "Topics",
    "Triggers",
    "Word",
    "ask_git",
    "call_shape",
    "clean",
    "code",
    "cut_middle",
    "defuse",
    "failure_data",
    "find_checkout",
    "front_matter",
    "locked",
    "one_line",
    "parse_shell",
    "parse_yaml",
    "printable",
    "quote",
    "read_text",
    "run_of",
    "stable_id",
    "stamp",
    "tombstone",
    "without_injected",
    "without_values",
    "write_file",
    "yaml_nodes",
]

"""What a plugin needs and should not write again. docs/plugins/kit.md describes each name.

A command also has `failmem.kit.terminal`, which is too slow to import in a hook.
"""

from failmem._model.records import stable_id, tombstone
from failmem._model.runs import run_of
from failmem._model.steps import Step, Word
from failmem._pipeline.runs import failure_data
from failmem._state.files import locked, read_text, stamp, write_file
from failmem._state.folders import Contents, Folder
from failmem._state.git import ask_git, find_checkout
from failmem._state.topics import Topics
from failmem._state.triggers import Triggers
from failmem._text.patterns import PatternError, Searcher
from failmem._text.redaction import clean
from failmem._text.shell import parse_shell
from failmem._text.toolcalls import call_shape, without_values
from failmem._text.untrusted import (
    code,
    cut_middle,
    defuse,
    one_line,
    printable,
    quote,
    without_injected,
)
from failmem._text.yamltext import front_matter, parse_yaml, yaml_nodes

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

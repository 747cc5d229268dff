"""Reading an error that no sign knows, by what it complains of and what it says is wrong.

`Extra 'dev' is not defined` and `context was not found` have the same build: a noun and a
complaint. The noun decides the family, and a word of the command line is a noun too.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from failmem.shell import Command
from failmem_plugins.families.meanings import is_settings
from failmem_plugins.families.phrases import Phrases
from failmem_plugins.families.programs import installs
from failmem_plugins.families.reading import Line
from failmem_plugins.families.signs import HINTS
from failmem_plugins.families.table import entries

COMPLAINTS = {
    "absent": r"""
not found | not be found | not exist | doesn't exist | no such | not find | not locate | missing
unable to (find|locate|open|read|access) | failed to (find|locate|open|read) | not open | not read
not defined | not match any | not contain | has no | ^(\w+\s){0,2}no\s | not available | undefined
can't (find|locate|open|read) | cannot (find|locate|open|read) | couldn't (find|locate|open|read)
""",
    "wrong": r"""
invalid | unknown | unrecognized | unrecognised | illegal | unsupported | not supported | malformed
not a valid | not valid | bad | must | requires | required | cannot use | can't use | expected
unexpected | not allowed | incompatible | cannot be | failed to parse | parse error | syntax error
not recognized | unable to parse | could not parse | can only | wrong | incorrect | ambiguous
""",
}
# The families of a noun: when the thing is absent, and when it is wrong.
_NOUNS = {
    ("usage", "usage"): """flag flags option options argument arguments arg args parameter
        parameters subcommand command target task goal script recipe operand switch
        expression function
        pattern regex selector feature extra group specifier revision ref syntax""",
    ("config", "config"): """config configuration setting settings credential credentials
        password context region identity account environment env repo repository""",
    ("dependency", "dependency"): """package packages module modules dependency dependencies plugin
        crate gem provider toolchain interpreter compiler executable binary sdk runtime
        extension driver version formula image chart""",
    ("state", "state"): """branch workspace table database migration commit stash tag
        lockfile snapshot container volume release index checksum""",
    ("path", "state"): "file files directory folder dir path archive",
}
#: How many words may lie between a complaint and its noun.
_REACH = 3
_VARIABLE = r"\b[A-Z][A-Z\d_]{2,}['\"`]? (?:is required|is missing|must be|is not defined)"


def guess(line: Line, commands: Sequence[Command]) -> str | None:
    """The family of an error line, or None if its words show none, or several."""
    words = [word.strip(".,:;!()[]") for word in line.lower.split()]
    plain = [word for word in words if word.replace("'", "", 1).replace("-", "").isalpha()]
    if hint := _hints().first(" ".join(plain)):
        return hint.label
    if not (complaint := _complaints().first(" ".join(plain))):
        return None
    is_absent = complaint.label == "absent"
    named = {word.strip("\"'`") for word in words} - {""}
    typed = {word.lower().partition("=")[0] for one in commands for word in one.argv[1:]}
    flags = {word for word in named if word[0] == "-" and word.strip("-")[:1].isalpha()}
    if flags & typed or (flags and not is_absent):
        return "usage"
    if not is_absent and any(map(is_settings, named)):
        return "config"
    if re.search(_VARIABLE, line.text):
        return "config"
    near = _words_round(complaint.text, plain)
    families = {_nouns()[word][not is_absent] for word in near if word in _nouns()}
    # The first argument is most often a subcommand, which any message may name.
    values = named & typed - {one.argv[1].lower() for one in commands if one.argv[1:]}
    if is_absent and (families <= {"path"} or "path" in families) and any(map(_is_path, named)):
        return "path"
    if families == {"dependency"} and values and not any(map(installs, commands)):
        return "usage"
    if len(families) == 1:
        return families.pop()
    return "usage" if values and not (families or is_absent) else None


def _words_round(complaint: str, plain: list[str]) -> list[str]:
    before, _, after = f" {' '.join(plain)} ".partition(f" {complaint.strip()} ")
    return before.split()[-_REACH:] + after.split()[:_REACH]


def _is_path(word: str) -> bool:
    return "://" not in word and bool(re.fullmatch(r"[\w.~/-]*(?:/[\w.-]+|\w\.[a-z]{1,6})", word))


@cache
def _nouns() -> dict[str, tuple[str, str]]:
    return {noun: families for families, nouns in _NOUNS.items() for noun in nouns.split()}


@cache
def _complaints() -> Phrases:
    return Phrases((kind, one) for kind, text in COMPLAINTS.items() for one in entries(text))


@cache
def _hints() -> Phrases:
    return Phrases((name, pattern) for name, text in HINTS.items() for pattern in entries(text))

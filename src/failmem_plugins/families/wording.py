"""Reducing an error to plain words, so that many ways to say one thing become one.

`Couldn't find the plugins 'a.b'` and `unable to find a plugin "c"` both become `cannot find plugin
NAME`. Error codes are spelled out, and what a message only quotes is replaced by its kind.
"""

from __future__ import annotations

import re
from collections.abc import Container

from failmem_plugins.families.lines import is_settings
from failmem_plugins.families.table import entries

_FILLERS = entries(
    """
a | an | the | is | are | was | were | be | been | being | has | have | had | do | does | did
any | currently | yet | please | you | your | this | that | it | its | specified | given
provided | requested | seem | seems | appear | appears | properly | correctly | successfully
fully | actually | either | will
"""
)
_CONTRACTIONS = (
    *((" can't ", " cannot "), (" couldn't ", " cannot "), (" won't ", " not "), ("n't ", " not ")),
    *((" could not ", " cannot "), (" can not ", " cannot "), (" not able to ", " cannot ")),
    *((" unable to ", " cannot "), (" failed to ", " cannot "), (" failure to ", " cannot ")),
    *((" to be ", " "), (" not possible to ", " cannot "), (" never ", " not ")),
)
# With one of these, `A_B` is an error code. Without, it is a variable or some other name.
_CODE_WORDS = entries(
    """
err | error | not | no | invalid | bad | missing | failed | denied | exceeded | exhausted
unknown | unsupported | already | expired | required | unavailable | mismatch | conflict
"""
)
_CODE_PARTS = (
    *("Error", "Exception", "No", "Invalid", "Bad", "Missing", "Fail", "Denied", "Exceeded", "Un"),
    *("Already", "Expired", "Required", "Mismatch", "Conflict", "InUse", "Timeout", "Limit"),
)
_QUOTES = "'\"`‘’“”"
_MARKS = ".,:;!?()[]{}<>*"
_ENDINGS = entries(
    """
py | js | jsx | mjs | cjs | ts | tsx | json | jsonl | txt | md | csv | sql | sh | go | rs | rb
php | java | kt | cs | c | cc | cpp | h | swift | html | css | xml | log | lock | tf | gz | tgz
zip | tar | jar | db | sqlite | pem | pdf | png | sln | csproj | gradle | proto | xcodeproj
xcworkspace | ipynb | patch
"""
)
# What tools say before every error.
_PREAMBLES = ("Error response from daemon", "Error from server", "Failed to execute goal")
_CALLING = " when calling the "


def clauses_of(text: str, typed: Container[str] = ()) -> list[list[str]]:
    """The words of each clause. `typed` holds the command's own arguments, in lower case."""
    for preamble in _PREAMBLES:
        text = text.replace(preamble, "")
    if _CALLING in text:
        text = re.sub(rf"{_CALLING}\w+( operation)?", ":", text)
    tokens = text.replace('":"', ": ").replace('","', "; ").replace("’t ", "'t ").split()
    spelled = " ".join(_spelled(token, typed) + " \n" * (token[-1] in ":;.!?") for token in tokens)
    spelled = f" {spelled} "
    for long, short in _CONTRACTIONS:
        spelled = spelled.replace(long, short)
    clauses = (
        [_singular(word) for word in clause.split() if word not in _FILLERS]
        for clause in spelled.split("\n")
    )
    return list(filter(None, clauses))


def _spelled(token: str, typed: Container[str]) -> str:
    bare = token.strip(_MARKS + _QUOTES)
    inner = token.strip(_MARKS)
    lower = bare.lower()
    if not bare:
        return ""
    is_quoted = inner[0] in _QUOTES and inner[-1] in _QUOTES
    if bare[0] == "$" and bare[1:].isupper() and bare != "$PATH":
        return "VARIABLE"
    if "=" in bare and bare.partition("=")[0].isupper():
        return "VARIABLE"
    if lower[0] == "-":
        return "FLAG" if lower.lstrip("-")[:1].isalpha() else ""
    if "_" in bare and bare.replace("_", "").lstrip("$").isalnum():
        parts = lower.split("_")
        if not (is_quoted or lower in typed or set(parts).isdisjoint(_CODE_WORDS)):
            return f"{' '.join(parts)} \n"
        if bare.isupper():
            return "VARIABLE"
    if not is_quoted:
        name = bare.replace("::", ".").rpartition(".")[2]
        if bare.isalpha() or (name.isalpha() and name[0].isupper() and not name[1:].islower()):
            return _unjoined(name)
        if lower.replace("'", "").replace("-", "").isalpha() and lower not in typed:
            return lower.replace("-", " ")
    return _kind(token.strip(_MARKS[1:] + _QUOTES).rstrip("." + _QUOTES).lower(), typed, is_quoted)


def _unjoined(name: str) -> str:
    if name[1:].islower() or name.isupper() or name[0].islower():
        return name.lower()
    # Only a code says what is wrong. Any other such word is a name.
    if not any(word in name for word in _CODE_PARTS):
        return name.lower()
    letters = zip(f" {name}", name, f"{name[1:]} ", strict=False)
    return "".join(
        " " * (letter.isupper() and (before.islower() or after.islower())) + letter.lower()
        for before, letter, after in letters
    ).lstrip()


def _kind(name: str, typed: Container[str], is_quoted: bool) -> str:
    if "://" in name:
        return "URL"
    if name.lstrip("v^~>=")[:1].isdigit() and name.count(".") < 3 and "/" not in name:
        return "VERSION" if "." in name else "NUMBER" if not is_quoted else "NAME"
    if name.endswith((".lock", "-lock.json", "-lock.yaml", "go.sum")):
        return "lockfile"
    if name.endswith((".dll", ".so", ".dylib")) or ".so." in name:
        return "library"
    if is_settings(name):
        return "SETTINGS"
    is_rooted = name.startswith(("/", "./", "../", "~/")) or name[1:3] == ":\\"
    if is_rooted or ("." in name and name.rpartition(".")[2] in _ENDINGS):
        return "FILE"
    if name in typed:
        return "TYPED"
    # The letters of a code such as `NU1301` say which part of a tool is speaking.
    letters = name.rstrip("0123456789")
    return f"{letters} CODE" if letters.isalpha() and len(name) - len(letters) == 4 else "NAME"


def _singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("ches", "sses", "xes")) else word[:-1]

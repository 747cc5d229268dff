"""Parts that are something a step was given: a path, another operand, or the shell's syntax."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from failmem.kit import code
from failmem_plugins.gotchas.parts.base import SHOWN_LIMIT, Error, Part, listed
from failmem_plugins.gotchas.steps import (
    UTILITIES,
    Site,
    flag_name,
    is_assignment,
    is_meant_as_text,
    mentions,
    slashed,
)

_OPERATORS = ("&&", "||")
#: As the word of `Syntax`: any sign that the shell expands.
GLOB = "*"
#: As the word of `Syntax`: any variable before a command, as Windows' shells do not allow.
_ASSIGNING = "="


class Syntax(Part):
    """The shell refuses `word`: an operator, the start of a word, or a sign that it expands."""

    kind, definite = "syntax", True

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        facts = error.facts if error.kind == "shell" else {}
        token, glob = facts.get("token", ""), facts.get("glob", "")
        tokens = [word for word in error.echoed if word in _OPERATORS]
        slip = re.search("parse error|syntax error", error.said) and token not in _OPERATORS
        tokens += ["==" if token.startswith("=") else token] if token and not slip else []
        tokens += [GLOB] * bool(glob) + ["<<"] * ("here doc" in error.said)
        tokens += [f"{facts['variable']}="] if facts.get("variable") else []
        # No machine lacks `head`. In zsh, a line that sets `path` has overwritten its PATH.
        tokens += ["path="] * (error.facts.get("program") in UTILITIES)
        if error.run.shell:
            tokens = [slashed(token) for token in tokens] + ["<<"] * bool(facts)
            tokens += [_ASSIGNING] * is_assignment(error.facts.get("program", ""))
        for token in tokens:
            for site in error.line:
                part = cls((), token, None, cls.place_of(site))
                if any(not glob or word in glob or glob in word for word in part.words_in(site)):
                    yield part, site

    @classmethod
    def place_of(cls, site: Site) -> str:
        return site.place_or_shell

    def words_in(self, site: Site) -> list[str]:
        step = site.step
        signs = (sign for one in step.redirects for sign in (one.operator, one.target.bare))
        if self.word in (step.after, *signs):
            return [self.word]
        if self.word == _ASSIGNING:
            return list(filter(is_assignment, site.argv[:1]))
        if step.program in ("[", "[[") or "noglob" in (word.text for word in step.prefix):
            return []
        if self.word == GLOB:
            return [w.text for w in step.words[1:] if is_meant_as_text(w) and w.text[0] != "="]
        assigned = self.word[0].isalpha()
        words = step.prefix if assigned else step.words
        return [w.text for w in words if (w.text if assigned else w.bare).startswith(self.word)]

    def keys(self) -> dict[str, str]:
        return dict.fromkeys("*?[" if self.word == GLOB else [self.word], "")

    @property
    def about_machine(self) -> bool:
        return self.is_local

    def describe(self, others: Sequence[Part]) -> str:
        return self._subject + (self.where if self.is_local else "")

    @property
    def _subject(self) -> str:
        if self.word == _ASSIGNING:
            return "`NAME=value` before a command"
        if self.word == GLOB:
            return "An unquoted `*`, `?` or `[` in a flag, URL or name"
        if self.word == "==":
            return "An unquoted word that starts with `=`, as in `echo ===`,"
        if self.word.endswith("="):
            return f"Setting the shell variable {code(self.word[:-1], SHOWN_LIMIT)}"
        return "A heredoc" if self.word == "<<" else f"A line with {code(self.word, SHOWN_LIMIT)}"


def _missing_paths(error: Error) -> Iterator[tuple[Site, str]]:
    """The words of the line that the error says are no file, with their steps."""
    if error.kind != "missing-path" and error.diagnosis.family != "path":
        return
    names = [error.facts["path"]] if error.facts.get("path") else error.echoed
    for name in names:
        for site in error.sites:
            for word in site.argv[1:]:
                path = word.partition("::")[0].removeprefix("./")
                if len(path) > 1 and (name in (word, path) or name.endswith(f"/{path}")):
                    yield site, word.partition("::")[0]


class Doubled(Part):
    """A path starts with `word`, though the shell is in that folder already."""

    kind, definite = "doubled", True

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        for site, path in _missing_paths(error):
            names = posixpath.normpath(path).split("/") if path[0] != "/" else []
            for start in ("/".join(names[:size]) for size in range(len(names), 0, -1)):
                if f"/{site.folder}".endswith(f"/{start}") and start != ".":
                    yield cls((), start, site.folder, site.step.place), site

    def words_in(self, site: Site) -> list[str]:
        argv, program = site.argv, site.step.program
        if program == "git" and "--" in argv:  # after it, git passes over a path that is not there
            argv = argv[: argv.index("--")]
        whole = "/" * ("/" in self.word or program in ("cd", "ls"))
        paths = argv[1:] if program not in ("echo", "printf") else []
        return [w for w in paths if f"{w}{whole}".removeprefix("./").startswith(f"{self.word}/")]

    def identity(self, error: str) -> tuple[object, ...]:
        return (self.kind,)

    def describe(self, others: Sequence[Part]) -> str:
        return "The shell stays where a `cd` left it, so a path from the folder above"

    @property
    def about_machine(self) -> bool:
        return False

    def has_arrived(self, root: Path, since: float) -> bool:
        return os.path.exists(root / (self.folder or "") / self.word)


class MissingPath(Part):
    """`word` is not there, as seen from `folder`."""

    kind = "path"

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        for site, path in _missing_paths(error):
            head = tuple(name for name in site.names if name != path)
            folder = None if path.startswith(("/", "~")) else site.folder
            yield cls(head, path, folder, site.step.place), site

    def words_in(self, site: Site) -> list[str]:
        same = site.names[: len(self.head)] == self.head
        return [word for word in site.argv[1:] if same and word.partition("::")[0] == self.word]

    def identity(self, error: str) -> tuple[object, ...]:
        return self.kind, self.word, self.folder, self.place

    @property
    def where(self) -> str:
        return " in the project's root" if self.folder == "." else super().where

    def has_arrived(self, root: Path, since: float) -> bool:
        path = root / (self.folder or "") / os.path.expanduser(self.word)
        return not self.place and os.path.exists(path)


class Operand(Part):
    """`head` refuses `word`. All that it refuses in the same words are one lesson."""

    kind = "argument"

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        if error.diagnosis.family in ("transient", "ratelimit", "lock", "code"):
            return
        names = [error.facts.get("value", ""), *re.findall(r"refs/heads/([\w./-]*\w)", error.said)]
        if error.kind in ("", "bad-value"):
            names += error.echoed
        if error.said.endswith(":"):  # a list follows
            names += error.run.output.partition(error.said)[2].split()[:1]
        for name in names:
            for site in error.sites:
                part = cls(site.names, name.rstrip("/"), None, site.step.place)
                if re.fullmatch(r"[\w./:@+=~^ ,-]{2,}", part.word) and part.words_in(site):
                    yield part, site

    def words_in(self, site: Site) -> list[str]:
        if site.names != self.head:
            return []
        return [w for w in site.operands if w.startswith(f"{self.word}/") or mentions(w, self.word)]

    def identity(self, error: str) -> tuple[object, ...]:
        return self.kind, self.head, error, self.place

    def describe(self, others: Sequence[Part]) -> str:
        words = list(dict.fromkeys(code(part.word, 40) for part in (self, *others)))

        return f"{code(' '.join(self.head), SHOWN_LIMIT)} with {listed(words)}{self.where}"


class Parameter(Part):
    """The tool `head`, which is no shell, refuses `word`: an argument and its shape, or a file."""

    kind = "parameter"

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, None]]:
        call, tool = error.run.command, error.run.tool
        # `<query>` stands for a value that the error quoted, and no shape is at fault for that.
        named = [
            parameter
            for parameter in parameters(call)
            if mentions(error.said.replace(f"<{name_of(parameter)}>", ""), name_of(parameter))
        ]
        if len(named) == 1 and error.diagnosis.nature != "passing":
            yield cls((call.partition("(")[0],), named[0]), None
        elif call.startswith(f"{tool} ") and error.kind in ("too-large", "missing-path", "refusal"):
            yield cls((tool,), call.removeprefix(f"{tool} ")), None

    def is_in(self, call: str) -> bool:
        if ": " not in self.word:
            return call == self.shown
        return call.partition("(")[0] == self.head[0] and self.word in parameters(call)

    def keys(self) -> dict[str, str]:
        return {name_of(self.word): ""}

    @property
    def shown(self) -> str:
        return f"{self.head[0]}({self.word})" if ": " in self.word else super().shown


def parameters(call: str) -> list[str]:
    """The `name: shape` pairs of a call such as `search(limit: int, query: str)`."""
    inside = re.fullmatch(r"[\w.$/-]+\((.+)\)", call)
    return inside[1].split(", ") if inside else []


def name_of(parameter: str) -> str:
    return flag_name(parameter.partition(": ")[0])

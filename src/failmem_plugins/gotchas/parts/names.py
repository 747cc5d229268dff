"""Parts that are a name which does not exist: a program, subcommand, flag or module."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from failmem.kit import code, read_text
from failmem_plugins.gotchas.parts.base import SHOWN_LIMIT, Error, Part
from failmem_plugins.gotchas.steps import (
    UTILITIES,
    Site,
    flag_name,
    is_flag,
    is_interpreter,
    is_name,
    is_same_program,
    leaf,
    letters,
    mentions,
    names_of,
    slashed,
)

#: Programs whose subcommands a file in the folder defines, if failmem can read that file.
_SCRIPT_FILES = {"make": "Makefile", "just": "justfile", "task": "", "mise": "", "uv": ""}
_SCRIPT_FILES |= dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json")
_CANNOT_START = ("denied", "missing-path", "sandbox")
_PASSED_ON = "-- "
#: The flag is known, and only wrong in this company.
_MISUSED = r"\b(without|requires|together|unless|must come)\b"
_READ_LIMIT = 500_000


class Program(Part):
    """`word` cannot be run."""

    kind, definite = "program", True

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        cannot_start = error.run.exit_code in (126, 127) or error.kind in _CANNOT_START
        echoed = [error.facts["path"]] if "path" in error.facts else error.echoed
        echoed = echoed if cannot_start and "speaker" not in error.facts else []
        names = error.named("program", "missing-program") or echoed
        if error.kind == "missing-program" and not names:  # a stub, as Windows has for Python
            typed = (site.argv[0] for site in error.sites[:1])
            names = [name for name in typed if is_same_program(name, error.facts.get("tool", ""))]
        for name in names:
            for site in error.sites:
                if name not in site.argv[1:] and cls((), name).words_in(site):
                    relative = "/" in slashed(name) and not re.match(r"[/~]|\w:", name)
                    yield cls((), name, site.folder if relative else None, cls.place_of(site)), site

    @classmethod
    def place_of(cls, site: Site) -> str:
        return site.place_or_shell

    def words_in(self, site: Site) -> list[str]:
        words = (*site.step.prefix, *site.step.words[:1])
        return [word.text for word in words if word.text == self.word and not word.dynamic]

    @property
    def is_proof(self) -> bool:
        return "/" not in slashed(self.word) or slashed(self.word).startswith("./")

    def has_arrived(self, root: Path, since: float) -> bool:
        file = root / (self.folder or "") / (path := slashed(self.word))
        return "/" in path and self.is_local and file.is_file() and _can_run(file)


def _can_run(file: Path) -> bool:
    return os.access(file, os.X_OK)


class Subcommand(Part):
    """`head` has no subcommand, script or target `word`, or cannot launch it."""

    kind, definite = "subcommand", True

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        launched = error.named("program", "missing-program")
        for name in error.named("subcommand", "bad-subcommand") or launched:
            for site in error.sites:
                head = _names_before(site, name)
                if head and not any(map(is_flag, (name, *head[2:]))):
                    local = bool(launched) or head[0] in _SCRIPT_FILES
                    yield cls(head, name, site.folder if local else None, site.step.place), site

    def words_in(self, site: Site) -> list[str]:
        return [self.word] if _names_before(site, self.word) == self.head else []

    @property
    def where(self) -> str:
        # Outside the project, a folder's name would not tell which script is meant.
        return "" if (self.folder or "").startswith("/") else super().where

    def has_arrived(self, root: Path, since: float) -> bool:
        name = _SCRIPT_FILES.get(self.head[0])
        if not name or not (file := root / (self.folder or "") / name).is_file():
            return False
        try:
            with file.open(encoding="utf-8-sig", errors="replace") as opened:
                text = opened.read(_READ_LIMIT)
            if name.endswith(".json"):
                return self.word in json.loads(text)["scripts"]
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return False
        return re.search(rf"(?m)^{re.escape(self.word)} *:(?!=)", text) is not None


def _names_before(site: Site, word: str) -> tuple[str, ...]:
    """The program and the names between it and `word`, if `word` follows closely."""
    argv = site.argv
    if word not in argv[1:]:
        return ()
    between = pairwise(argv[: argv.index(word, 1)])
    own = site.tools.folder(site.step)
    names = [w for before, w in between if w in site.names or (is_name(w) and not is_flag(before))]
    names = [name for name in names if name != own]
    program = leaf(argv[0]) if is_interpreter(argv[0]) else argv[0]
    return (program, *names) if len(names) <= 2 else ()


class Flag(Part):
    """`head` does not take `word`: a flag, or `flag=value` if only that value is refused."""

    kind, definite = "flag", True

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        value = error.facts.get("value") if error.kind == "bad-value" else None
        name = error.facts.get("flag", "") if value or error.kind == "bad-flag" else ""
        if error.diagnosis.family == "path":  # a flag that was taken for a file
            name = "".join(filter(is_flag, error.said.split()[-1:]))
        if not name or re.search(_MISUSED, error.said):
            return
        speaking = [site for site in error.sites if site.core.program == error.facts.get("speaker")]
        # With `rg ... | grep`, it may be `rg` that answers in grep's name.
        alike = (s for s in error.sites for one in speaking if s.tools.equivalent(s.step, one.step))
        for site in [*speaking, *alike] or error.sites:
            for argv, names, place in _takers(site):
                if (speaker := error.facts.get("speaker")) in UTILITIES.intersection(argv):
                    names = (speaker,)  # it was started by a wrapper that no tool file knows
                for at, word in enumerate(argv[1:], 1):
                    spellings = [flag_name(word), *letters(word)] if is_flag(word) else []
                    for flag in (one for one in spellings if one.lstrip("-") == name.lstrip("-")):
                        # An empty value is given on purpose, as in `sed -i ''`.
                        given = value or argv[at + 1 : at + 2] == [""]
                        blamed = _PASSED_ON * ("--" in argv[:at]) + flag
                        blamed += f"={value or ''}" if given else ""
                        yield (
                            cls(tuple(n for n in names if n in argv[:at]), blamed, None, place),
                            site,
                        )

    def words_in(self, site: Site) -> list[str]:
        flag = self.word.removeprefix(_PASSED_ON)
        for argv, names, place in _takers(site):
            if (names[: len(self.head)], place) == (self.head, self.place):
                # What follows a further subcommand is its own.
                end = argv.index(names[len(self.head)], 1) if names != self.head else None
                return [
                    word
                    for at, (word, following) in enumerate(pairwise([*argv[:end], "-"]))
                    if flag in (word, flag_name(word), f"{word}={following}", *letters(word))
                    if following or flag.endswith("=")
                    if ("--" in argv[:at]) == (flag != self.word)
                ]
        return []

    def matches(self, site: Site) -> bool:
        return bool(self.words_in(site))

    def keys(self) -> dict[str, str]:
        name = flag_name(self.word.removeprefix(_PASSED_ON))
        return {name: name} if name.startswith("--") else {self.head[-1]: name[1:]}

    @property
    def shown(self) -> str:
        return re.sub("=$", " ''", super().shown)

    @property
    def about_machine(self) -> bool:
        return super().about_machine and self.head[0] not in _SCRIPT_FILES and not self.script

    def has_arrived(self, root: Path, since: float) -> bool:
        """As when a pull brings a script that names the flag."""
        with suppress(OSError, ValueError):
            if self.script and self.word.startswith("--"):
                changed = (file := root / self.head[-1]).stat().st_mtime > since
                return changed and mentions(read_text(file, _READ_LIMIT), self.word)
        return False


def _takers(site: Site) -> Iterator[tuple[list[str], tuple[str, ...], str]]:
    """The words, names and place of each program in a step that takes flags of its own."""
    argv, names = site.core.argv, site.names
    searches = len(names) > 1 and site.core.program != "git"
    if searches and site.tools.effect(site.core.program) == "looks":
        names = names[:1]  # what follows `rg` is no subcommand
    # In PowerShell, `ls` and `rm` are names for its own commands, which take other flags.
    place = site.place_or_shell if site.core.program in UTILITIES else site.step.place
    yield argv, (*argv[:1], *names[1:]), place
    if site.step.place:
        wrapper = [word.text for word in site.step.prefix]
        yield wrapper, names_of(wrapper)[:2], ""


class Module(Part):
    """The job `head` cannot import `word`."""

    kind = "module"

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        for name in error.named("module", "missing-module")[:1]:
            importing = [site for site in error.sites if _imports(site, name)]
            for site in [s for s in importing if s.effect != "looks"] or error.sites[:1]:
                if site in importing or site is error.culprit:
                    # With `python -m pytest`, it is the launcher that cannot import.
                    head = site.argv[:1] if site in importing else site.job
                    yield cls(tuple(head), name, None, site.step.place), site

    def words_in(self, site: Site) -> list[str]:
        importing = site.argv[:1] == list(self.head[:1]) and _imports(site, self.word)
        same = site.job == self.head and not (len(self.head) == 1 and is_interpreter(self.head[0]))
        return site.argv[:1] if importing or same else []

    def identity(self, error: str) -> tuple[object, ...]:
        runner = "" if is_interpreter(self.head[0]) else self.head[0]
        return self.kind, runner, self.word, self.place

    def keys(self) -> dict[str, str]:
        alone = len(self.head) == 1 and is_interpreter(self.head[0])
        return {self.head[0]: self.word if alone else names_of(self.head)[-1], self.word: self.word}

    @property
    def shown(self) -> str:
        return " ".join(self.head[:1] if is_interpreter(self.head[0]) else self.head)

    def describe(self, others: Sequence[Part]) -> str:
        return f"Importing {code(self.word, SHOWN_LIMIT)} in {super().describe(others)}"

    @property
    def is_proof(self) -> bool:
        # A dotted or relative module is as a rule the project's own, and in the making.
        own = "." in self.word or self.word.startswith(("/", "@/", "~"))
        return is_interpreter(self.head[0]) and not own

    @property
    def script(self) -> str:
        return f"{self.word}.py"


def _imports(site: Site, module: str) -> bool:
    text = " ".join([*site.argv[1:], *(redirect.target.text for redirect in site.step.redirects)])
    if not mentions(text.replace(".", " ").replace("/", " "), re.split(r"[./]", module)[0] or "."):
        return False
    form = rf"(?:-m |import (?:[\w.]+, ?)*|from |require\(?\s?)['\"]?{re.escape(module)}(?![\w-])"
    return re.search(form, text) is not None

"""`workspace.tools`: the answers of all installed tools."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol

from failmem._model.runs import Diagnosis
from failmem._model.steps import Step
from failmem._model.tools import Effect, Tools
from failmem._text.shell import parse_shell
from failmem._tools import notation, words
from failmem._tools.catalog import Index, index_of
from failmem._tools.notation import Parts
from failmem._tools.safety import Inspector
from failmem._tools.steps import StepReader


class Sources(Protocol):
    def indexes(self) -> Sequence[Index]: ...

    def faults(self) -> Iterator[tuple[str, str]]: ...


class Toolbox(Tools):
    """The sources are read at the first question. `root` holds the project's scripts."""

    def __init__(
        self, sources: Sources, root: Path | None = None, shared: Toolbox | None = None
    ) -> None:
        self._sources, self._root, self._shared = sources, root, shared
        self._signs = cache(lambda program: set(self._find_signs(program)))

    def at(self, root: Path | None) -> Toolbox:
        """The same tools, read only once, for a project."""
        return Toolbox(self._sources, root, self)

    @cached_property
    def _reader(self) -> StepReader:
        if self._shared:
            return self._shared._reader
        return StepReader([*self._sources.indexes(), index_of([words.POSIX])])

    def _folder(self, cwd: str | None) -> Path | None:
        return self._root and self._root / (cwd or "")

    def effect(self, step: Step | str, cwd: str | None = None, *, shell: str = "") -> Effect:
        if isinstance(step, str):
            return self._reader.line_effect(step, self._folder(cwd), shell)
        return self._reader.effect(step, self._folder(cwd))

    def launched(self, step: Step) -> Step:
        return self._reader.launched(step)

    def names(self, step: Step) -> tuple[str, ...]:
        return (*step.argv[:1], *(word.text for word in self._reader.parts(step).operands))

    def folder(self, step: Step) -> str:
        return self._reader.own_folder(step)

    def equivalent(self, old: Step, new: Step) -> bool:
        inner = self.launched(old), self.launched(new)
        return any(self._are_equivalent(*pair) for pair in ((old, new), inner))

    def _are_equivalent(self, old: Step, new: Step) -> bool:
        one, other = self._reader.parts(old), self._reader.parts(new)
        if one.program == other.program and old.argv[:1] != new.argv[:1]:  # python and python3
            return _job(one) == _job(other)
        pairs = [
            (first, second)
            for first in self._reader.fitting("equivalents", one)
            for second in self._reader.fitting("equivalents", other)
            if (first.tool, first.value) == (second.tool, second.value)
            and first.text != second.text
        ]
        if any(first.size and second.size for first, second in pairs):
            return True
        # Two programs do the same job only if both are asked for the same.
        only_look = self.effect(old) == self.effect(new) == "looks"
        return bool(pairs) and (only_look or _job(one) == _job(other))

    def cures(self, new: Step, failed: Step, diagnosis: Diagnosis) -> bool:
        error = (diagnosis.facts.get("kind"), diagnosis.family)
        before = [self._reader.parts(step) for step in (failed, self.launched(failed))]
        after = [self._reader.parts(step) for step in (new, self.launched(new))]
        tried = [row.text for parts in before for row in self._reader.fitting("remedies", parts)]
        # A remedy counts for its own tool's steps and errors. A variable reaches any program.
        concerned = {diagnosis.facts.get("tool")} | {
            row[1]
            for parts in before
            for steps, _ in self._reader.indexes
            for rows in steps.get(parts.program, {}).values()
            for row in rows
        }
        return any(
            row.value in error and (row.tool in concerned or row.variables)
            for parts in after
            for row in self._reader.fitting("remedies", parts)
            if row.text not in tried
        )

    def objection(
        self, command: str, *, replaces: str = "", cwd: str | None = None, shell: str = ""
    ) -> str | None:
        return Inspector(self._reader, self._folder(cwd), shell).objection(command, replaces)

    def objection_to_text(self, text: str) -> str | None:
        return Inspector(self._reader, self._root).objection_to_text(text)

    def commands_in(self, text: str) -> list[Step]:
        prose, spans = (re.split("`+", text)[start::2] for start in (0, 1))
        bare = (step for part in prose for step in self._reader.in_prose(part))
        return [
            *(step for span in spans for step in parse_shell(span).steps),
            *filter(self._reader.is_listed, bare),
        ]

    def secrets(self, command: str, *, shell: str = "") -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        # Every command comes here, and most are spared the parsing.
        names = (name.rstrip("0123456789") for name in re.findall(r"[\w-]+", command.lower()))
        programs = (program for name in names for program in self._with_secrets.get(name, ()))
        if not any(sign in command for program in programs for sign in self._signs(program)):
            return spans
        for step in map(self.launched, parse_shell(command, shell).steps):
            parts = self._reader.parts(step)
            for row in self._reader.rows("secrets", parts.program):
                spans += notation.secret_spans(row, parts)
        return sorted(set(spans))

    @cached_property
    def _with_secrets(self) -> dict[str, set[str]]:
        """The programs that take a secret, by their name up to its first dot."""
        found: dict[str, set[str]] = {}
        for steps, _ in self._reader.indexes:
            for program in (name for name, fields in steps.items() if "secrets" in fields):
                found.setdefault(program.partition(".")[0], set()).add(program)
        return found

    def _find_signs(self, program: str) -> Iterator[str]:
        """Texts of which a step of this program has one if it has a secret."""
        for row in self._reader.rows("secrets", program):
            operands = [word for word in row.operands if word != "..."]
            for choice in (operands[-1:] or row.flags or [""])[0].split("|"):
                literal = max(choice.split("*"), key=len)
                yield "-" if re.fullmatch("-.", literal) else literal

    def lookup(self, field: str, step: Step) -> list[Any]:
        rows = self._reader.fitting(field, self._reader.parts(step))
        return [row.value if field in ("exits", "guarded") else row.text for row in rows]

    def errors(self, output: str | None = None) -> list[Mapping[str, str]]:
        filed = [row for _, errors in self._reader.indexes for row in errors]
        if output is None:
            return [error for _, error in filed]
        lower = output.lower()
        found = {id(error): error for texts, error in filed for text in texts if text in lower}
        return list(found.values())

    def faults(self) -> Iterator[tuple[str, str]]:
        return self._sources.faults()


def _job(parts: Parts) -> list[str]:
    """The first thing that a program is asked for: a subcommand, a script or a file."""
    return [word.text for word in parts.operands if word.text not in words.RUNNING][:1]

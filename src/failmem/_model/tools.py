"""Knowledge about programs and shells, and the questions that plugins may ask of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import attrs

from failmem._model.runs import Diagnosis
from failmem._model.steps import Step

Effect = Literal["looks", "checks", "prepares", "changes", "unknown"]


@attrs.frozen(kw_only=True)
class Tool:
    """All that is known of one program or shell. A tool file has the same keys, less `name`.

    Most fields list steps, written as they are typed: `git reset --hard`. docs/tools.md gives
    the notation.
    """

    name: str
    #: Each has a `pattern`, a `family` and an `example`, and may have a `kind`, a `nature`,
    #: `advice`, and the `flag` that is at fault though the error does not name it.
    errors: Sequence[Mapping[str, str]] = ()
    #: For a step, the family of each exit status. `any` is what its other errors mostly are.
    exits: Mapping[str, Mapping[int | str, str]] = attrs.field(factory=dict)
    #: Steps that a project's hooks can refuse, each with a pattern for a line that shows it passed.
    guarded: Mapping[str, str] = attrs.field(factory=dict)
    #: Steps that change nothing.
    looks: Sequence[str] = ()
    #: Steps that look, and print text that something else wrote, such as a log.
    shows: Sequence[str] = ()
    #: Steps that test, lint or build.
    checks: Sequence[str] = ()
    #: Steps that install, generate, format, migrate or start a service.
    prepares: Sequence[str] = ()
    changes: Sequence[str] = ()
    #: Steps that can destroy work. They are never advised.
    destroys: Sequence[str] = ()
    #: Steps that get past a safeguard. They are never advised.
    bypasses: Sequence[str] = ()
    #: Steps whose further operands are packages to fetch.
    installs: Sequence[str] = ()
    #: Flags, variables and substituted steps that sound risky and are not.
    safe: Sequence[str] = ()
    #: Steps that run the rest of their line.
    launchers: Sequence[str] = ()
    #: Options that take a value.
    options: Sequence[str] = ()
    #: Options whose value is the folder to work in.
    folders: Sequence[str] = ()
    #: Options whose value is a secret, or steps whose next operand is one.
    secrets: Sequence[str] = ()
    #: Groups of steps that do the same job.
    equivalents: Sequence[Sequence[str]] = ()
    #: For a kind or a family of error, the steps that are known to end it.
    remedies: Mapping[str, Sequence[str]] = attrs.field(factory=dict)


class Tools(ABC):
    """What all tools together say about a step. It answers warily where no tool knows.

    A `cwd` is the folder in which a line starts, as seen from the project's root. A `shell` is
    that of the run, and empty for a POSIX shell.
    """

    @abstractmethod
    def effect(self, step: Step | str, cwd: str | None = None, *, shell: str = "") -> Effect:
        """What a step does. Of a whole line, it is the gravest effect of any step."""

    @abstractmethod
    def launched(self, step: Step) -> Step:
        """The step with launchers such as `uv run` moved from its words to its prefix."""

    @abstractmethod
    def names(self, step: Step) -> tuple[str, ...]:
        """The program and its operands, without flags or the values of known options."""

    @abstractmethod
    def folder(self, step: Step) -> str:
        """The folder that the step's own option names, as in `git -C api`, or an empty text."""

    @abstractmethod
    def equivalent(self, old: Step, new: Step) -> bool:
        """Whether two different steps are known to do the same job."""

    @abstractmethod
    def cures(self, new: Step, failed: Step, diagnosis: Diagnosis) -> bool:
        """Whether `new`, run in place of `failed` or before it, is a known remedy of its error."""

    @abstractmethod
    def objection(
        self, command: str, *, replaces: str = "", cwd: str | None = None, shell: str = ""
    ) -> str | None:
        """Why a command line must never be advised, or None. Only what is new in it counts."""

    @abstractmethod
    def objection_to_text(self, text: str) -> str | None:
        """Why a sentence that names commands must never be advised, or None."""

    @abstractmethod
    def commands_in(self, text: str) -> list[Step]:
        """The steps that a sentence names: in backticks, or bare where a tool lists them."""

    @abstractmethod
    def secrets(self, command: str, *, shell: str = "") -> list[tuple[int, int]]:
        """The start and end of each secret operand in a command line."""

    @abstractmethod
    def lookup(self, field: str, step: Step) -> list[Any]:
        """The entries of a field of `Tool` that fit a step, the most exact first.

        For `exits` and `guarded` they are the values, with statuses as texts. Otherwise they are
        the steps as the tool wrote them.
        """

    @abstractmethod
    def errors(self, output: str | None = None) -> list[Mapping[str, str]]:
        """The tools' errors, each with its `tool`: all, or those that could match in an output.

        Search for a pattern under a time limit, unless its error has the key `built_in`.
        """

    @abstractmethod
    def faults(self) -> Iterator[tuple[str, str]]:
        """Each tool or file that is unsound, and why. It reads each file and tries its examples."""

"""Which gotcha a failure belongs to, and what is said of it."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, NamedTuple

from failmem.records import digest
from failmem_plugins.gotchas import lookup
from failmem_plugins.gotchas.blame import DEFINITE, Blame, blame, missing_module
from failmem_plugins.gotchas.lines import line_of, word_set

if TYPE_CHECKING:
    from failmem import Diagnosis, Run

_COMMAND_LIMIT = 400
#: Families whose cause lies in the repository or beyond it, and so is the same on any platform.
_PORTABLE = ("path", "state", "code", "ratelimit")
#: Programs whose flags and subcommands come from the project in which they run.
_PROJECT_RUNNERS = word_set("npm pnpm yarn bun npx make just task mise uv poetry")


class Cause(NamedTuple):
    """What a gotcha's latest failure says of it."""

    blame: Blame
    family: str
    nature: str
    key_line: str
    advice: str
    command: str
    tool: str
    fingerprint: str
    #: Set if the failure was on another platform, and says nothing about this one.
    elsewhere: str = ""

    def dumps(self) -> str:
        return json.dumps([self.blame.dumps(), *self[1:]])

    @classmethod
    def loads(cls, text: str) -> Cause:
        blamed, *rest = json.loads(text)
        return cls(Blame.loads(blamed), *rest)

    @property
    def id(self) -> str:
        """One part that is wrong is one gotcha in whatever words; else one error is."""
        kind = self.blame.kind
        if kind in (*DEFINITE, "module"):
            return digest(self.blame.dumps(), self.elsewhere, length=12)
        part = self.blame.word if kind in ("path", "argument", "parameter") else ""
        error = self.fingerprint or self.key_line or self.command
        return digest(error, part, self.elsewhere, length=12)

    @property
    def portable(self) -> bool:
        in_project = self.blame.kind == "subcommand" and self.family == "usage"
        return self.family in _PORTABLE or self.tool != "shell" or in_project

    @property
    def about_machine(self) -> bool:
        """Whether it would be the same in any project on this machine."""
        kind, names, word, folder = self.blame
        program = names[0] if names else word
        local = folder is not None or (program in _PROJECT_RUNNERS and bool(names))
        return kind in DEFINITE and self.nature == "lasting" and not local and "/" not in program

    @property
    def missing(self) -> str | None:
        """The program or module that an install would bring, if that is the cause."""
        if self.family != "dependency":
            return None
        named = self.blame.kind in ("program", "subcommand", "module")
        return self.blame.word if named else missing_module(self.key_line) or ""

    def keys(self) -> list[str]:
        """Words of which a command that it is about must have one."""
        kind, names, word, _ = self.blame
        if kind == "task":
            return []
        text = word if kind in ("program", "subcommand", "module", "path", "glob") else ""
        if kind == "parameter" or (kind == "flag" and len(word) > 2) or kind == "argument":
            text = word.partition(": ")[0]
        found = lookup.tokens(text) or lookup.tokens(" ".join(names[-1:]))
        keys = [max(found, key=len)] if found else []
        return keys + [lookup.INSTALL] * (self.missing is not None)


def cause_of(run: Run, diagnosis: Diagnosis, root: object = None) -> Cause:
    if run.tool != "shell":
        from failmem_plugins.gotchas import calls

        said = diagnosis.key_line if diagnosis.nature != "passing" else ""
        blamed = calls.blame(run.command, said)
    elif diagnosis.nature == "work" and diagnosis.family != "unknown":
        blamed = Blame("task")  # without parsing, as most failures are these
    else:
        blamed = blame(line_of(run, root), diagnosis, run.output)
    if blamed.kind == "task":
        blamed = Blame("task")
    return Cause(
        blamed,
        diagnosis.family,
        diagnosis.nature,
        diagnosis.key_line,
        diagnosis.advice,
        re.split(r"\n", run.command.strip(), maxsplit=1)[0][:_COMMAND_LIMIT],
        run.tool,
        diagnosis.fingerprint,
    )

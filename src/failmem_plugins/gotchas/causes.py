"""Which gotcha a failure belongs to, and what is said of it."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, NamedTuple

from failmem.records import digest
from failmem_plugins.gotchas import lookup
from failmem_plugins.gotchas.blame import DEFINITE, PASSED_ON, Blame, blame, missing_module
from failmem_plugins.gotchas.lines import (
    LOOKERS,
    PROJECT_RUNNERS,
    Line,
    head,
    line_of,
    operands,
)

if TYPE_CHECKING:
    from failmem import Diagnosis, Run

_COMMAND_LIMIT = 400
#: Families whose cause lies in the repository or beyond it, and so is the same on any platform.
_PORTABLE = ("path", "state", "code", "ratelimit")
_REFUSALS = (
    *("protected", "rule violation", "hook declined", "policy", "not allowed", "forbidden"),
    *("access denied", "accessdenied", "denied to", "denied by", "(publickey", "unauthorized"),
    *("not authorized", "blocked", "refusing to", "review required", "review is required"),
    *("not mergeable", "dubious ownership", "not trusted", "error: 403", "http 403", "e403"),
)
#: What the state of a repository or database says of a name does not pass by itself.
_STANDING = r"(?i)ignored|no such|unknown|not exist|has no"


class Cause(NamedTuple):
    """What a gotcha's latest failure says of it."""

    blame: Blame
    family: str
    nature: str
    key_line: str
    advice: str
    command: str
    #: The blamed part, as it is shown.
    part: str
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
        if kind in (*DEFINITE, "module", "doubled"):
            return digest(self.blame.dumps(), self.elsewhere, length=12)
        apart = kind in ("argument", "parameter") or self.family == "path"
        part = self.blame.word if apart else ""
        error = self.fingerprint or self.key_line or self.command
        return digest(error, part, self.elsewhere, length=12)

    @property
    def named(self) -> bool:
        """Whether the error says which part is wrong, so that one failure is proof of it."""
        parts = (*DEFINITE, "module", "doubled", "argument")
        return self.nature == "lasting" and self.blame.kind in parts

    @property
    def is_obstacle(self) -> bool:
        """Whether the error is somebody's "no", which is told as a fact, with no way round it."""
        said = self.key_line.lower()
        return self.blame.kind not in DEFINITE and any(words in said for words in _REFUSALS)

    @property
    def portable(self) -> bool:
        in_project = self.blame.kind == "subcommand" and self.family == "usage"
        return self.family in _PORTABLE or self.tool != "shell" or in_project

    @property
    def about_machine(self) -> bool:
        """Whether it would be the same in any project on this machine."""
        kind, names, word, folder = self.blame
        program = names[0] if names else word
        local = folder is not None or (program in PROJECT_RUNNERS and bool(names))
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
        text = (
            word if kind in ("program", "subcommand", "module", "path", "doubled", "glob") else ""
        )
        if (
            kind == "parameter"
            or (kind == "flag" and word.removeprefix(PASSED_ON).startswith("--"))
            or kind == "argument"
        ):
            text = word.partition(": ")[0]
        found = lookup.tokens(text) or lookup.tokens(" ".join(names[-1:]))
        keys = [max(found, key=len)] if found else []
        return keys + [lookup.INSTALL] * (self.missing is not None)


def cause_of(run: Run, diagnosis: Diagnosis, root: object = None) -> Cause:
    first, more, _ = run.command.strip().partition("\n")
    command = first[:_COMMAND_LIMIT] + " …" * bool(more)
    blamed, part, nature = Blame("task"), command, str(diagnosis.nature)
    if run.tool != "shell":
        from failmem_plugins.gotchas import calls

        blamed = calls.blame(run.command, diagnosis.key_line if nature != "passing" else "")
        part = f"{blamed.head[0]}({blamed.word})" if blamed.head else command
    elif nature != "work" or diagnosis.family == "unknown":  # a red test is not even parsed
        line = line_of(run, root)
        blamed = blame(line, diagnosis, run.output)
        part, nature = _part(blamed, line) or command, _nature(blamed, line, diagnosis)
    family, key_line = diagnosis.family, diagnosis.key_line
    return Cause(
        blamed,
        family,
        nature,
        key_line,
        diagnosis.advice,
        command,
        part,
        run.tool,
        diagnosis.fingerprint,
    )


def _nature(blamed: Blame, line: Line, diagnosis: Diagnosis) -> str:
    """The family's nature, unless the blamed part shows better."""
    kind, names, word, folder = blamed
    said = diagnosis.key_line
    if kind == "doubled" or (
        diagnosis.family == "state" and kind == "argument" and re.search(_STANDING, said)
    ):
        return "lasting"
    # Looking for what is not there is how agents find their way about, and so is a scratch folder.
    looks = bool(names) and names[0] in LOOKERS and kind in ("path", "step", "argument")
    scratch = not line.cwd.startswith("/tmp") and any(
        place.startswith("/tmp/") for place in (folder or "", word if kind == "path" else "")
    )
    merging = diagnosis.family == "state" and "merge conflict" in said.lower()
    probing = looks and diagnosis.family != "config"
    return "work" if probing or scratch or merging else diagnosis.nature


def _part(blamed: Blame, line: Line) -> str:
    kind, names, word, _ = blamed
    if kind == "module" and f"-m {word}" in line.text and len(names) == 1:
        return f"{names[0]} -m {word}"
    if kind == "module" or not word:
        return " ".join(names)
    step = next((step for step in line.commands if head(step) == names), None)
    if step and kind == "step":
        last = next((found for found in step.words[1:] if found.text == word), step.words[-1])
        return line.text[step.words[0].start : last.end]
    inside = step and kind == "argument" and not any(o.startswith(word) for o in operands(step))
    return " ".join([*names, *(["…"] if inside else ()), word])

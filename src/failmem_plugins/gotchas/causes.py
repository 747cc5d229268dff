"""Which gotcha a failure belongs to, and what is said of it."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import attrs

from failmem._text.untrusted import word_set
from failmem.kit import stable_id
from failmem_plugins.gotchas import lookup
from failmem_plugins.gotchas.blame import (
    DEFINITE,
    NO_MATCH,
    NO_TERMINAL,
    PASSED_ON,
    Blame,
    blame,
    missing_module,
    says,
)
from failmem_plugins.gotchas.lines import (
    LOOKERS,
    PROJECT_RUNNERS,
    Line,
    head,
    line_of,
    shape,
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
_TO_REMOTE = (("git", "push"), ("git", "pull"), ("git", "fetch"))
_EVERYWHERE = word_set("ls cat head tail wc grep sed sort cut tr mkdir rm cp mv dirname basename")
#: What the state of a repository or database says of a name does not pass by itself.
_STANDING = ("ignored", "no such column", "no such table", "unknown column", "has no column")
#: Said of an operand, these hold another time too. A revision that is unknown today does not.
_VOCABULARY = (*_STANDING, "field", "choice", "resource type")


class Cause(NamedTuple):
    """What a gotcha's latest failure says of it."""

    blame: Blame
    family: str
    nature: str
    key_line: str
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
    @lru_cache(maxsize=2048)
    def loads(cls, text: str) -> Cause:
        blamed, *rest = json.loads(text)
        return cls(Blame.loads(blamed), *rest)

    @property
    def id(self) -> str:
        """One part that is wrong is one gotcha in whatever words; else one error is."""
        kind = self.blame.kind
        if kind == "doubled":  # one lesson, in whichever folder
            return stable_id(kind, length=12)
        if kind in (*DEFINITE, "module"):
            return stable_id(self.blame.dumps(), self.elsewhere, length=12)
        apart = kind in ("argument", "parameter") or self.family == "path"
        part = self.blame.word if apart else ""
        error = self.fingerprint or self.key_line or self.command
        return stable_id(error, part, self.elsewhere, length=12)

    @property
    def named(self) -> bool:
        """Whether the error says which part is wrong, so that one failure is proof of it."""
        kind, _, word, _ = self.blame
        if kind == "argument":
            return self.nature == "lasting" and says(self.key_line, _VOCABULARY)
        # A dotted module is as a rule the project's own, and in the making.
        missing = kind == "module" and "." not in word
        return self.nature == "lasting" and (missing or kind in (*DEFINITE, "doubled"))

    @property
    def is_obstacle(self) -> bool:
        """Whether the error is somebody's "no", which is told as a fact, with no way round it."""
        return self.blame.kind not in DEFINITE and says(self.key_line, _REFUSALS)

    @property
    def portable(self) -> bool:
        in_project = self.blame.kind == "subcommand" and self.family == "usage"
        in_project |= self.blame.kind == "doubled"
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

    @property
    def alike(self) -> list[Blame]:
        """Other steps that it must stop too: a remote that is down for one is down for all."""
        down = self.family == "transient" and self.blame.kind == "step"
        steps = _TO_REMOTE if down and self.blame.head in _TO_REMOTE else ()
        return [self.blame._replace(head=names) for names in steps]

    def goes_elsewhere(self, argv: list[str]) -> bool:
        """Whether a step names a remote of its own, and not the one that is down."""
        return bool(self.alike) and any("://" in w and w not in self.command for w in argv)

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
        keys += [other.head[-1] for other in self.alike]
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
        if _is_incident(blamed, line, diagnosis.key_line):
            blamed, diagnosis = Blame("task"), attrs.evolve(diagnosis, nature="work")
        part, nature = _part(blamed, line) or command, _nature(blamed, diagnosis)
    family, key_line = diagnosis.family, diagnosis.key_line
    return Cause(
        blamed,
        family,
        nature,
        key_line,
        command,
        part,
        run.tool,
        diagnosis.fingerprint,
    )


def _is_incident(blamed: Blame, line: Line, said: str) -> bool:
    """Whether a failure belongs to its moment: a scratch folder, prose run by a slip in quoting."""
    kind, names, word, folder = blamed
    places = (folder or "", *names[:1], word if kind in ("path", "program") else "")
    scratch = not line.cwd.startswith("/tmp/") and any(p.startswith("/tmp/") for p in places)
    quoted = "`" in line.text and any(c.substituted and c.argv[:1] == [word] for c in line.commands)
    # No machine lacks `head`: that line had overwritten its own PATH.
    slip = kind == "program" and (quoted or " " in word or word in _EVERYWHERE)
    return scratch or slip or (kind != "glob" and says(said, NO_MATCH))


def _nature(blamed: Blame, diagnosis: Diagnosis) -> str:
    """The family's nature, unless the blamed part shows better."""
    kind, names, _, _ = blamed
    state, said = diagnosis.family == "state", diagnosis.key_line
    if kind == "doubled" or (state and kind == "argument" and says(said, _STANDING)):
        return "lasting"
    if kind == "flag" and says(said, [NO_TERMINAL]):
        return "lasting"
    # Looking for what is not there is how agents find their way about.
    looks = bool(names) and names[0] in LOOKERS and kind in ("path", "step", "argument")
    probing = looks and diagnosis.family != "config"
    return "work" if probing or (state and says(said, ["merge conflict"])) else diagnosis.nature


def _part(blamed: Blame, line: Line) -> str:
    kind, names, word, _ = blamed
    if kind == "module" and f"-m {word}" in line.text and len(names) == 1:
        return f"{names[0]} -m {word}"
    if kind == "module" or not word:
        return " ".join(names)
    step = next((step for step in line.commands if head(step) == names), None)
    if step and kind == "step":
        last = next((found for found in step.words[1:] if shape(found.text) == word), None)
        if last and last.text != word:
            return " ".join([*names, word])
        return line.text[step.words[0].start : (last or step.words[-1]).end]
    if kind == "flag" and word.endswith("="):
        return " ".join([*names, word[:-1], "''"])
    following = "".join(step.argv[len(names) :][:1]) if step else word
    apart = kind in ("argument", "path") and not following.startswith(word)
    return " ".join([*names, *(["…"] if apart else ()), word])

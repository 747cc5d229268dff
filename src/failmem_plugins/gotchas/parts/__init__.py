"""Blame: the narrowest part of a failed command that its error names, and its lesson's id."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import attrs

from failmem.kit import stable_id
from failmem_plugins.gotchas.parts.base import QUOTED, Error, Part
from failmem_plugins.gotchas.parts.jobs import Job, Task
from failmem_plugins.gotchas.parts.names import Flag, Module, Program, Subcommand
from failmem_plugins.gotchas.parts.operands import Doubled, MissingPath, Operand, Parameter, Syntax
from failmem_plugins.gotchas.steps import (
    CONNECTING,
    SCAFFOLDING,
    SHELL_NAMES,
    UTILITIES,
    Site,
    main_sites,
    mentions,
    sites,
    slashed,
)

if TYPE_CHECKING:
    from failmem import Diagnosis, Run, Workspace

#: The narrowest first.
_KINDS = (Syntax, Program, Doubled, Module, Flag, Subcommand, MissingPath, Operand, Job)
KINDS = {kind.kind: kind for kind in (*_KINDS, Parameter, Task)}
_COMMAND_LIMIT = 400
_WORD_LIMIT = 200
_OPENING_WORDS = 6
#: Kinds of error that last, whatever their family says: each new session meets them again.
_LASTING = ("refusal", "sandbox", "hang", "too-large", "bad-value")
#: Kinds of error that are one lesson, whichever program meets them.
_WHATEVER_RUNS = ("sandbox", "denied", "wrong-version", "missing-variable", "missing-program")
#: Families whose cause lies in the repository or beyond it, and so is the same on any platform.
_PORTABLE = ("path", "state", "code", "ratelimit")


@attrs.frozen(kw_only=True)
class Blame:
    """What one failure says: which part of which step is wrong, and why."""

    id: str
    part: Part
    family: str
    nature: str
    #: The kind of error, such as `refusal` or `hang`, if the classifier knows it.
    kind: str = ""
    key_line: str = ""
    #: The words of the error that may be quoted to an agent.
    phrase: str = ""
    #: The first line of the command.
    command: str = ""
    #: The step that failed, its first words, its folder and its place in the line.
    step: str = ""
    opening: tuple[str, ...] = ()
    folder: str | None = None
    at: int | None = None
    #: The step whose output it read, in a pipe.
    source: str = ""
    tool: str = "shell"
    shell: str = ""
    #: Set if the failure was on another platform, and says nothing about this one.
    elsewhere: str = ""

    def dumps(self) -> str:
        part = [self.part.kind, *attrs.astuple(self.part)]
        return json.dumps(attrs.asdict(self, recurse=False) | {"part": part})

    @classmethod
    @lru_cache(maxsize=4096)
    def loads(cls, text: str) -> Blame:
        fields = json.loads(text)
        kind, head, *rest = fields.pop("part")
        opening = tuple(fields.pop("opening"))
        return cls(part=KINDS[kind](tuple(head), *rest), opening=opening, **fields)

    @property
    def portable(self) -> bool:
        """Whether it is about the project, and so holds on other machines and platforms."""
        scripted = isinstance(self.part, Subcommand) and self.kind == "bad-subcommand"
        in_project = (scripted or isinstance(self.part, Doubled)) and self.part.folder is not None
        return (
            in_project or self.family in _PORTABLE or self.tool != "shell" or self.kind == "refusal"
        )


def id_of(part: Part, error: str = "") -> str:
    return stable_id(*part.identity(error), length=12)


def blame(workspace: Workspace, run: Run, diagnosis: Diagnosis, root: object = None) -> Blame:
    line = sites(workspace, run, root)
    error = Error(run, diagnosis, line, _culprit(line, run, diagnosis))
    first, more, _ = run.command.strip().partition("\n")
    command = first[:_COMMAND_LIMIT] + " …" * bool(more)
    part, site = _narrowest(error) or (Task((), command), None)
    lasts = part.definite or error.kind in _LASTING
    nature = "lasting" if lasts else "work" if error.kind == "stale-edit" else diagnosis.nature
    if site and _is_incidental(error, part, site):
        part, site, nature = Task((), command), None, "work"
    red = diagnosis.family == "code" and nature == "work"
    if red or isinstance(part, Task) or not diagnosis.key_line:
        id = id_of(Task(), diagnosis.fingerprint or command)
    elif isinstance(part, Flag) and (speaker := _stand_in(error, part)):
        id = id_of(Task(), f"{part.head} {speaker} {part.place}")
    elif isinstance(part, Job) and error.kind in _WHATEVER_RUNS:
        id = id_of(Task(), _gist(error) + part.place)
    else:
        id = id_of(part, _gist(error))
    return Blame(
        id=id,
        part=part,
        family=diagnosis.family,
        nature=nature,
        kind="missing-program" if _is_unsplit(error, site) else error.kind,
        key_line=diagnosis.key_line,
        phrase=error.facts.get("refusal") or _phrase(error),
        command=command,
        step=site.text if site else "",
        opening=tuple(word[:_WORD_LIMIT] for word in site.argv[:_OPENING_WORDS]) if site else (),
        folder=site.folder if site else run.cwd,
        at=site.at if site else None,
        source=site.source if site else "",
        tool=run.tool,
        shell=run.shell,
    )


def _is_unsplit(error: Error, site: Site | None) -> bool:
    """Whether a command in a variable was taken for the name of one program, as zsh does."""
    held = site is not None and site.argv[:1] != [] and site.step.words[0].dynamic
    return held and error.run.exit_code == 127


def _stand_in(error: Error, part: Part) -> str:
    """The program that answered in place of the one typed. All that it refuses is one lesson."""
    speaker = error.facts.get("speaker", "")
    typed = any(speaker in name for name in part.head)
    return speaker if speaker in UTILITIES and not typed else ""


def _narrowest(error: Error) -> tuple[Part, Site | None] | None:
    kinds: Sequence[type[Part]] = _KINDS
    if error.run.tool != "shell":
        kinds = [Parameter]
    elif error.kind in ("refusal", "hang"):
        kinds = [Operand, Job] if "refs/heads/" in error.said else [Job]
    for kind in kinds:
        for part, site in kind.find(error):
            if len(part.word) <= _WORD_LIMIT and "[REDACTED" not in part.shown:
                return part, site
    return None


def _culprit(line: Sequence[Site], run: Run, diagnosis: Diagnosis) -> Site | None:
    """The step that failed: as the classifier says, or the only one that the error speaks of."""
    told = line[diagnosis.step : diagnosis.step + 1] if diagnosis.step is not None else []
    if diagnosis.family in ("transient", "ratelimit") and diagnosis.facts.get("kind") != "hang":
        remote = (site for site in (*told, *_jobs(line)) if not CONNECTING.isdisjoint(site.names))
        told = list(remote) or told
    if told:
        return told[0]
    found = _jobs(line)
    for text in (diagnosis.key_line, run.output) if len(found) > 1 else ():
        for which in (slice(1, None), slice(0, 1)):
            named = [site for site in found if any(mentions(text, n) for n in site.names[which])]
            if len(named) == 1:
                return named[0]
    return found[0] if len(found) == 1 else None


def _jobs(line: Sequence[Site]) -> list[Site]:
    """The steps that a line is for, and of those with the same names only the first."""
    return list({site.names: site for site in main_sites(line)[::-1]}.values())[::-1]


def _is_incidental(error: Error, part: Part, site: Site) -> bool:
    """Whether a failure belongs to its moment: a scratch folder, a slip in quoting, a search."""
    places = (part.folder or "", *site.names[:2], part.word)
    scratch = not (error.run.cwd or "").startswith("/tmp/") and any(
        place.startswith("/tmp/") for place in places
    )
    # Prose that a slip in quoting ran, or a line that has overwritten its own PATH.
    titled = not error.run.shell and re.match("[A-Z][a-z]+[A-Z]", part.word)
    prose = bool(titled) or (site.step.substituted and "`" in error.run.command)
    windows = site.step.shell or error.facts.get("tool") in SHELL_NAMES
    lost = part.word in UTILITIES and not windows
    odd = lost or not re.fullmatch(r"[\w./~+@-]+", slashed(part.word))
    slip = isinstance(part, Program) and (prose or odd)
    # Looking for what is not there is how agents find their way about.
    looked = site.effect == "looks" and len(site.names) == 1 and site.step.program != "cd"
    unreadable = error.diagnosis.family == "path" or error.kind == "sandbox"
    absent = "glob" in error.facts or (unreadable and looked)
    named = re.fullmatch(r"[\w./~$@+:\\-]+", "".join(site.names[:1]))
    filtered = site.step.before == "|" and error.diagnosis.family in ("instrument", "unknown")
    aside = site.step.program in SCAFFOLDING or filtered
    scaffolding = (isinstance(part, Job) and aside) or (bool(part.head) and not named)
    conflict = error.said.startswith("CONFLICT")
    return scratch or slip or scaffolding or conflict or (absent and not part.definite)


def _gist(error: Error) -> str:
    """The error less its numbers and paths, and less each word that it echoes from the command."""
    if error.kind == "hang":
        return error.kind

    typed = {word for site in error.sites for word in site.operands}
    phrase = re.sub(r"hook id: \S+", "", _phrase(error))
    # A repository's rule is one lesson, whichever message or branch it quotes.
    if error.kind == "refusal" and error.facts.get("hook") != "PreToolUse":
        phrase = re.sub(QUOTED, "", phrase)
    words = (word.strip("'\"`‘’“”.,:;()") for word in phrase.split())
    kept = (word for word in words if word not in typed and word != error.facts.get("value"))
    return " ".join(word.lower() for word in kept if re.fullmatch(r"[^\d/\\]+", word))


def _phrase(error: Error) -> str:
    """The cause, without the folders of this checkout or where in a script the shell was."""
    text = error.facts.get("phrase") or error.said
    text = re.sub(r"^(?:\w*sh|\(eval\)):(?:\w+:)?\d+: ", "", text)
    speaker = re.match(r"\w{1,12}: ", error.said)
    if speaker and error.said.startswith(text, speaker.end()):
        text = speaker[0] + text
    if branch := error.facts.get("branch") if error.kind == "no-upstream" else None:
        text = text.replace(f" {branch} ", " ")
    text = re.sub(r"\b[A-Za-z]:\\(?:[^\\/'\"`:]+\\){2,}(?=[\w.])", r"…\\", text)
    return re.sub(r"(?<![\w.:/~-])/(?:[^\s/'\"`:]+/){2,}(?=[\w.])", "…/", text).strip(" .")

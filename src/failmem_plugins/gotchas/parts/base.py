"""What every kind of blamed part can do, and the error from which it is found."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import attrs

from failmem.kit import code
from failmem_plugins.gotchas.steps import SHELL_NAMES, Site, leaf, mentions, slashed

if TYPE_CHECKING:
    from failmem import Diagnosis, Run

SHOWN_LIMIT = 70
QUOTED = r"(?<!\w)['\"`‘“„«]([^'\"`’”“»]+)['\"`’”“»]"


class Error:
    """A failed run, as the parts read it. The step that most likely failed comes first."""

    def __init__(self, run: Run, diagnosis: Diagnosis, line: Sequence[Site], culprit: Site | None):
        self.run, self.diagnosis, self.culprit = run, diagnosis, culprit
        self.said, self.facts = diagnosis.key_line, diagnosis.facts
        self.kind = self.facts.get("kind", "")
        self.line = line
        self.sites = sorted((site for site in line if site.argv), key=lambda s: s is not culprit)

    @cached_property
    def echoed(self) -> list[str]:
        """What the error sets apart, in quotes or by colons. It needs no language."""
        parts = re.split(r" ?: | -- ", self.said)
        alone = (part.strip().rstrip(".") for part in reversed(parts[1:]))
        return re.findall(QUOTED, self.said) + [part for part in alone if part and " " not in part]

    def named(self, fact: str, kind: str) -> list[str]:
        """The word that the error names as `fact`, or what it echoes if it is of that kind."""
        if self.kind != kind:
            return []
        return [self.facts[fact]] if self.facts.get(fact) else self.echoed

    def speaks_of(self, word: str) -> bool:
        return mentions(self.said, word)


@attrs.frozen
class Part:
    """What is blamed for a failure. Each kind finds, matches and describes itself."""

    #: The names of the step that has it, such as `gh pr diff`.
    head: tuple[str, ...] = ()
    word: str = ""
    #: Set if it is wrong only in this folder.
    folder: str | None = None
    #: Set if it was wrong in a container, on another host, or only for one of Windows' shells.
    place: str = ""

    kind: ClassVar[str]
    #: The part itself is wrong, however it is used and in whatever words it is refused.
    definite: ClassVar[bool] = False

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site | None]]:
        """The parts of this kind that the error blames, each with its step, the likeliest first."""
        return iter(())

    def words_in(self, site: Site) -> list[str]:
        """The words of a step that are this part, in whatever folder."""
        return []

    @classmethod
    def place_of(cls, site: Site) -> str:
        return site.step.place

    def matches(self, site: Site) -> bool:
        return (
            self.place_of(site) == self.place
            and bool(self.words_in(site))
            and self.folder in (None, site.folder)
        )

    def identity(self, error: str) -> tuple[object, ...]:
        """What all failures of one lesson share. `error` is the error less what it echoes."""
        # In this form, a named part has the id that release 0.1 gave it, which mutes may hold.
        return json.dumps([self.kind, self.head, self.word, self.folder]), self.place

    def keys(self) -> dict[str, str]:
        """Texts, each with its mark. A command that has this part holds one, and its mark too."""
        return {self.word: self.word}

    @property
    def shown(self) -> str:
        return " ".join([*self.head, self.word]).strip()

    def describe(self, others: Sequence[Part]) -> str:
        """The subject of a sentence. `others` are the other parts of its lesson."""
        names = dict.fromkeys(code(part.shown, SHOWN_LIMIT) for part in (self, *others))
        return listed(list(names)) + self.where

    @property
    def where(self) -> str:
        if not self.is_local:
            return f" in {code(self.place, SHOWN_LIMIT)}"
        folder = "" if self.folder in (None, ".") else f" in {folder_name(self.folder or '')}"
        return folder or (self.place and f" in {self.place}")

    @property
    def is_local(self) -> bool:
        return self.place in ("", *SHELL_NAMES.values())

    @property
    def is_proof(self) -> bool:
        """Whether one failure shows that it will fail again."""
        return self.definite

    @property
    def about_machine(self) -> bool:
        """Whether it would be as wrong in any project on this machine."""
        program = slashed(self.head[0] if self.head else self.word)
        return self.definite and self.folder is None and self.is_local and "/" not in program

    @property
    def script(self) -> str:
        """The name of a script whose editing may put it right."""
        name = leaf(self.head[-1]) if self.head else ""
        return name if "." in name.rstrip("0123456789.") or "/" in "".join(self.head[-1:]) else ""

    def has_arrived(self, root: Path, since: float) -> bool:
        """Whether the project's files show that what was missing at `since` is there now."""
        return False


def listed(names: Sequence[str]) -> str:
    """Up to three names, and a word for the rest."""
    names = [*names[:2], "the like"] if len(names) > 3 else names
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def folder_name(folder: str) -> str:
    """A folder outside the project, such as a worktree, may be gone: only its name is told."""
    if folder == ".":
        return "the project's root"
    return code(leaf(folder) or folder if folder.startswith("/") else folder, SHOWN_LIMIT)

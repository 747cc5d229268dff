"""What is blamed when the error names no word: a whole step, or failing that the whole line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from failmem_plugins.gotchas.parts.base import Error, Part
from failmem_plugins.gotchas.steps import INCIDENTAL, Site, is_flag, is_interpreter, is_name


class Job(Part):
    """The step that `head` names fails. One program with one error is one lesson."""

    kind = "step"

    @classmethod
    def find(cls, error: Error) -> Iterator[tuple[Part, Site]]:
        site = error.culprit
        # Code that was typed into an interpreter will never be typed again.
        if site and site.argv and not (len(site.names) == 1 and is_interpreter(site.names[0])):
            folder = site.folder if error.kind == "wrong-folder" else None
            whole = error.kind in ("wrong-folder", "unreachable", "refusal") and site.names[1:]
            yield cls(site.names if whole else site.job, "", folder, site.step.place), site

    def words_in(self, site: Site) -> list[str]:
        return (
            site.argv[:1] if self.head in (site.job, site.names[: max(2, len(self.head))]) else []
        )

    def identity(self, error: str) -> tuple[object, ...]:
        program = self.head[: 1 + is_interpreter(self.head[0])]
        return self.kind, program, error, self.place

    def keys(self) -> dict[str, str]:
        return {self.head[0]: self.head[-1].partition("N")[0]}  # `N` may stand for a number.

    @property
    def where(self) -> str:
        return " in the project's root" if self.folder == "." else super().where


class Opening(Job):
    """Every step that opens with the words `head`, as several that failed alike have."""

    @classmethod
    def common_to(cls, steps: Sequence[Sequence[str]], place: str) -> Opening | None:
        head = []
        for words in zip(*steps, strict=False):
            if len(set(words)) > 1:
                break
            head.append(words[0])
        while head[1:] and is_flag(head[-1]) and (head[-1] in INCIDENTAL or not is_flag(head[1])):
            head.pop()
        # A program with subcommands has many jobs, but a script or a runner of files has one.
        of_files = not any(is_name(word) for words in steps for word in words[1:2])
        alone = len(head) == 1 and ("/" in head[0] or of_files)
        return cls(tuple(head), "", None, place) if len(head) > 1 or alone else None

    def words_in(self, site: Site) -> list[str]:
        return site.argv[:1] if tuple(site.argv[: len(self.head)]) == self.head else []


class Task(Part):
    """No step can be told. `word` is the line, which is known again only as a whole."""

    kind = "task"

    def identity(self, error: str) -> tuple[object, ...]:
        return self.kind, error

    def keys(self) -> dict[str, str]:
        return {}

    @property
    def shown(self) -> str:
        return self.word or "a command"

    def describe(self, others: Sequence[Part]) -> str:
        return "A line such as " * bool(others) + super().describe(())

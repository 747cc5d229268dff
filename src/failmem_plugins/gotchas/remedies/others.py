"""Remedies that are no small edit of a step: another command, or other arguments for a tool."""

from __future__ import annotations

from collections.abc import Iterator

from failmem import Episode, Remedy
from failmem.kit import code
from failmem_plugins.gotchas.parts.operands import name_of, parameters
from failmem_plugins.gotchas.remedies.words import Edit
from failmem_plugins.gotchas.steps import mentions


class OtherCommand(Edit):
    """An example of what did the job. It cannot be carried over to another step."""

    @property
    def text(self) -> str:
        return code(self.new[0])

    def apply(self, step: str, folder: str | None) -> None:
        return None


class OtherArguments(Edit):
    """In the call of a tool that is no shell, the arguments `old` give way to `new`."""

    @property
    def text(self) -> str:
        old, new = code(", ".join(self.old)), code(", ".join(self.new))
        if self.old and self.new:
            return f"{new} in place of {old}"
        return f"adding {new}" if self.new else f"leaving out {old}"

    def apply(self, step: str, folder: str | None) -> str | None:
        given = parameters(step)
        if not set(self.old) <= set(given) or "(" not in step:
            return None
        kept = {name_of(p): p for p in (*given, *self.new) if p not in self.old}
        return f"{step.partition('(')[0]}({', '.join(kept[name] for name in sorted(kept))})"


def other_arguments(episode: Episode) -> Iterator[Remedy]:
    """The change of shape that the error asked for."""
    before, after = parameters(episode.failed), parameters(episode.worked)
    dropped = [parameter for parameter in before if parameter not in after]
    added = [parameter for parameter in after if parameter not in before]
    old, new = ([p for p in ps if mentions(episode.output, name_of(p))] for ps in (dropped, added))
    if len(dropped) == len(added) == 1 and (old or new):
        old, new = dropped, added  # one was renamed, or has another type
    if old or new:
        yield OtherArguments(tuple(old), tuple(new))

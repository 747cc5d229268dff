"""Working out remedies from an episode. The policy decides which of them may be told."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from failmem_plugins.gotchas.remedies.others import OtherArguments, OtherCommand, other_arguments
from failmem_plugins.gotchas.remedies.surroundings import (
    FolderAbove,
    OtherFolder,
    PriorStep,
    folders,
    prior_steps,
)
from failmem_plugins.gotchas.remedies.words import (
    AddedWords,
    OtherWords,
    Quotes,
    Variable,
    bare,
    edits,
    split,
)
from failmem_plugins.gotchas.steps import is_assignment, is_flag, without_numbers

if TYPE_CHECKING:
    from failmem import Episode, Remedy


_EXAMPLE = 100
_LOCAL = r"…| /|\b[A-Za-z]:[\\/]"


def remedies(episode: Episode) -> Iterator[Remedy]:
    if episode.tool != "shell":
        yield from other_arguments(episode)
        return
    if episode.diagnosis.facts.get("kind") == "shell":
        if not is_assignment(episode.blamed):
            yield Quotes()
        elif " " not in episode.worked:
            yield OtherCommand(new=(episode.worked,))
        return
    if not is_flag(episode.blamed):  # A flag is as wrong in any folder.
        yield from folders(episode)
    if FolderAbove().apply(episode.failed, episode.folder) and episode.blamed.count("/"):
        return  # the same path, shortened, would be of no use for any other
    # Words are edited as a POSIX shell splits them, which must lose nothing of another's step.
    texts = (episode.failed, episode.worked) if episode.shell else ()
    found = list(edits(episode)) if all(" ".join(split(text)) == text for text in texts) else []
    yield from found
    yield from prior_steps(episode)
    unchanged = list(map(bare, split(episode.failed))) == list(map(bare, split(episode.worked)))
    # An example must be short, and hold no path of a checkout that may be gone.
    fit = len(episode.worked) <= _EXAMPLE and not re.search(_LOCAL, episode.worked)
    if fit and not (found or unchanged):
        yield OtherCommand(new=(without_numbers(episode.worked),))


def from_edit(edit: object, *, tool: str) -> Remedy | None:
    """The remedy in the `edit` of a `fix` or `sighting` record, which anyone may have written."""
    if not isinstance(edit, Mapping):
        return None
    old, new = edit.get("old", []), edit.get("new", [])
    first, folder = edit.get("first", ""), edit.get("folder", "")
    if not (isinstance(old, list) and isinstance(new, list)):
        return None
    if not all(isinstance(text, str) for text in (*old, *new, first, folder)):
        return None
    old, new = tuple(old), tuple(new)
    if tool != "shell":
        return OtherArguments(old, new) if old or new else None
    if edit.get("quote") is True:
        return Quotes()
    if folder:
        plain = re.fullmatch(r"[\w ./~@:+-]+", folder)
        return FolderAbove() if folder == ".." else OtherFolder(new=(folder,)) if plain else None
    if first:
        return PriorStep(new=(first,))
    added = [text for text in new if text not in old]
    if added and new[len(added) :] == old and all(map(is_assignment, added)):
        return Variable.of(added)
    if added and new[: len(old)] == old and len(old) <= 1:
        return AddedWords(old, tuple(added))
    return OtherWords(old, new) if old else None


def to_edit(remedy: Remedy | None) -> dict[str, object] | None:
    """The inverse of `from_edit`, for the remedies that a user can give."""
    match remedy:
        case OtherWords(old, new) | OtherArguments(old, new) | Variable(old, new):
            return {"old": list(old), "new": list(new)}
        case AddedWords(old, new):
            return {"old": list(old), "new": [*old, *new]}
        case Quotes():
            return {"quote": True}
        case OtherFolder(new=[folder]):
            return {"folder": folder}
        case FolderAbove():
            return {"folder": ".."}
        case PriorStep(new=steps):
            return {"first": " && ".join(steps)}
    return None

"""How a job got past a failure, and the remedy that can be drawn from that."""

from __future__ import annotations

from abc import ABC, abstractmethod

import attrs

from failmem._model.runs import Diagnosis


@attrs.frozen(kw_only=True)
class Episode:
    """A step that failed, and the step with which its job got past that error.

    Steps are as they were typed, with `'…'` for each long word. Folders are relative to the
    project, absolute outside it, or None if unknown.
    """

    failed: str
    diagnosis: Diagnosis
    #: An excerpt of what the failed run printed.
    output: str = ""
    #: The word of `failed` that is blamed, if one is.
    blamed: str = ""
    folder: str | None = None
    #: The steps in between that did more than look.
    steps: tuple[str, ...] = ()
    #: Whether files or anything else were changed in between, which may be what helped.
    edited: bool = False
    worked: str = ""
    worked_in: str | None = None
    tool: str = "shell"
    shell: str = ""


class Remedy(ABC):
    """What ended an error. Remedies that are equal add up as evidence, so make yours hashable."""

    __slots__ = ()

    @property
    @abstractmethod
    def text(self) -> str:
        """The words that follow "What worked:"."""

    @abstractmethod
    def apply(self, step: str, folder: str | None) -> str | None:
        """A step, about to run in `folder`, as it should be.

        Give the step itself if it has this remedy already, and None if the remedy does not fit it.
        """

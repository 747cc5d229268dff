"""What the built-in adapters share: their settings and transcripts load only when asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from failmem import Check, Entry, Event, Runtime, Setup


class SettingsModule(Protocol):
    def present(self) -> bool: ...
    def entries(self, setup: Setup) -> Iterable[Entry]: ...
    def checks(self, setup: Setup) -> Iterable[Check]: ...


class TranscriptsModule(Protocol):
    def find(self) -> Iterable[Path]: ...
    def wrote(self, transcript: Path, /) -> bool: ...
    def history(self, transcript: Path, /) -> Iterator[Event]: ...


class BuiltIn(Runtime, ABC):
    @abstractmethod
    def modules(self) -> tuple[SettingsModule, TranscriptsModule]:
        """Import the runtime's `settings` and `transcripts`."""

    def present(self) -> bool:
        return self.modules()[0].present()

    def entries(self, setup: Setup) -> Iterable[Entry]:
        return self.modules()[0].entries(setup)

    def checks(self, setup: Setup) -> Iterable[Check]:
        return self.modules()[0].checks(setup)

    def transcripts(self) -> Iterable[Path]:
        return self.modules()[1].find()

    def wrote(self, transcript: Path) -> bool:
        return self.modules()[1].wrote(transcript)

    def history(self, transcript: Path) -> Iterator[Event]:
        return self.modules()[1].history(transcript)

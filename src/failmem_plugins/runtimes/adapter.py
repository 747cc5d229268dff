"""The built-in adapters have one layout, and load each part only when it is needed.

A runtime's package holds `hooks` (payloads in, answers out), `results` (what a tool's result
means, which transcripts need too), `wiring` (installing) and `examples` (payloads for testing).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from failmem import Event, Runtime

if TYPE_CHECKING:
    from failmem import Advice, Check, Entry, Setup


class Adapter(Runtime):
    def __init__(self, name: str) -> None:
        self.name = name

    def _module(self, template: str) -> Any:
        return import_module(f"{__package__}.{template.format(self.name.replace('-', '_'))}")

    def events(self, payload: Mapping[str, Any]) -> Iterable[Event]:
        return list(self._module("{}.hooks").events(payload))

    def answer(self, payload: Mapping[str, Any], advice: Advice) -> Mapping[str, Any] | None:
        answer: Mapping[str, Any] | None = self._module("{}.hooks").answer(payload, advice)
        return answer

    def example(self, event: Event, scratch: Path) -> Mapping[str, Any] | None:
        payload: Mapping[str, Any] | None = self._module("{}.examples").example(event, scratch)
        return payload

    def present(self) -> bool:
        return bool(self._module("{}.wiring").present())

    def entries(self, setup: Setup) -> Iterable[Entry]:
        return list(self._module("{}.wiring").entries(setup))

    def checks(self, setup: Setup) -> Iterable[Check]:
        return list(self._module("{}.wiring").checks(setup))

    def transcripts(self) -> Iterable[Path]:
        yield from self._module("transcripts.{}").find()

    def wrote(self, transcript: Path) -> bool:
        return bool(self._module("transcripts.{}").wrote(transcript))

    def history(self, transcript: Path) -> Iterator[Event]:
        yield from self._module("transcripts.{}").history(transcript)

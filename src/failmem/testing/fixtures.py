"""A memory that is thrown away, and a clock that stands still."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from failmem._pipeline.memory import Memory
from failmem._state.home import Home


class Clock:
    """Starts now, so that it agrees with real processes, and moves only when told to."""

    def __init__(self) -> None:
        self.time = float(int(time.time()))

    def __call__(self) -> float:
        return self.time

    def advance(self, seconds: float) -> None:
        self.time += seconds


def isolate(folder: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Give failmem a home in `folder`. The developer's own settings could sync it to a fleet."""
    for name in [name for name in os.environ if name.startswith("FAILMEM_")]:
        monkeypatch.delenv(name)
    home, user = folder / "failmem-home", folder / "failmem-user"
    for made in (home, user):
        made.mkdir(exist_ok=True)
    monkeypatch.setenv("FAILMEM_HOME", str(home))
    # Lessons and other tools' stores are found from the user's folder.
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    stores = ("CRUCIBLE_GRUDGE_DIR", "GOTCHA_STORE_DIR", "OPERATOR_PROFILE")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", *stores):
        monkeypatch.delenv(name, raising=False)
    return home


def faults(home: Path) -> list[str]:
    """What failmem kept out of the agent's way, and a test has to hear of."""
    return [f"{error.subject}: {error.message}" for error in Home(home).errors.recent(math.inf)]


@pytest.fixture
def failmem_clock() -> Clock:
    """The clock of `failmem_memory`."""
    return Clock()


@pytest.fixture
def failmem_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty `FAILMEM_HOME`, in force for this test and the processes that it starts."""
    return isolate(tmp_path, monkeypatch)


@pytest.fixture
def failmem_memory(tmp_path: Path, failmem_home: Path, failmem_clock: Clock) -> Iterator[Memory]:
    """An empty memory of the folder `tmp_path / "project"`, with the installed plugins.

    A session hides a plugin's exception, so this fails the test afterwards if there was one.
    """
    (project := tmp_path / "project").mkdir(exist_ok=True)
    with Memory(project, home=failmem_home, clock=failmem_clock) as memory:
        yield memory
    if logged := faults(failmem_home):
        pytest.fail("failmem logged faults:\n" + "\n".join(logged), pytrace=False)

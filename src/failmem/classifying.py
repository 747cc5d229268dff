"""Classifying one run, with no project and no record."""

from __future__ import annotations

import os
from functools import lru_cache

from failmem.home import Home
from failmem.model import Diagnosis, Run
from failmem.plugins import Plugins, installation_stamp
from failmem.runs import diagnose


def classify(command: str, *, exit_code: int | None = None, output: str = "") -> Diagnosis:
    """Say whether a command failed, and why. `exit_code` is None where it is not known."""
    plugins = _plugins(installation_stamp(), os.environ.get("FAILMEM_HOME"))
    return diagnose(plugins, Run(command, exit_code=exit_code, output=output or ""), None)[1]


@lru_cache(maxsize=1)
def _plugins(installation: str, home: str | None) -> Plugins:
    return Plugins(Home(home))

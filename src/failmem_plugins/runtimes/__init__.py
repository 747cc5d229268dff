"""The built-in runtime adapters. Each folder here holds one, as `RUNTIME` in its `__init__`.

A folder is named for its runtime. Its `__init__` translates payloads, and `results` says what a
tool's result means. Its `settings` and `transcripts` are slow to import, so no hook loads them.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from failmem import hookimpl

if TYPE_CHECKING:
    from failmem import Check, Runtime, Workspace


@hookimpl
def failmem_runtimes(name: str | None) -> Iterable[Runtime]:
    here = os.path.dirname(__file__)
    return [
        import_module(f"{__name__}.{folder}").RUNTIME
        for folder in sorted(os.listdir(here))
        if name in (None, folder.replace("_", "-"))
        and os.path.isfile(os.path.join(here, folder, "__init__.py"))
    ]


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    from failmem_plugins.runtimes.claude_code import RUNTIME, settings

    return settings.plugin_checks(RUNTIME, workspace)

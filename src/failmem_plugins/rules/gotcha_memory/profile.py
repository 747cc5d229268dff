"""The keys of `operator-profile.yaml` that gotcha-memory reads."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from failmem import FailmemError
from failmem._state.cache import cached_parse
from failmem._state.settings import flatten
from failmem.kit import parse_yaml, stamp

if TYPE_CHECKING:
    from failmem import Workspace
    from failmem._state.home import Home

_THRESHOLDS = ("gotchas.window_hours", "gotchas.min_count", "gotchas.top")
_STORES = ("paths.gotcha_store", "gotchas.store_dir")


def apply(workspace: Workspace, path: str, root: str | None) -> tuple[str, list[str]]:
    """Suggest its thresholds. Gives the store that it names, if inside `root`, and its faults."""
    values, problem = _read(workspace.home, path, stamp(path))
    problems = [problem] if problem else []
    for name in filter(values.__contains__, _THRESHOLDS):
        try:
            workspace.settings.suggest(name, values[name])
        except ValueError as error:
            problems.append(f"{path}: {name}: {error}")
    if not (named := next(filter(None, map(values.get, _STORES)), None)):
        return "", problems
    if not isinstance(named, str) or "\0" in named:
        return "", [*problems, f"{path}: the store must be one path"]
    folder = os.path.realpath(os.path.join(os.path.dirname(path), os.path.expanduser(named)))
    if root and not Path(folder).is_relative_to(root):
        outside = f"{path}: {named} lies outside the project; name it in GOTCHA_STORE_DIR"
        return "", [*problems, outside]
    return folder, problems


@lru_cache(maxsize=16)
def _read(home: Home, path: str, version: str) -> tuple[dict[str, Any], str]:
    try:
        return cached_parse(home, Path(path), _parse) or {}, ""
    except FailmemError as error:
        return {}, str(error)


def _parse(text: str) -> dict[str, Any]:
    """Only our keys, as the rest belongs to other tools and may hold secrets."""
    if not isinstance(content := parse_yaml(text) or {}, dict):
        raise ValueError("expected lines of `name: value`")
    values = dict(flatten(content))
    if section := next(filter(values.get, ("paths", "gotchas")), None):
        raise ValueError(f"`{section}` must hold lines of `name: value`")
    return {name: values[name] for name in _THRESHOLDS + _STORES if name in values}

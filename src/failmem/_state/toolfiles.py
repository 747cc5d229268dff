"""Where tools come from: plugins' values, and folders of tool files.

A hook is a new process, so each folder's index is kept in the cache until one of its files changes.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from failmem._model.records import stable_id
from failmem._model.tools import Tool
from failmem._state import files
from failmem._tools.catalog import Index, checked, index_of, pattern_faults, tool_from
from failmem._version import __version__

FILE_LIMIT = 256 * 1024
#: The indexes that this process has read, by folder, each after the stamp of its files.
_read: dict[Path, tuple[str, Index]] = {}


def checked_sources(given: Iterable[Any] | None) -> list[Tool | Path]:
    """What a plugin gave for `failmem_tools`. Raises for anything that is no tool or folder."""
    return [checked(one) if isinstance(one, Tool) else Path(one) for one in given or ()]


class ToolSources:
    def __init__(self, given: Sequence[Tool | Path], user_folder: Path, cache: Path) -> None:
        self._given = given
        self._user_folder = user_folder
        self._cache = cache

    def stamp(self) -> str:
        """It changes with the tools, but for a plugin's own files, which its version stands for."""
        values = [one for one in self._given if isinstance(one, Tool)]
        return stable_id(values, _stamp(self._user_folder))

    def indexes(self) -> list[Index]:
        return [
            index_of([one]) if isinstance(one, Tool) else self._folder_index(one)
            for one in self._given
        ]

    def faults(self) -> Iterator[tuple[str, str]]:
        for source in self._given:
            if isinstance(source, Tool):
                yield from ((source.name, fault) for fault in pattern_faults(source))
                continue
            for path in _tool_files(source):
                try:
                    yield from ((str(path), fault) for fault in pattern_faults(self._tool(path)))
                except (ValueError, OSError) as error:
                    yield str(path), str(error)

    def _folder_index(self, folder: Path) -> Index:
        stamp = _stamp(folder)
        if _read.get(folder, ("",))[0] != stamp:
            saved = self._cache / "tools" / f"{stable_id(folder)}.json"
            if (index := _saved_index(saved, stamp)) is None:
                index = index_of(
                    self._sound_tools(folder), built_in=folder.parent.name == "failmem_plugins"
                )
                if any(index):
                    with suppress(OSError):
                        files.write_file(saved, json.dumps([stamp, *index]))
            _read[folder] = stamp, index
        return _read[folder][1]

    def _sound_tools(self, folder: Path) -> Iterator[Tool]:
        """A file that cannot be used costs only itself, and `faults` names it."""
        for path in _tool_files(folder):
            with suppress(ValueError, OSError):
                yield self._tool(path)

    def _tool(self, path: Path) -> Tool:
        from failmem._text.yamltext import parse_yaml  # a hook takes tools from the cache

        if not path.is_file() or path.stat().st_size > FILE_LIMIT:
            raise ValueError(f"not a file of at most {FILE_LIMIT:,} bytes")
        parse: Callable[[str], Any] = parse_yaml if path.parent == self._user_folder else _shipped
        return tool_from(path.stem.lower(), parse(files.read_text(path)))


def _shipped(text: str) -> Any:
    """A plugin's file is trusted as its code is, so a faster reader without limits will do."""
    import yaml

    from failmem._text.yamltext import parse_yaml

    try:
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        return parse_yaml(text)  # which says what is wrong


def _tool_files(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    wanted = (name for name in names if name.lower().endswith((".yaml", ".yml")))
    return [folder / name for name in wanted if not name.startswith(".")]


def _stamp(folder: Path) -> str:
    return stable_id(__version__, *(f"{path} {files.stamp(path)}" for path in _tool_files(folder)))


def _saved_index(path: Path, stamp: str) -> Index | None:
    with suppress(OSError, ValueError, TypeError):
        known, steps, errors = json.loads(path.read_bytes())
        if known == stamp:
            return steps, errors
    return None

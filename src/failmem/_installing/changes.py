"""Finds, adds and removes an adapter's entries in a runtime's settings files."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import attrs

from failmem._installing import jsonfile, tomlfile
from failmem._installing.hooklines import calls_server, hook_line, hook_shell, is_ours
from failmem._model.errors import FailmemError
from failmem._model.records import stable_id
from failmem._model.runtime import Entry, Runtime, Setup
from failmem._state import files
from failmem._text.redaction import redact

SIZE_LIMIT = 64 << 20


def python_arguments(python: str, *arguments: str) -> tuple[str, ...]:
    """With -E and -P, no variable and no file of a project can stand in for a module."""
    return (python, "-E", "-P", "-m", "failmem", *arguments)


def full_setup(runtime: Runtime, project: Path | None, fast: bool = False) -> Setup:
    """The setup with everything on, for this interpreter."""
    shell, flags = hook_shell(runtime), ["--fast"] * fast
    hook = hook_line(python_arguments(sys.executable, "hook", runtime.name, *flags), shell)
    server = python_arguments(sys.executable, "mcp", "--runtime", runtime.name, *flags)
    return Setup(hook=hook, shell=shell, server=server, guard=True, project=project, fast=fast)


def can_be_fast(runtime: Runtime) -> bool:
    """Whether the runtime's hooks can call the MCP server."""
    return calls_server([entry.value for entry in runtime.entries(full_setup(runtime, None, True))])


def is_temporary() -> bool:
    """Whether this Python lives in a cache, as under `uvx` and `pipx run`."""
    return any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents)


def mcp_obstacle() -> str | None:
    """Why this Python cannot run the MCP server, and what to do about it."""
    source = shlex.quote(installed_from("mcp"))
    if find_spec("mcp") is None:
        return f"needs the extra `mcp`: install {source}"
    if (version := metadata.version("mcp")).startswith(("0.", "1.")):  # gptme pins such a one.
        return (
            f"cannot use the mcp {version} that is here: install {source} by itself, as pipx does"
        )
    return None


def installed_from(extra: str = "") -> str:
    """What to give pip for this same failmem. Its bare name could be a stranger's package."""
    name = f"failmem[{extra}]" if extra else "failmem"
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(metadata.distribution("failmem").read_text("direct_url.json") or "")
        system = f"{origin['vcs_info']['vcs']}+" if "vcs_info" in origin else ""
        return f"{name} @ {system}{redact(origin['url'])}"
    return f"{name} @ <where you got it>"


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FailmemError(f"{file}: {error.strerror}") from error
    except UnicodeError as error:
        raise FailmemError(f"{file}: it is not UTF-8; save it as UTF-8 and try again") from error
    except json.JSONDecodeError as error:
        raise FailmemError(f"{file}: it is not JSON ({error}); mend that and try again") from error
    except (ValueError, RecursionError) as error:
        raise FailmemError(f"{file}: {error}; mend that and try again") from error


class _WholeFile:
    """Edits a file that is all failmem's, such as a runtime's plugin, as if it were one entry."""

    @staticmethod
    def parse(text: str) -> Any:
        is_written_by_us = "`failmem install" in text.partition("\n")[0]
        return {"failmem": {"text": text}} if is_written_by_us else {}

    @staticmethod
    def add(text: str, entry: Entry, empties: object) -> str:
        if text.strip():
            raise ValueError("failmem needs this name, but `failmem install` did not write it")
        return str(entry.value["text"])

    @staticmethod
    def remove(text: str, entry: Entry, empties: object) -> str:
        return ""


def _editor(file: Path) -> Any:
    return {".toml": tomlfile, ".js": _WholeFile}.get(file.suffix, jsonfile)


def _text(file: Path) -> str | None:
    if not file.exists():
        return None
    if file.stat().st_size > SIZE_LIMIT:
        raise ValueError(f"it is over {SIZE_LIMIT >> 20} MiB")
    return file.read_bytes().decode()


def read_settings(file: Path) -> dict[str, Any]:
    """A runtime's settings file, which is empty if it is missing."""
    with _blaming(file):
        data = _editor(file).parse(_text(file) or "")
        if not isinstance(data, dict):
            raise ValueError("it does not hold an object")
        return data


def _ours(data: Any, place: Entry) -> list[Any]:
    for depth, key in enumerate(place.keys):
        if not isinstance(data, dict):
            raise ValueError(f"{'.'.join(place.keys[:depth]) or 'the file'} is not an object")
        if key not in data:
            return []
        data = data[key]
    if place.listed and not isinstance(data, list):
        raise ValueError(f"{'.'.join(place.keys)} is not a list")
    return list(filter(is_ours, data)) if place.listed else [data]


def _places(runtime: Runtime, project: Path | None) -> dict[Path, list[Entry]]:
    """Everywhere that the adapter can put something: one entry for each file and keys."""
    places: dict[Path, list[Entry]] = {}
    setup = full_setup(runtime, project)
    entries = [*runtime.entries(setup), *runtime.former_entries(setup)]
    for place in {(entry.file, entry.keys): entry for entry in entries}.values():
        places.setdefault(place.file, []).append(place)
    return places


def installed(runtime: Runtime, project: Path | None) -> list[Entry]:
    """The entries that are there now, whichever release or interpreter wrote them."""
    found = []
    for file, places in _places(runtime, project).items():
        data = read_settings(file)
        with _blaming(file):
            found += [attrs.evolve(at, value=value) for at in places for value in _ours(data, at)]
    return found


@attrs.frozen
class Change:
    """A file before and after, with None for no file, and what it takes to undo the change."""

    file: Path
    before: str | None
    after: str | None
    added: Sequence[Entry]
    removed: Sequence[Entry]
    #: None when nothing of failmem's is left in the file.
    receipt: dict[str, Any] | None


def _receipt_path(home: Path, file: Path) -> Path:
    return home / "installs" / f"{stable_id(file)}.json"


def _receipt(home: Path, file: Path) -> dict[str, Any]:
    """What was there but empty before. It holds no settings, since those can be secret."""
    with suppress(OSError, ValueError):
        return dict(json.loads(_receipt_path(home, file).read_bytes()))
    missing = sum(not folder.exists() for folder in file.parents)
    return {"file": file.exists(), "new_folders": missing, "empties": {}}


def plan(
    runtime: Runtime, project: Path | None, wanted: Iterable[Entry], home: Path
) -> list[Change]:
    """The changes after which `wanted` is all that failmem has in the runtime's settings."""
    wanted, changes = list(wanted), []
    for file, places in _places(runtime, project).items():
        with _blaming(file):
            change = _plan_file(file, places, [e for e in wanted if e.file == file], home)
            if change.added or change.removed:
                if change.before is not None and not os.access(file, os.W_OK):
                    raise ValueError("it is read-only")
                changes.append(change)
    return changes


def _plan_file(file: Path, places: list[Entry], wanted: list[Entry], home: Path) -> Change:
    editor, before, receipt = _editor(file), _text(file), _receipt(home, file)
    text, added, removed = before or "", [], []
    data = editor.parse(text)
    for place in places:
        here = [entry for entry in wanted if entry.keys == place.keys]
        found = _ours(data, place)
        if here and found and not place.listed and isinstance(found[0], dict):
            # Keep what the user or the runtime has added to our object.
            here = [attrs.evolve(here[0], value={**found[0], **here[0].value})]
        if found == [entry.value for entry in here]:
            continue
        if found:
            text = editor.remove(text, place, receipt["empties"])
            if _ours(editor.parse(text), place):
                raise ValueError(f"{'.'.join(place.keys)} is written inline; remove it by hand")
            removed += [] if here else [place]
        for entry in here:
            text = editor.add(text, entry, receipt["empties"])
        added += here
    gone = not text and not receipt["file"] and not file.is_symlink()
    return Change(file, before, None if gone else text, added, removed, receipt if wanted else None)


def apply(change: Change, home: Path) -> None:
    receipt = _receipt_path(home, change.file)
    if change.receipt:
        with _blaming(receipt):
            files.write_file(receipt, json.dumps(change.receipt))
    with _blaming(change.file):
        if _text(change.file) != change.before:
            raise FailmemError(f"{change.file}: another program has just changed it; try again")
        if change.after is not None:
            files.write_file(change.file, change.after)
        else:
            change.file.unlink()
            with suppress(OSError):
                for folder in change.file.parents[: _receipt(home, change.file)["new_folders"]]:
                    folder.rmdir()
    if not change.receipt:
        with suppress(OSError):
            receipt.unlink()

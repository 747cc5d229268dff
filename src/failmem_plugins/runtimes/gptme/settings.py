"""Where failmem goes in gptme's settings, and whether gptme can load it."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from failmem import Check, Entry, Runtime, Setup, __version__
from failmem.kit.installing import installed_from, try_hook
from failmem_plugins.runtimes import settings as shared
from failmem_plugins.runtimes.payloads import Payload, table

NAME = "gptme"
_ASK_VERSION = (
    "from importlib.metadata import entry_points as points;"
    "print(points(group='gptme.plugins')['failmem'].dist.version)"
)


def _files(project: Path | None) -> tuple[Path, Path]:
    """The main settings, and the local ones on top, which gptme never rewrites by itself."""
    main = project / "gptme.toml" if project else Path.home() / ".config/gptme/config.toml"
    return main, main.with_suffix(".local.toml")


def present() -> bool:
    return _files(None)[0].parent.is_dir() or shutil.which("gptme") is not None


def entries(setup: Setup) -> Iterator[Entry]:
    _, local = _files(setup.project)
    yield Entry(file=local, keys=("plugin", "failmem"), value={"enabled": True})
    if setup.server:
        server = {"name": "failmem", **shared.server_fields(setup.server)}
        yield Entry(file=local, keys=("mcp", "servers"), value=server)


def checks(setup: Setup) -> Iterator[Check]:
    project = shared.project_of(setup)
    if setup.project and not _files(project)[0].exists():
        message = "gptme reads gptme.local.toml only beside a gptme.toml"
        yield _fault(message, f"create {_files(project)[0]}; it may be empty")
    layers = list(shared.readable([*_files(None), *_files(project)]))
    allowed = [(file, _setting(data, "plugins", "enabled")) for file, data in layers]
    lists = [(file, names) for file, names in allowed if isinstance(names, list) and names]
    if lists and not any("failmem" in names for _, names in lists):
        message = "gptme skips failmem, and its own lesson injector ignores session categories"
        yield _fault(message, f'add "failmem" to `enabled` under [plugins] in {lists[0][0]}')
    if setup.server and not any(_setting(data, "mcp", "enabled") for _, data in layers):
        yield Check(
            subject=NAME,
            status="note",
            message="MCP is off in gptme, so the model cannot record incidents or grudges by tool",
            remedy=f"set `enabled = true` under [mcp] in {_files(setup.project)[0]}",
        )


def _setting(data: Payload, section: str, key: str) -> object:
    return table(data, section).get(key)


def _fault(message: str, remedy: str) -> Check:
    return Check(subject=NAME, status="fault", message=message, remedy=remedy)


def _interpreter() -> str | None:
    """The Python that runs `gptme`: named in the script's first line, or else beside it."""
    if not (script := shutil.which("gptme")):
        return None
    with open(script, "rb") as file:
        named = Path(os.fsdecode(file.readline(4096)).removeprefix("#!").strip().split(" -")[0])
    if named.name.startswith("python") and named.is_file():
        return str(named)
    return shutil.which("python", path=Path(script).resolve().parent)


def loading_checks(runtime: Runtime) -> Iterator[Check]:
    source = shlex.quote(installed_from())
    if not (python := _interpreter()):
        message = "gptme is not on PATH, so whether it can load failmem is not known"
        remedy = f"install failmem into gptme's own environment: pipx inject gptme {source}"
        yield Check(subject=NAME, status="note", message=message, remedy=remedy)
        return
    remedy = f"uv pip install --python {shlex.quote(python)} {source}"
    if "pipx" in python:
        remedy = f"pipx inject --force gptme {source}"
    elif shutil.which("pip", path=Path(python).parent):
        remedy = f"{shlex.quote(python)} -m pip install {source}"
    asked = subprocess.run([python, "-E", "-P", "-c", _ASK_VERSION], capture_output=True)
    if asked.returncode:
        yield _fault("failmem is not in gptme's own environment, where it must run", remedy)
        return
    if (version := asked.stdout.decode(errors="replace").strip()) != __version__:
        message = f"gptme has failmem {version}, and this is {__version__}"
        yield Check(subject=NAME, status="note", message=message, remedy=remedy)
    yield from try_hook(runtime, [python, "-E", "-P", "-m", "failmem", "hook", NAME], remedy)

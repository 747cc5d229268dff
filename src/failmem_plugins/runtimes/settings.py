"""What installing has in common among the runtimes whose hooks are commands."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from failmem import Check, Entry, FailmemError, Setup
from failmem.kit import find_checkout
from failmem.kit.installing import read_settings
from failmem_plugins.runtimes.payloads import Payload

#: Some runtimes pass on only the variables that are named.
VARIABLES = [
    *("FAILMEM_HOME", "FAILMEM_DISABLE", "FAILMEM_CATEGORY", "CRUCIBLE_GRUDGE_DIR"),
    *("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"),
]
#: What a hook needs besides.
HOOK_VARIABLES = [*VARIABLES, "FAILMEM_SYNC_URL", "FAILMEM_GUARD", "CI"]
#: Well past the hook's own deadline. Gemini CLI wants milliseconds.
TIMEOUT_SECONDS = 10


def any_of(*tools: str) -> str:
    """A matcher. Unanchored, `Write` would start a process for `TodoWrite` too."""
    return f"^({'|'.join(tools)})$"


def hook_entries(
    file: Path, matchers: Mapping[str, str | None], handler: Mapping[str, object]
) -> Iterator[Entry]:
    for event, matcher in matchers.items():
        group = {"matcher": matcher} if matcher else {}
        value = {**group, "hooks": [{"type": "command", **handler}]}
        yield Entry(file=file, keys=("hooks", event), value=value)


def served_entries(
    file: Path, matchers: Mapping[str, str | None], fields: Mapping[str, Iterable[str]]
) -> Iterator[Entry]:
    """The hooks of a fast install. `fields` names what to send of each event's payload."""
    for event in filter(fields.__contains__, matchers):
        names = ("hook_event_name", "session_id", "transcript_path", "cwd", *fields[event])
        call = {"server": "failmem", "tool": "hook", "input": {n: f"${{{n}}}" for n in names}}
        handler = {"type": "mcp_tool", **call, "timeout": TIMEOUT_SECONDS}
        yield from hook_entries(file, {event: matchers[event]}, handler)


def server_fields(server: tuple[str, ...]) -> dict[str, object]:
    return {"command": server[0], "args": list(server[1:])}


def has_hook(settings: object) -> bool:
    """Whether a piece of a runtime's settings holds one of failmem's hooks."""
    return any(mark in repr(settings) for mark in (" -m failmem hook ", "'-m', 'failmem', 'hook'"))


def readable(files: Iterable[Path]) -> Iterator[tuple[Path, Payload]]:
    """Settings that failmem only looks at. One that is broken is the runtime's to report."""
    for file in dict.fromkeys(files):
        with suppress(FailmemError):
            yield file, read_settings(file)


def ignored(runtime: str, file: Path, encoding: str) -> Iterator[Check]:
    """Some runtimes pass over a file that is not strict JSON, and all the hooks in it."""
    for _ in readable([file] if file.exists() else []):
        content = file.read_text(encoding)
        try:
            json.loads(content.strip() or "{}")
        except ValueError:
            cause = "the byte order mark (BOM)" if content[0] == "\ufeff" else "the comments"
            message = "the runtime ignores the file that holds the hooks, as it is not plain JSON"
            remedy = f"remove {cause} from {file}"
            yield Check(subject=runtime, status="fault", message=message, remedy=remedy)


def forbidden(runtime: str, file: Path, managed: Payload, *switches: str) -> Iterator[Check]:
    """An administrator's settings can allow only their own hooks, or none."""
    if not has_hook(managed) and (switch := next(filter(managed.get, switches), None)):
        yield Check(
            subject=runtime,
            status="fault",
            message=f"{switch} in {file} keeps your own hooks from running",
            remedy="ask the machine's administrator to add failmem's hooks there",
        )


def project_of(setup: Setup) -> Path:
    """The project in hand, whose settings apply on top of the user's."""
    here = Path.cwd()
    checkout = find_checkout(here)
    return setup.project or (checkout.root if checkout else here)


def second_injectors(runtime: str, files: Iterable[Path]) -> Iterator[Check]:
    for file, settings in readable(files):
        if "match-lessons" in json.dumps(settings.get("hooks")):
            yield Check(
                subject=runtime,
                status="fault",
                message="gptme-contrib's hook is a second injector, so lessons arrive twice",
                remedy=f"remove the match-lessons hooks from {file}; failmem reads those lessons",
            )

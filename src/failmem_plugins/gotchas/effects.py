"""What a command does to its surroundings: whether it changes, installs or waits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from failmem import Record
from failmem._text.untrusted import word_set
from failmem_plugins.gotchas.lines import (
    LOOKERS,
    SCAFFOLDING,
    head,
    is_flag,
    line_of,
    stored_run,
)

if TYPE_CHECKING:
    from failmem import Run, Workspace
    from failmem.kit import Step
    from failmem_plugins.gotchas.lines import Line

_READING = word_set(
    "status log diff show blame grep ls-files ls-tree rev-parse describe view list ls ps logs"
    " inspect info version help check-ignore"
)
_SETTING = ("export", "unset", "source", ".")
_MANAGERS = word_set(
    "pip pipx uv poetry pdm pipenv conda mamba micromamba npm pnpm yarn bun deno cargo go gem"
    " bundle composer brew apt apt-get apk dnf yum zypper pacman snap choco winget scoop mise"
    " asdf rustup dotnet nix-env playwright"
)
_INSTALLING = frozenset(("install", "add", "sync", "ci", "i", "get", "tidy", "-S", "--with"))
_WAITING = frozenset(("sleep", "wait", "watch", "ping", "nc", "pg_isready", "pgrep"))
_PROGRESS = r"(?i)\b(?:status|checks|watch|wait|poll|health\w*|ready\w*|ping|rollout)\b"
#: So many records between two runs are read. With more, something has surely changed.
_BETWEEN = 60
#: So many of a session's runs are searched for what set up its shell.
_SESSION = 300


def only_looks(command: Step) -> bool:
    """True only for what is known to change nothing."""
    argv, names = command.argv, head(command)
    if command.written or not argv or command.program in _SETTING:
        return False
    if command.program in LOOKERS | SCAFFOLDING:
        edits = command.program in ("sed", "awk") and any(
            re.match(r"-[a-zA-Z]*i|--in-place", word) for word in argv
        )
        return not edits and {"-delete", "-exec"}.isdisjoint(argv)
    return asks_about_itself(command) or (
        len(names) > 1 and names[-1] in _READING and "run" not in names
    )


def asks_about_itself(command: Step) -> bool:
    rest = command.argv[1:]
    # After a pipe, as in `| cat -v` or `| sort -h`, a lone letter is an ordinary flag.
    short = rest in (["-h"], ["-V"], ["-v"]) and command.before != "|"
    named = rest == ["help"] or rest[:1] == ["version"]
    return short or named or not {"--help", "--version"}.isdisjoint(rest)


def prepares(command: Step) -> bool:
    """Whether a step sets up the shell, in a way that the next session's shell will lack."""
    return command.program in _SETTING or head(command) in (("nvm", "use"), ("conda", "activate"))


def preparations(workspace: Workspace, session: str | None, start: float) -> list[str]:
    """The steps with which a session has set up its shell since `start`, latest first."""
    rows = workspace.db.execute(
        "SELECT line FROM (SELECT line, json_extract(line, '$.data.command') AS command"
        "  FROM records WHERE session = ? AND time > ? AND +type = 'success' ORDER BY time LIMIT ?)"
        " WHERE command LIKE '%source %' OR command LIKE '%export %' OR command LIKE '%activate%'"
        " OR command LIKE '%nvm use%' OR command LIKE '%unset %' OR command LIKE '. %'",
        (session, start, _SESSION),
    )
    runs = filter(None, (stored_run(Record.from_json(text)) for (text,) in rows))
    return [
        " ".join(map(line.typed, step.words))
        for line in map(line_of, runs)
        for step in line.commands
        if prepares(step)
    ][::-1]


def installed(words: list[str]) -> list[str] | None:
    """The packages that a step installs: none for all of a project's, None if it is no install."""
    names = [word.rpartition("/")[2].rstrip("0123456789.") for word in words[:4]]
    manager = next((at for at, name in enumerate(names) if name in _MANAGERS), None)
    for at in range(manager + 1, min(len(words), manager + 4)) if manager is not None else ():
        if words[at] in _INSTALLING:
            rest = words[at + 1 :]
            listed = not {"-r", "-e", "--requirement", "."}.isdisjoint(rest)
            return [] if listed else [word for word in rest if not is_flag(word)]
    return None


def provides(package: str, name: str, *, loosely: bool) -> bool:
    """Whether a package is called for `name`. A module's may have more to it, as PyYAML does."""
    bare = re.sub(r"(?<=.)(?:@|[=<>~\[]).*", "", package).lower().replace("_", "-")
    name = name.lower().replace("_", "-")
    if name in (bare, bare.rpartition("/")[2]):
        return True
    name = name.partition(".")[0]
    return loosely and (name in bare.split("-") or bare in (f"py{name}", f"{name}py", name))


def waits(line: Line) -> bool:
    return any(command.program in _WAITING for command in line.commands)


def polls(line: Line, *, red: bool) -> bool:
    """Whether a line asks how something else is getting on, so that its answer may change."""
    # What a red test or build is called says nothing: `go test ./health` asks for no status.
    steps = (command for command in line.commands if command.program != "git")
    asked = (" ".join(head(step) if red else step.argv[:4]) for step in steps)
    return waits(line) or any(re.search(_PROGRESS, words) for words in asked)


def between(workspace: Workspace, session: str | None, start: float, end: float) -> list[Record]:
    """A session's runs and edits between two times, latest first, by any of its agents."""
    rows = workspace.db.execute(
        "SELECT line FROM records WHERE session = ? AND time > ? AND time < ?"
        " AND +type IN ('success', 'failure', 'edit') ORDER BY time DESC LIMIT ?",
        (session, start, end, _BETWEEN),
    )
    return [Record.from_json(line) for (line,) in rows]


def changes(records: list[Record]) -> Iterator[Record]:
    """Those of `between`'s records that may have changed something."""
    for record in records:
        run = stored_run(record) if record.type != "edit" else None
        if run is None or _may_change(run, failed=record.type == "failure"):
            yield record
    if len(records) >= _BETWEEN:
        yield records[-1]


def rewrote(records: list[Record], name: str) -> bool:
    """Whether one of `between`'s records wrote a file that has this name."""
    for record in records:
        files = record.data.get("files") if record.type == "edit" else None
        if record.type != "edit" and (run := stored_run(record)) and name in run.command:
            files = [file for step in line_of(run).commands for file in step.written]
        if isinstance(files, list) and any(f"/{file}".endswith(f"/{name}") for file in files):
            return True
    return False


def _may_change(run: Run, *, failed: bool) -> bool:
    if run.tool != "shell":
        return not failed
    acting = [command for command in line_of(run).commands if not only_looks(command)]
    # A lone step that failed has as a rule done nothing, but a formatter fails having written.
    if failed and len(acting) == 1 and not acting[0].written:
        return re.search(r"fix|write|format|fmt|pre-commit|install", run.command) is not None
    return bool(acting)

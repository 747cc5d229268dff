"""A call of a tool, and what its result means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

import attrs

from failmem._model.records import Record

Nature = Literal["lasting", "passing", "work"]


@attrs.frozen
class Run:
    """One call of a tool. Before it has run, `exit_code` is None and `output` is empty."""

    command: str
    exit_code: int | None = attrs.field(default=None, kw_only=True)
    output: str = attrs.field(default="", kw_only=True)
    cwd: str | None = attrs.field(default=None, kw_only=True)
    tool: str = attrs.field(default="shell", kw_only=True)
    description: str | None = attrs.field(default=None, kw_only=True)
    #: What the command was typed in: `powershell`, `cmd`, or an empty text for a POSIX shell.
    shell: str = attrs.field(default="", kw_only=True)
    #: True if the agent asked to run it outside its runtime's sandbox.
    unsandboxed: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen(kw_only=True)
class Family:
    """A row of the family table.

    `patterns` are regular expressions, searched in each line of output. `nature` says whether the
    cause stays until something is changed, passes by itself, or is ordinary work. `reason` says
    why the family exists.
    """

    name: str
    patterns: Sequence[str] = ()
    strategy: str = "escalate"
    advice: str = ""
    severity: int = 50
    nature: Nature = "lasting"
    reason: str = ""


@attrs.frozen(kw_only=True)
class Diagnosis:
    """What a run's result means. Repeats of one failure share a `fingerprint`."""

    failed: bool
    family: str = "unknown"
    fingerprint: str = ""
    key_line: str = ""
    strategy: str = "retry"
    advice: str = ""
    severity: int = 35
    nature: Nature = "work"
    #: Which of the command's steps failed, by its place among them, if that can be told.
    step: int | None = None
    #: The error's `kind`, and what it names, such as a `program` or `flag`. See docs/tools.md.
    facts: Mapping[str, str] = attrs.field(factory=dict, hash=False)


def run_of(record: Record) -> Run:
    """The run in a `failure` or `success` record."""
    data = record.data
    return Run(
        data.get("command") or "",
        exit_code=data.get("exit_code"),
        output=data.get("excerpt") or "",
        cwd=data.get("cwd"),
        tool=data.get("tool") or "shell",
        description=data.get("description"),
        shell=data.get("shell") or "",
        unsandboxed=bool(data.get("unsandboxed")),
    )

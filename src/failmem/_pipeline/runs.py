"""From a raw run to what may be kept of it: classified, redacted and cut."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, cast

import attrs

from failmem._model.runs import Diagnosis, Run
from failmem._model.tools import Tools
from failmem._model.workspace import Project, Workspace
from failmem._state.leaks import REDACTED, redact_run
from failmem._state.plugins import Plugins
from failmem._state.workspace import LocalWorkspace
from failmem._text.heredocs import without_bodies
from failmem._text.redaction import (
    NAME_LIMIT,
    clean,
    plain,
    redact_together,
    secrets_from_environment,
)
from failmem._text.shell import parse_shell
from failmem._text.untrusted import cut_middle, one_line, printable, without_injected
from failmem._version import __version__

#: In characters. Longer text is read at both ends, and its middle is passed over.
OUTPUT_LIMIT = 1_000_000
STORED_COMMAND_LIMIT = 10_000
EXCERPT_LIMIT = 2_000
_KEY_LINE_LIMIT = 400
FILES_LIMIT = 1_000
_LAUNCHES = {("-m", "failmem"), ("run", "failmem"), ("uvx", "failmem")}

Paths = Iterable[str | os.PathLike[str]]


def paths(files: Paths, project: Project, folder: str = "") -> tuple[str, ...]:
    files = [files] if isinstance(files, str | os.PathLike) else islice(files, FILES_LIMIT)
    return tuple(
        dict.fromkeys(clean(project.relative(os.path.join(folder, path))) for path in files)
    )


def is_failmem(run: Run) -> bool:
    """Whether the run shows failmem's own text, or is one that `failmem run` records itself."""
    if "failmem" not in run.command or run.tool != "shell":
        return False
    return any(
        command.program == "failmem"
        or any(pair in _LAUNCHES for pair in pairwise(command.argv[:4]))
        for command in parse_shell(run.command, run.shell).steps
    )


def prepare(plugins: Plugins, run: Run, project: Project | None) -> Run:
    """The run as plugins may see it, without its output."""
    redacted = _redacted if len(run.command) > NAME_LIMIT else _redacted_short
    command, description = redacted(plugins.tools, run.command, run.description or "", run.shell)
    cwd = clean(project.relative(run.cwd)) if run.cwd and project else None
    return attrs.evolve(run, command=command, output="", cwd=cwd, description=description)


def _redacted(tools: Tools, command: str, description: str, shell: str) -> tuple[str, str | None]:
    operands = partial(tools.secrets, shell=shell)
    command, description = redact_together(plain(command), [plain(description)], operands)
    return cut_middle(command, STORED_COMMAND_LIMIT), one_line(description, 200) or None


# Short commands come again and again.
_redacted_short = lru_cache(maxsize=1024)(_redacted)


def _shortened(run: Run) -> Run:
    description = one_line(run.description, 200) if run.description else None
    command = cut_middle(run.command, STORED_COMMAND_LIMIT)
    return attrs.evolve(run, command=command, description=description)


def diagnose(plugins: Plugins, run: Run, project: Project | None) -> tuple[Run, Diagnosis]:
    """Classify a finished run. Of its output, only an excerpt is kept, and none on success."""
    kept = prepare(plugins, run, project)
    output = without_injected(cut_middle(run.output, OUTPUT_LIMIT))
    diagnosis = plugins.classify(read := attrs.evolve(kept, output=output))
    is_cut = len(kept.command) > STORED_COMMAND_LIMIT  # The cut may have hidden a heredoc's start.
    if not (diagnosis.failed or diagnosis.key_line or run.exit_code or is_cut):
        return _without_heredocs(kept), diagnosis
    # An output that is no failure may be an answer, such as "nothing to commit", for a lesson.
    output = printable(output) if diagnosis.failed else plain(output) * bool(run.exit_code)
    description = run.description and plain(run.description)
    whole = attrs.evolve(kept, command=plain(run.command), output=output, description=description)
    whole = redact_run(whole, plugins.tools, secrets_from_environment(output) if output else ())
    if diagnosis.failed and (whole.output != output or _shortened(whole).command != read.command):
        # A classifier may cut a line through a secret, so it reads the redacted text again.
        diagnosis = attrs.evolve(plugins.classify(_shortened(whole)), failed=True)
    key_line = clean(diagnosis.key_line)[:_KEY_LINE_LIMIT]
    facts = {name: clean(str(text), _KEY_LINE_LIMIT) for name, text in diagnosis.facts.items()}
    kept = _shortened(_without_heredocs(whole))
    only_shown = diagnosis.failed and _only_shows(kept, plugins.tools)
    excerpt = key_line if only_shown else _excerpt(kept.output, key_line)
    diagnosis = attrs.evolve(diagnosis, key_line=key_line, facts=facts)
    return attrs.evolve(kept, output=excerpt), diagnosis


def _without_heredocs(run: Run) -> Run:
    command, output = without_bodies(run.command, run.output)
    return run if command == run.command else attrs.evolve(run, command=command, output=output)


def _only_shows(run: Run, tools: Tools) -> bool:
    """Whether all that a run printed, but for an error, is the text of files and logs."""
    steps = parse_shell(run.command, run.shell).steps if run.tool == "shell" else ()
    shows = any(tools.lookup("shows", tools.launched(step)) for step in steps)
    return shows and all(tools.effect(step) == "looks" for step in steps)


def _excerpt(output: str, key_line: str) -> str:
    """The start, the lines round the key line, and the end."""
    if len(output := output.strip("\n")) <= EXCERPT_LIMIT:
        return output
    at = output.find(key_line[:80]) if key_line else -1
    if at < 0:
        return cut_middle(output, EXCERPT_LIMIT)
    spans = [(0, 300), (max(0, at - 500), at + 700), (len(output) - 500, len(output))]
    text, reached = "", 0
    for start, end in spans:
        if start > reached:
            text += "\n[...]\n"
            if start < (line := output.find("\n", start) + 1) <= (at if start <= at else end - 50):
                start = line
        text += output[max(start, reached) : end]
        reached = max(reached, end)
    return text


def _names(text: str, folder: Path) -> bool:
    """On Windows, a folder is named in any case, with either slash, and after `C:` or `/c`."""
    return os.path.normcase(os.path.splitdrive(folder)[1]) in os.path.normcase(text)


def run_data(
    run: Run, diagnosis: Diagnosis, project: Project, reading_id: str = ""
) -> dict[str, Any]:
    """The data of a `failure` or `success` record. `reading_id` names what made the diagnosis."""
    data: dict[str, Any] = {"command": run.command, "exit_code": run.exit_code, "tool": run.tool}
    data |= {
        name: value
        for name in ("cwd", "description", "shell", "unsandboxed")
        if (value := getattr(run, name))
    }
    # So that absolute paths in these texts can be understood in another checkout.
    if project.root and _names(run.command + run.output, project.root):
        data["root"] = str(project.root)
    if diagnosis.failed:
        data |= {"excerpt": run.output, "classified_by": __version__, "read_with": reading_id}
        data |= attrs.asdict(diagnosis, filter=attrs.filters.exclude("failed"))
    return data | REDACTED


def failure_data(workspace: Workspace, run: Run) -> dict[str, Any] | None:
    """The redacted data of a `failure` record for a raw run, or None if it did not fail."""
    plugins, project = cast(LocalWorkspace, workspace).plugins, workspace.project
    run, diagnosis = diagnose(plugins, run, project)
    return run_data(run, diagnosis, project, plugins.reading_id) if diagnosis.failed else None

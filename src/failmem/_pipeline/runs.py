"""From a raw run to what may be kept of it: classified, redacted and cut."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Any

import attrs

from failmem._model.runs import Diagnosis, Run
from failmem._model.workspace import Project
from failmem._state.plugins import Plugins
from failmem._text.redaction import (
    clean,
    redact,
)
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
    from failmem._text.shell import parse_shell

    return any(
        command.program == "failmem"
        or any(pair in _LAUNCHES for pair in pairwise(command.argv[:4]))
        for command in parse_shell(run.command).steps
    )


def prepare(run: Run, project: Project | None) -> Run:
    """The run as hooks may see it, without its output."""
    return Run(
        clean(run.command, STORED_COMMAND_LIMIT),
        exit_code=run.exit_code,
        cwd=clean(project.relative(run.cwd)) if run.cwd and project else None,
        tool=run.tool,
        description=one_line(clean(run.description), 200) if run.description else None,
    )


def diagnose(plugins: Plugins, run: Run, project: Project | None) -> tuple[Run, Diagnosis]:
    """Classify a finished run. Of its output, only an excerpt is kept, and none on success."""
    kept = prepare(run, project)
    output = without_injected(cut_middle(run.output, OUTPUT_LIMIT))
    diagnosis = plugins.classify(attrs.evolve(kept, output=output))
    if not diagnosis.failed:
        if run.exit_code:  # an answer, such as "nothing to commit", which a lesson may be about
            kept = attrs.evolve(kept, output=clean(output, EXCERPT_LIMIT))
        if diagnosis.key_line:
            diagnosis = attrs.evolve(diagnosis, key_line=clean(diagnosis.key_line, _KEY_LINE_LIMIT))
        return kept, diagnosis
    plain = printable(output)
    if (redacted := redact(plain)) != plain:
        # A classifier may cut a line through a secret, so it reads the redacted text again.
        diagnosis = plugins.classify(attrs.evolve(kept, output=redacted))
    key_line = redact(diagnosis.key_line)[:_KEY_LINE_LIMIT]
    facts = {name: clean(str(text), _KEY_LINE_LIMIT) for name, text in diagnosis.facts.items()}
    diagnosis = attrs.evolve(diagnosis, failed=True, key_line=key_line, facts=facts)
    return attrs.evolve(kept, output=_excerpt(redacted, key_line)), diagnosis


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


def run_data(
    run: Run, diagnosis: Diagnosis, project: Project, reading_id: str = ""
) -> dict[str, Any]:
    """The data of a `failure` or `success` record. `reading_id` names what made the diagnosis."""
    data: dict[str, Any] = {"command": run.command, "exit_code": run.exit_code, "tool": run.tool}
    data |= {name: value for name in ("cwd", "description") if (value := getattr(run, name))}
    # So that absolute paths in these texts can be understood in another checkout.
    if project.root and str(project.root) in run.command + run.output:
        data["root"] = str(project.root)
    if diagnosis.failed:
        data |= {"excerpt": run.output, "classified_by": __version__, "read_with": reading_id}
        data |= attrs.asdict(diagnosis, filter=attrs.filters.exclude("failed"))
    return data

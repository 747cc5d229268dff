"""`failmem fix`: the user's word on what a gotcha's fix is."""

from __future__ import annotations

import shlex
from argparse import REMAINDER, ArgumentParser, Namespace
from typing import TYPE_CHECKING

from failmem import Command, FailmemError

if TYPE_CHECKING:
    from failmem import Record, Workspace
    from failmem_plugins.gotchas.causes import Cause
    from failmem_plugins.gotchas.edits import Edit


def _configure(parser: ArgumentParser) -> None:
    from failmem._cli.items import add_id

    parser.usage = "failmem fix [-h] [--project NAME] ID (COMMAND ... | --none)"
    add_id(parser)
    parser.add_argument("--none", action="store_true", help="offer no fix for this gotcha")
    parser.add_argument(
        "words",
        nargs=REMAINDER,
        metavar="COMMAND",
        help="the command that failed as it should be, or only what replaces the blamed part",
    )


def _run(arguments: Namespace, here: Workspace) -> int:
    from failmem._cli.items import named_item, safe
    from failmem.kit import clean
    from failmem.kit.terminal import paragraph
    from failmem_plugins.gotchas import trust, wording
    from failmem_plugins.gotchas.knowledge import Gotcha

    words = arguments.words[arguments.words[:1] == ["--"] :]
    none = arguments.none or arguments.words == ["--none"]
    text = (
        ""
        if arguments.words == ["--none"]
        else " ".join(words)
        if len(words) < 2
        else shlex.join(words)
    )
    if none == bool(text.strip()):
        raise FailmemError("give either the command as it should be, or --none")
    with named_item(arguments, here) as (workspace, item):
        if item.hint.kind != "gotcha":
            raise FailmemError(f"{item.hint.id} is a {item.hint.kind}, and only a gotcha has a fix")
        gotcha = Gotcha(workspace, item.hint.id, workspace.now())
        failure = workspace.get(gotcha.record) if gotcha.record else None
        if failure is None or failure.data.get("tracked"):
            raise FailmemError("this gotcha was learned elsewhere; correct it there, or mute it")
        edit = None if none else _edit(workspace, gotcha.cause, failure, clean(text).strip())
        if edit and (objection := trust.objection_to(edit, gotcha.cause)):
            raise FailmemError(
                f"failmem never offers such a fix: {objection}. Write a rule instead"
            )
        data = {"failures": [failure.id], "edit": edit and edit.to_data(), "manual": True}
        workspace.append([workspace.record("fix", data)])
        told = wording.hint(Gotcha(workspace, gotcha.id, workspace.now())).text
    paragraph(("Agents are now told: ", "bold"), safe(told))
    return 0


def _edit(workspace: Workspace, cause: Cause, failure: Record, text: str) -> Edit:
    from failmem import Run
    from failmem.kit import run_of
    from failmem_plugins.gotchas import calls
    from failmem_plugins.gotchas.deriving import derive
    from failmem_plugins.gotchas.edits import Edit
    from failmem_plugins.gotchas.hitting import blamed_words, hit_steps
    from failmem_plugins.gotchas.lines import line_of, main_steps
    from failmem_plugins.gotchas.pairs import Failed

    run, blame = run_of(failure), cause.blame
    if run.tool != "shell":
        if edit := calls.derive(run.command, f"{run.command} {text}", text):
            return edit
        raise FailmemError(f"give the call with other arguments than in {run.command}")
    failed = line_of(run, failure.data.get("root"))
    line = line_of(Run(text, cwd=run.cwd), workspace.project.root)
    old_steps, new_steps = hit_steps(blame, failed) or main_steps(failed), main_steps(line)
    if len(new_steps) > 1 or not (old_steps and new_steps):
        raise FailmemError("give one command, with at most a `cd` or `source` before it")
    old = [failed.typed(word) for word in (*old_steps[0].prefix, *old_steps[0].words)]
    new = [line.typed(word) for word in (*new_steps[0].prefix, *new_steps[0].words)]
    if len(line.commands) > 1 or blame.kind == "glob":
        if found := derive(Failed(failed, blame, run.output), line):
            return found.edit
        raise FailmemError("give one command, with at most a `cd` or `source` before it")
    if line.commands[0].redirects:
        raise FailmemError("failmem never offers such a fix: it adds shell syntax")
    if old == new:
        raise FailmemError("that is the command that failed")
    start = _in_common(old, new)
    end = _in_common(old[start:][::-1], new[start:][::-1])
    blamed = [failed.typed(word) for word in blamed_words(blame, old_steps[0])[:1]]
    if blamed and not start and not end:
        return Edit(tuple(blamed), tuple(new))
    if start + end == len(old) and end:  # words were put in, and hold on to their neighbour
        start, end = (start - 1, end) if start else (0, end - 1)
    return Edit(tuple(old[start : len(old) - end]), tuple(new[start : len(new) - end]))


def _in_common(old: list[str], new: list[str]) -> int:
    """How many words two commands open with alike."""
    differing = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


COMMAND = Command(
    name="fix", help="correct the fix that a gotcha offers", run=_run, configure=_configure
)

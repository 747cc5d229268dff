"""How a gotcha is put to the agent. Output is only ever quoted, and commands are only ever code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from failmem import Budget, Hint
from failmem.kit import code, one_line, quote
from failmem_plugins.gotchas.edits import BACK

if TYPE_CHECKING:
    from failmem_plugins.gotchas.causes import Cause
    from failmem_plugins.gotchas.edits import Edit
    from failmem_plugins.gotchas.knowledge import Gotcha

HEADING = "GOTCHAS (learned from earlier failures here)"
BRIEFING = Budget(hints=8, characters=1500)
BUDGET = Budget(hints=3, characters=1000)
_PART_LIMIT = 70
_BRIEF_QUOTE = 70


def subject(cause: Cause) -> str:
    kind, _, word, folder = cause.blame
    if kind == "glob":
        return f"An unquoted {code(word)} in an argument"
    if kind == "doubled":
        return "The shell stays where a `cd` left it, and a path from the folder above then"
    text = code(cause.part or "a command", _PART_LIMIT)
    if kind == "module" and not cause.part.endswith(word):
        return f"Importing {code(word, _PART_LIMIT)} in {text}"
    # Where a script or target is missing at the root, that goes without saying.
    plain = folder is None or (folder == "." and kind in ("subcommand", "program"))
    return text if plain or folder is None else f"{text} in {_place(folder)}"


def _place(folder: str) -> str:
    if folder == ".":
        return "the project's root"
    return code(folder if len(folder) <= _PART_LIMIT else "…" + folder[-_PART_LIMIT + 1 :])


def remedy(edit: Edit, cause: Cause) -> str:
    if edit.quote:
        return "putting the argument in quotes"
    if edit.folder == BACK:
        return "going back up first"
    if edit.folder:
        return f"running it in {_place(edit.folder)}"
    if edit.first:
        return f"{code(edit.first)} first"
    joint = " " if cause.tool == "shell" else ", "
    old, new = joint.join(edit.old), joint.join(edit.new)
    if not new:
        return f"leaving out {code(old)}"
    if not old:
        return f"adding {code(new)}"
    if old == cause.part or edit.old[0] in cause.blame.head[:1]:
        return code(new)
    if edit.new[: len(edit.old)] == edit.old:
        return f"adding {code(joint.join(edit.added))}"
    return f"{code(new)} in place of {code(old)}"


def hint(gotcha: Gotcha, *, fix: str | None = None, why: str = "") -> Hint:
    cause, edit = gotcha.cause, gotcha.fix
    what = f"{subject(cause)} fails"
    opening = f"[{gotcha.count or gotcha.projects}x] {what}"
    full = f"{opening} with {quote(cause.key_line)}." if cause.key_line else f"{opening}."
    short = f"{opening} with {quote(one_line(cause.key_line, _BRIEF_QUOTE))}."
    ending = f" What worked: {remedy(edit, cause)}." if edit else ""
    advice = f" {one_line(gotcha.advice, 200)}".rstrip() if gotcha.repeated and not edit else ""
    ready = f" Run: {code(fix)}" if fix and "\n" not in fix and len(fix) <= 160 else ""
    return Hint(
        id=gotcha.id,
        kind="gotcha",
        title=one_line(f"{what}: {cause.key_line}" if cause.key_line else what, 140),
        text=full + ending + advice + ready,
        brief=short + ending if cause.key_line else None,
        fix=fix,
        why=why or _evidence(gotcha),
        heading=HEADING,
        score=gotcha.score,
        matched_by=(cause.blame.kind,),
        budget=BUDGET,
        records=gotcha.records(),
    )


def _evidence(gotcha: Gotcha) -> str:
    if gotcha.projects:
        return f"failed in {gotcha.projects} projects on this machine"
    times = "once" if gotcha.count == 1 else f"{gotcha.count} times"
    return f"failed {times} in {gotcha.sessions} session{'s' * (gotcha.sessions != 1)}"

"""Suggesting a grudge after a commit that fixes a bug."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from failmem import Budget, Hint
from failmem._state.git import git_folder
from failmem._text import shell
from failmem.kit import read_text, stable_id

if TYPE_CHECKING:
    from failmem import Situation, Workspace

_ID = stable_id("grudge reminder", length=12)
_FIX = r"(?i)\s*(?:\[[^\]]*\]\s*|[A-Z]+-\d+:?\s*)?(?:bug|hot)?fix(?:e[sd])?\b(?!-)"
_TRIVIAL = r"(?i)\b(?:typos?|spelling|lint(?:er|ing)?|whitespace|readme|docs|changelog)\b"
_TEXT = (
    "That commit fixed a bug. If it could come back, record it: `failmem grudge add"
    " --from-commit HEAD --root-cause '...' --signature '<the faulty code>'`."
)


def after_fix_commit(workspace: Workspace, situation: Situation) -> Iterator[Hint]:
    run, diagnosis = situation.run, situation.diagnosis
    if not run or run.exit_code or (diagnosis and diagnosis.failed):
        return
    messages = (_message(workspace, command) for command in shell.parse_shell(run.command).steps)
    told = "SELECT 1 FROM shown WHERE session = ? AND hint = ?"  # in any of the session's contexts
    subjects = (message.lstrip().partition("\n")[0] for message in messages)
    if any(re.match(_FIX, subject) and not re.search(_TRIVIAL, subject) for subject in subjects):
        again = workspace.db.execute(told, (situation.session, _ID)).fetchone()
        yield Hint(
            id=_ID,
            kind="grudge",
            title="Record this fix as a grudge",
            text=_TEXT,
            why="the commit's message says that it is a fix",
            heading="GRUDGES",
            budget=Budget(hints=5, characters=2000),
            held="already shown" if again else None,
        )


def _message(workspace: Workspace, command: shell.Step) -> str:
    """How the message starts, if the command makes a commit."""
    words = command.argv[1:]
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in ("-C", "-c") else 1 :]
    if command.program != "git" or words[:1] != ["commit"] or "--dry-run" in words:
        return ""
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if option := re.fullmatch(r"(?s)(?:-[aeinqsv]*m|--message=?)(.*)", word):
            return re.sub(r"\A\$\(\s*cat\s*<<.*\n", "", option[1] or following)
    for redirect in command.redirects:
        if redirect.operator.startswith("<<"):
            return redirect.target.text
    with suppress(OSError):
        if root := workspace.project.root:
            return read_text(git_folder(root) / "COMMIT_EDITMSG")
    return ""

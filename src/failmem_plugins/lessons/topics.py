"""Which lessons are about the same thing as a situation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from failmem._text import ranking
from failmem_plugins.lessons.source import Shelf

if TYPE_CHECKING:
    from failmem import Situation

#: A lesson is a page, so it shares more words with any text than a short document does.
_BAR = ranking.Bar(evidence=1.02, chance=0.8, doubt=0.5, familiar=0.5, phrase=0.9)
_LIMIT = 6


def search(shelf: Shelf, situation: Situation) -> list[ranking.Match]:
    """Best first. A match's `scope` and `key` are those of the lesson's file."""
    best: dict[tuple[int, str], ranking.Match] = {}
    for text in filter(None, _queries(situation)):
        for match in shelf.ask(_ranked, text):
            if match.score >= best.get((match.scope, match.key), match).score:
                best[match.scope, match.key] = match
    return sorted(best.values(), key=lambda match: (-match.score, match.key))


def _ranked(shelf: Shelf, text: str) -> list[ranking.Match]:
    return ranking.search(shelf.workspace.db, "lessons", list(shelf.folders), text, _LIMIT, _BAR)


def _queries(situation: Situation) -> Iterator[str]:
    run, diagnosis = situation.run, situation.diagnosis
    doing = [situation.prompt or ""]
    if run and run.command:
        from failmem_plugins.lessons.gist import gist

        # Of another tool, the command is its name and the shapes of its arguments.
        doing.append(gist(run.command) if run.tool == "shell" else run.command.partition("(")[0])
    output = run.output if run else ""
    yield "\n".join([*doing, output]).strip()
    if not diagnosis or diagnosis.family in ("unknown", "benign") or "\n" not in output.strip():
        return
    # In a long output, the line that names the cause would drown. Indented, it is quoted source.
    if f"    {diagnosis.key_line[:40]}" not in output.expandtabs(4):
        yield "\n".join([*doing, diagnosis.key_line])

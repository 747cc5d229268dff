"""What the words of a text say for each lesson, of which 1 is enough to show it.

Every prompt comes here once there are lessons, and most go no further.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from failmem._text.ranking import RELEVANT, Collection

if TYPE_CHECKING:
    from failmem import Workspace

CANDIDATES = 20
#: A lesson is a few sentences, so a task shares less with it than with a page.
_ENOUGH = 0.7 * RELEVANT
#: Less again if the task names its subject, a word that each further lesson on it makes commoner.
_ENOUGH_ON_SUBJECT = 0.3 * RELEVANT
#: How far outcomes can move a lesson's evidence, either way.
SWAY = 0.4


def norm(text: str) -> str:
    return " ".join(text.lower().split())


def exact(workspace: Workspace, texts: Iterable[str]) -> dict[str, float]:
    query = f"SELECT signature FROM incident_phrases WHERE phrase = ? ORDER BY 1 LIMIT {CANDIDATES}"
    rows = (row for text in texts for row in workspace.db.execute(query, (norm(text),)))
    return {signature: 0.0 for (signature,) in rows}


def lexical(workspace: Workspace, text: str) -> dict[str, float]:
    query = "SELECT term FROM incident_subjects WHERE signature = ?"
    evidence = {}
    for match in Collection(workspace.db, "incidents").search(text, CANDIDATES):
        named = any(term in match.terms for (term,) in workspace.db.execute(query, (match.key,)))
        evidence[match.key] = match.score / (_ENOUGH_ON_SUBJECT if named else _ENOUGH)
    return evidence


def of_prompt(workspace: Workspace, prompt: str) -> dict[str, dict[str, float]]:
    """Each channel's evidence, or nothing if even the best outcomes could not make it enough."""
    same, near = exact(workspace, [prompt]), lexical(workspace, prompt)
    promising = same or max(near.values(), default=0) * (1 + SWAY) >= 1
    return {"exact": same, "lexical": near} if promising else {}

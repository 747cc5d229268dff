"""Whether a fix that once worked has failed since."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from failmem_plugins.gotchas import lookup
from failmem_plugins.gotchas.causes import Cause
from failmem_plugins.gotchas.edits import is_applied
from failmem_plugins.gotchas.hitting import hit_steps
from failmem_plugins.gotchas.lines import line_of, stored_run

if TYPE_CHECKING:
    from failmem import Workspace
    from failmem_plugins.gotchas.blame import Blame
    from failmem_plugins.gotchas.edits import Edit
    from failmem_plugins.gotchas.knowledge import Gotcha

#: So many failures after a fix are read, and so many gotchas about one of its words.
_READ = 6


def is_refuted(workspace: Workspace, gotcha: Gotcha, edit: Edit, worked: float) -> bool:
    """`worked` is when it last did."""
    return _failed_with(workspace, gotcha, edit, worked) or _adds_a_gotcha(workspace, gotcha, edit)


def _failed_with(workspace: Workspace, gotcha: Gotcha, edit: Edit, worked: float) -> bool:
    """Whether the same error has since come from a command that had the fix."""
    if gotcha.last <= worked or not (edit.first or set(edit.old) < set(edit.new) or edit.folder):
        return False
    for id, time, _, blame in gotcha.standing[:_READ]:
        failure = workspace.get(id) if time > worked else None
        if not failure or (run := stored_run(failure)) is None:
            continue
        if all(word in run.command for word in (*edit.added, edit.first)):
            line = line_of(run, failure.data.get("root"))
            steps = hit_steps(blame, line)
            if steps and all(is_applied(edit, line, step) for step in steps):
                return True
    return False


def _adds_a_gotcha(workspace: Workspace, gotcha: Gotcha, edit: Edit) -> bool:
    """Whether the fix puts in a part that is known to fail."""
    blame = gotcha.cause.blame
    rows = workspace.db.execute(
        "SELECT cause FROM json_each(?) AS wanted CROSS JOIN gotchas AS g ON g.id IN ("
        "  SELECT gotcha FROM gotcha_keys WHERE key = wanted.value ORDER BY last DESC LIMIT ?)"
        " WHERE open AND nature = 'lasting' AND g.id != ?",
        (json.dumps(lookup.tokens(" ".join(edit.new))), _READ, gotcha.id),
    )
    others = (Cause.loads(text) for (text,) in rows)
    return any(other.named and _puts_in(edit, blame, other.blame) for other in others)


def _puts_in(edit: Edit, mended: Blame, other: Blame) -> bool:
    words = {*other.head, other.word}
    return (
        other.kind != "doubled"
        and other.folder in (None, mended.folder or ".")
        and words <= {*mended.head, *edit.new}
        and not words.isdisjoint(edit.added)
    )

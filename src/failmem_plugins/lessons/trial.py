"""Going without a hint on purpose, so that sessions with and without it can be compared."""

from __future__ import annotations

from failmem import Hint, Situation, Workspace
from failmem.kit import stable_id

#: The record that says with which chance a session's hints are withheld.
TRIAL = "withholding"
WITHHELD = "withheld"
HOLDOUT = "holdout"


def reason_to_withhold(workspace: Workspace, situation: Situation, hint: Hint) -> str | None:
    if hint.id.lower() in map(str.lower, workspace.settings["lessons.holdout"]):
        return HOLDOUT
    if situation.session is None or hint.guard:
        return None
    chance, kinds = _terms(workspace, situation)
    # From a digest, so that every process and subagent of the session draws the same.
    draw = int(stable_id(TRIAL, situation.session, hint.id, length=12), 16) / 16**12
    if draw >= chance or hint.kind not in kinds:
        return None
    if workspace.was_shown(hint.id, situation):
        return None  # before withholding was switched on
    return f"{WITHHELD}: by a draw with the chance {chance:g}"


def _terms(workspace: Workspace, situation: Situation) -> tuple[float, list[str]]:
    """The chance and the kinds, which stay as they were at the session's first draw."""
    id = stable_id(TRIAL, situation.session)
    if record := workspace.get(id):
        return float(record.data["chance"]), record.data["kinds"]
    chance = workspace.settings["lessons.withhold"]
    kinds = [kind.lower() for kind in workspace.settings["lessons.withhold_kinds"]]
    if chance:
        data = {"chance": chance, "kinds": kinds}
        try:
            workspace.append([workspace.record(TRIAL, data, id=id, situation=situation)])
        except OSError as error:
            workspace.report("store", error)
            return 0, []  # nothing would be learned from going without
    return chance, kinds

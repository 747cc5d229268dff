"""The loop breaker: the same failure again, with nothing changed in between."""

from __future__ import annotations

from typing import TYPE_CHECKING

from failmem import Hint
from failmem.kit import code, stable_id
from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.lines import line_of, stored_run
from failmem_plugins.gotchas.wording import BUDGET

if TYPE_CHECKING:
    from failmem import Record, Situation, Workspace
    from failmem_plugins.gotchas.knowledge import Gotcha

#: After so long a pause, the user may well have changed something.
_PAUSE_SECONDS = 1800
#: A cause that passes deserves another try after so long.
_RETRY_SECONDS = 30


def loop(workspace: Workspace, situation: Situation, gotcha: Gotcha) -> Hint | None:
    failure, run = situation.record, situation.run
    if failure is None or run is None or gotcha.count < 2:
        return None
    times, latest = 1, failure
    pause = _RETRY_SECONDS if gotcha.cause.nature == "passing" else _PAUSE_SECONDS
    for id, time, session, _ in gotcha.standing:
        if time >= failure.time or session != failure.session:
            continue
        if latest.time - time > pause:
            break
        if (earlier := workspace.get(id)) and _is_same(earlier, failure):
            if _anything_happened(workspace, earlier, latest):
                break
            times, latest = times + 1, earlier
    if times < 2 or effects.polls(line_of(run), red=gotcha.cause.family == "code"):
        return None
    command = code(gotcha.cause.command, 80)
    if times == 2:
        text = f"{command} failed the same way twice, with nothing changed in between."
        text += " Change something before you run it again."
    else:
        text = f"Stop: {command} has failed the same way {times} times, with nothing changed."
        text += " Read the error and take another approach, or ask the user."
    return Hint(
        id=stable_id("loop", gotcha.id, length=12),
        kind="gotcha",
        title=f"{command} is failing in a loop",
        text=text,
        why=f"{times} identical failures in a row",
        heading="LOOP",
        score=float(times),
        matched_by=("loop",),
        budget=BUDGET,
        repeat=True,
        records=gotcha.records(),
    )


def _is_same(one: Record, other: Record) -> bool:
    return one.agent == other.agent and all(
        one.data.get(name) == other.data.get(name) for name in ("command", "cwd", "fingerprint")
    )


def _anything_happened(workspace: Workspace, earlier: Record, later: Record) -> bool:
    records = effects.between(workspace, later.session, earlier.time, later.time)
    runs = (stored_run(record) for record in records if record.type != "edit")
    return any(effects.changes(records)) or any(
        run.command == later.data.get("command") or effects.waits(line_of(run))
        for run in runs
        if run
    )

"""Watching each run for how a job got past an earlier failure.

That goes to the log as an `episode` record, so that nothing learned depends on a journal.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from failmem import Run
from failmem.kit import stable_id
from failmem_plugins.gotchas.gotcha import Gotcha
from failmem_plugins.gotchas.parts import Blame
from failmem_plugins.gotchas.parts.operands import GLOB
from failmem_plugins.gotchas.retirement import doubt, weigh
from failmem_plugins.gotchas.sharing import share
from failmem_plugins.gotchas.steps import (
    ELIDED,
    Site,
    between,
    is_near,
    is_same_program,
    joined,
    sites,
    sites_of,
)

if TYPE_CHECKING:
    from failmem import Record, Situation, Workspace

#: An episode is given up after so many runs and edits, and keeps at most so many steps.
_EVENTS, _STEPS = 20, 6
#: A step that is this like the one that failed may be its job, done in another way.
_SIMILAR = 0.55


def observe(
    workspace: Workspace,
    situation: Situation,
    touched: Sequence[str],
    unmended: Sequence[tuple[str, float, str, float]],
) -> None:
    assert situation.record
    query = "SELECT blame FROM gotcha_failures WHERE record = ?"
    row = workspace.db.execute(query, (situation.record.id,)).fetchone()
    hit = Blame.loads(row[0]) if row else None
    if hit is None and situation.record.type == "failure":
        return  # It is not indexed, and must not be taken for a success.
    if hit:
        share(situation, Gotcha(workspace, hit.id, situation.time))
    if situation.record.data.get("unsandboxed"):
        return  # it shows nothing of what works inside the sandbox
    passed = _passed(workspace, situation, hit)
    done = {hit.id} if hit else set()
    for id, time, text, best in unmended:
        found = Blame.loads(text)
        if found.id not in done and (
            data := _episode(workspace, situation, found, time, passed, best)
        ):
            data["records"] = [id]
            name = stable_id("episode", id, situation.record.id)
            workspace.append([workspace.record("episode", data, id=name, situation=situation)])
            share(situation, Gotcha(workspace, found.id, situation.time))
            done.add(found.id)
    for id in touched:
        gotcha = Gotcha(workspace, id, situation.time)
        stands = gotcha.open and not (hit and id == hit.id)
        if stands and not weigh(gotcha, situation, passed, hit) and not hit and id not in done:
            doubt(situation, gotcha)


def _passed(workspace: Workspace, situation: Situation, hit: Blame | None) -> list[Site]:
    """The steps of the run in hand that were seen to start. A red test has at least been run."""
    line = sites(workspace, situation.run) if situation.run else []
    if hit and hit.at is None:
        return []
    if hit and hit.at is not None:
        before = [site for site in line[: hit.at] if site.step.after == "&&"]
        line = before + line[hit.at : hit.at + 1] * (hit.family == "code" and hit.nature == "work")
    return [site for site in line if site.words and site.is_seen]


def _episode(
    workspace: Workspace,
    situation: Situation,
    found: Blame,
    time: float,
    passed: Sequence[Site],
    best: float,
) -> dict[str, Any] | None:
    """The episode that the run in hand ends, if it is more like the job than any before it."""
    run, failed = situation.run, bool(situation.diagnosis and situation.diagnosis.failed)
    if run is None or run.tool != found.tool:
        return None
    if run.tool != "shell":
        same = run.command.partition("(")[0] == found.command.partition("(")[0]
        wanted = same and not failed and run.command != found.command and found.nature != "passing"
        return {"worked": run.command, "likeness": 1} if wanted else None
    old = sites(workspace, Run(found.step, cwd=found.folder, shell=found.shell))[:1]
    if not (old and passed) or (failed and found.nature == "work" and found.family == "code"):
        return None
    likeness, _, site = max((_likeness(found, old[0], site), -site.at, site) for site in passed)
    if likeness <= best or likeness < _SIMILAR:
        return None
    records = between(workspace, situation, time, _EVENTS + 1)
    if len(records) > _EVENTS:
        return None
    steps, edited = _steps_between(workspace, found, records, site)
    changed = site.text != found.step or site.folder != found.folder
    red = found.nature == "work" and (edited or (found.family == "code" and likeness < 1))
    if red or not (changed or steps):
        return None
    data = {"worked": site.text, "folder": site.folder, "steps": steps, "edited": edited}
    return data | {"likeness": round(likeness, 2)} | _needs(workspace, found, site, steps)


def _likeness(found: Blame, old: Site, new: Site) -> float:
    """How surely a step that worked is the job of the one that failed, from 0 to 1."""
    was, now = old.core.argv, new.core.argv
    if new.asks_for_help and was[1:] != now[1:]:
        return 0
    if not (was or now):  # the same value, for a variable of another name
        return 0.9 * (old.text != new.text and old.text.split("=")[1:] == new.text.split("=")[1:])
    if was == now or old.argv == new.argv:
        return 1
    if not (was and now) or (found.family == "code" and found.nature == "work"):
        return 0
    if is_near("".join(was), "".join(now)) and len(was) != len(now):
        return 0.95  # as `docker-compose` and `docker compose`
    part = found.part
    if part.kind == "syntax":
        signs = re.search(r"[*?[]" if part.word == GLOB else re.escape(part.word), new.text)
        return 0.9 * bool(was[0] == now[0] and signs and not part.words_in(new))
    if found.source and new.source == found.source and new.step.program not in ("head", "tail"):
        return 0.9
    blamed = part.words_in(old)[:1] if part.kind != "step" else []
    wanted = set(re.findall(r"\w+", " ".join(word for word in was if word not in blamed)))
    share = len(wanted & set(re.findall(r"\w+", " ".join(new.argv)))) / max(len(wanted), 1)
    kin = part.kind == "program" and any(is_same_program(part.word, w.text) for w in new.words[:4])
    respelt = len(was) == len(now) and all(map(is_near, was, now))
    if kin or respelt or was[1:] == new.argv:
        share = max(share, 0.9)
    elif part.kind == "flag" and not old.operands and new.operands:
        share /= 2  # another use of the same program
    elif old.is_job_of(new) or (was[1:] and was[1:] == now[1:]):
        share = max(share, 0.6 + 0.3 * share)
    elif 0.25 < share < _SIMILAR and old.tools.equivalent(old.step, new.step):
        share = _SIMILAR
    # To look at a thing is not to run it.
    if share >= _SIMILAR and new.effect == "looks" != old.effect:
        return min(share, 0.95) * is_same_program(old.core.program, new.core.program)
    return min(share, 0.95)


def _steps_between(
    workspace: Workspace, found: Blame, records: Sequence[Record], worked: Site
) -> tuple[list[str], bool]:
    """The steps that could have been the cure, and whether anything else was changed."""
    edited = any(record.type == "edit" for record in records)
    ran = [site for r in records if r.type == "success" for site in sites_of(workspace, r)]
    failure = set(found.command.split(" && "))
    steps = []
    for site in (*ran, *worked.earlier):
        idle = (site.effect == "looks" or not site.argv) and not site.exported
        if idle or site.step.substituted or site.is_filter:
            continue
        if site.is_job_of(worked) or (site.text in failure and site.names != ("git", "add")):
            continue
        if site.names == ("git", "add"):  # a commit that is tried again is staged again
            steps += [f"git add {ELIDED}"] * ("modified" in found.phrase)
            continue
        fed = site.step.before == "|" or any(r.operator == "<<" for r in site.step.redirects)
        piped = fed or not all(other.is_filter for other in site.pipe)
        # A step that changes things may name files, and is of use only in obeying a rule.
        obeys = found.kind == "refusal" and site.step.program == worked.step.program
        if site.step.written or piped or (site.effect == "changes" and not obeys):
            edited = True
        else:
            steps.append(_located(site, worked))
    return list(dict.fromkeys(steps))[-_STEPS:], edited


def _located(site: Site, worked: Site) -> str:
    """A prior step as it can be run from where the job was."""
    here, there = worked.folder, site.folder
    if site.tools.folder(site.step) or not (here and there) or here == there or site.sets_up_shell:
        return site.text
    way = posixpath.relpath(f"/{there}", f"/{here}")
    if not re.fullmatch(r"[\w./-]+", way):
        return site.text
    if site.step.shell:  # there, a `cd` outlasts its brackets
        return joined([f"pushd {way}", site.text, "popd"], site.step.shell)
    return f"(cd {way} && {site.text})"


def _needs(workspace: Workspace, found: Blame, site: Site, steps: list[str]) -> dict[str, str]:
    """The folder or script of the project on which the cure rests, if it can be seen there."""
    root, folder = workspace.project.root, site.folder or "/"
    words = [word for text in (site.text, *steps) for word in text.split()[:2] if "/" in word]
    paths = [posixpath.join(folder, word) for word in words if word not in found.step]
    for path in map(posixpath.normpath, [folder] * (folder != found.folder) + paths):
        if root and not path.startswith(("~", "..")) and os.path.exists(root / path):
            return {"needs": path}
    return {}

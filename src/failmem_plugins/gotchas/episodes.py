"""What a run or an edit shows of earlier failures: how a job got past one, or that it has gone.

Both go to the log, as `episode` and `retirement` records, so that nothing depends on a journal.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

import attrs

from failmem import Run
from failmem.kit import run_of, stable_id
from failmem_plugins.gotchas import lookup, store
from failmem_plugins.gotchas.gotcha import DAY, LIFE_DAYS, Gotcha
from failmem_plugins.gotchas.parts import Blame, id_of
from failmem_plugins.gotchas.parts.names import Module, Program
from failmem_plugins.gotchas.parts.operands import GLOB, MissingPath, Parameter
from failmem_plugins.gotchas.remedies import to_edit
from failmem_plugins.gotchas.remedies.words import AddedWords, OtherWords, Quotes
from failmem_plugins.gotchas.steps import (
    ELIDED,
    INCIDENTAL,
    Site,
    flag_name,
    is_flag,
    is_same_program,
    joined,
    leaf,
    sites,
    sites_of,
    slashed,
)

if TYPE_CHECKING:
    from failmem import Record, Situation, Workspace

#: An episode is given up after so many runs and edits, and keeps at most so many steps.
_EVENTS, _STEPS = 20, 6
#: A step that is this like the one that failed may be its job, done in another way.
_SIMILAR = 0.55
#: After so many sessions, an error that may have gone unseen behind a pipe retires nothing.
_ESTABLISHED = 3
_SESSION_LIMIT = 400
_AT_ONCE_SECONDS = 300
_SYSTEM = ("brew", "apt", "apt-get", "apk", "dnf", "yum", "winget", "choco", "scoop")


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
    if hit:
        _share(situation, Gotcha(workspace, hit.id, situation.time))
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
            _share(situation, Gotcha(workspace, found.id, situation.time))
            done.add(found.id)
    for id in touched:
        gotcha = Gotcha(workspace, id, situation.time)
        stands = gotcha.open and not (hit and id == hit.id)
        if stands and (reason := _why_gone(gotcha, situation, passed, hit)):
            _retire(situation, gotcha, reason)
        elif stands and not hit and id not in done:
            _doubt(situation, gotcha)


def _passed(workspace: Workspace, situation: Situation, hit: Blame | None) -> list[Site]:
    """The steps of the run in hand that were seen to start. A red test has at least been run."""
    line = sites(workspace, situation.run) if situation.run else []
    if hit and hit.at is None:
        return []
    if hit and hit.at is not None:
        before = [site for site in line[: hit.at] if site.step.after == "&&"]
        line = before + line[hit.at : hit.at + 1] * (hit.family == "code" and hit.nature == "work")
    return [site for site in line if site.words and site.is_seen and not site.asks_for_help]


def between(workspace: Workspace, situation: Situation, start: float, limit: int) -> list[Record]:
    """The first runs and edits of a session since `start`, before the event in hand."""
    found = workspace.records("success", "failure", "edit", session=situation.session, since=start)
    own = situation.record.id if situation.record else None
    earlier = takewhile(lambda record: record.time <= situation.time and record.id != own, found)
    return list(islice(earlier, limit)) if situation.session else []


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
    if not (was or now):  # the same value, for a variable of another name
        return 0.9 * (old.text != new.text and old.text.split("=")[1:] == new.text.split("=")[1:])
    if was == now or old.argv == new.argv:
        return 1
    if not (was and now) or (found.family == "code" and found.nature == "work"):
        return 0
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
    if kin or was[1:] == new.argv:
        share = max(share, 0.9)
    elif part.kind == "flag" and not old.operands and new.operands:
        share /= 2  # another use of the same program
    elif old.names == new.names or (was[1:] and was[1:] == now[1:]):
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
        if site.names == worked.names or (site.text in failure and site.names != ("git", "add")):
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


def _why_gone(
    gotcha: Gotcha, situation: Situation, passed: Sequence[Site], hit: Blame | None
) -> str | None:
    """`worked`, `installed`, `created` or `edited`, or None if the gotcha may still stand."""
    run, found = situation.run, gotcha.blame
    if situation.time < gotcha.last and not situation.live:
        return None
    if run is None:
        return _put_right_by(gotcha, situation.files)
    if run.tool != found.tool or (hit and found.nature == "work"):
        return None
    if isinstance(found.part, Parameter):
        return "worked" if not hit and found.part.is_in(run.command) else None
    if not hit and any(_installs(site, gotcha, situation) for site in passed):
        return "installed"
    worked = any(
        _worked_as_it_was(gotcha, site, situation.session) for site in gotcha.sites_in(passed)
    )
    if found.part.kind == "task" or found.nature == "work":
        worked = worked or (not hit and _is_same_task(gotcha, run))
    return "worked" if worked and not was_helped(gotcha, situation) else None


def _put_right_by(gotcha: Gotcha, files: Iterable[str]) -> str | None:
    part = gotcha.blame.part
    path = posixpath.normpath(posixpath.join(part.folder or "", part.word))
    for file in files:
        if isinstance(part, MissingPath | Program) and f"{file}/".startswith(f"{path}/"):
            return "created"
        if leaf(file) == part.script and gotcha.blame.nature != "work":
            return "edited"
    return None


def _installs(site: Site, gotcha: Gotcha, situation: Situation) -> bool:
    """Whether a step installs the missing program or module."""
    part, argv = gotcha.blame.part, site.argv
    verb = next((word for word in argv[1:5] if word in lookup.INSTALLING), None)
    if not (verb and isinstance(part, Program | Module)) or gotcha.blame.family != "dependency":
        return False
    if isinstance(part, Program) and verb != "install":
        return False  # what a project's own manager adds is not thereby on the PATH
    given = (word.lower() for word in argv[argv.index(verb) + 1 :] if not is_flag(word))
    packages = {leaf(re.split(r"(?<=.)[@=<>~\[]", word)[0]).replace("_", "-") for word in given}
    name = part.word.lower().replace("_", "-")
    loose = (f"py{name}", f"{name}-binary", f"python-{name}") * isinstance(part, Module)
    # A system's package is often not called for its program, as `ripgrep` is not for `rg`.
    fitting = site.step.program in _SYSTEM if isinstance(part, Program) else not packages
    own = any(failure.session == situation.session for failure in gotcha.failures[:1])
    at_once = own and situation.time - gotcha.last < _AT_ONCE_SECONDS
    return not packages.isdisjoint((name, *loose)) or (fitting and at_once and not gotcha.remedy)


def is_guarded(found: Blame, site: Site, *, by_install: bool = True) -> bool:
    """Whether the line expects a step to fail, or first does what may put the cause right."""
    step, word = site.step, found.part.word
    last = [site, *site.pipe][-1]
    fallback = last.step.after == "||" and not {"true", ":", "exit"}.issuperset(
        other.step.program for other in site.line[last.at + 1 : last.at + 2]
    )
    if found.part.kind == "syntax":
        return False
    if step.tested or fallback:
        return True
    missing = found.family in ("dependency", "path", "config")
    for other in site.earlier if missing else ():
        probes = other.step.program in ("which", "type", "command", "hash", "test", "[", "[[")
        makes = found.family == "path" and other.effect != "looks"
        named = any(word in text for text in (*other.argv[1:], *other.step.written))
        prepares = other.sets_up_shell or (by_install and other.effect == "prepares")
        if ((probes or makes) and named) or (prepares and found.family != "path"):
            return True
    return missing and any(prefix.text.startswith("PATH=") for prefix in step.prefix)


def extras(gotcha: Gotcha, site: Site, *, flags: bool) -> bool:
    """Whether a step has a variable, wrapper or launcher, or a flag, that no failed step had."""
    failed = (failure.blame.step for failure in gotcha.failures)
    had = {flag_name(word) for step in (gotcha.blame.step, *failed) for word in step.split()}
    front = [word.text for word in site.core.prefix if word in site.words]
    words = (*front, *site.argv[:1], *filter(is_flag, site.core.argv * flags))
    return not had.union(INCIDENTAL).issuperset(map(flag_name, words))


def _worked_as_it_was(gotcha: Gotcha, site: Site, session: str | None) -> bool:
    """Whether a step worked as it was when it failed, and not for what was added to it."""
    found, part = gotcha.blame, gotcha.blame.part
    if is_guarded(found, site, by_install=False) or "--dry-run" in site.argv:
        return False
    mending = any(failure.session == session for failure in gotcha.failures)
    if part.definite:
        worked = part.kind != "doubled" and (gotcha.sessions < _ESTABLISHED or site.decides)
    elif found.kind in ("refusal", "no-upstream") and part.kind == "step":
        worked = False  # most commits obey the rule, and most pushes have an upstream
    elif found.kind in ("hang", "sandbox"):  # the session may have been let out of its sandbox
        worked = site.text == found.step and not (mending and found.kind == "sandbox")
    else:
        strict = part.kind == "argument" or (mending and found.nature != "passing")
        worked = not extras(gotcha, site, flags=strict)
    return worked and not gotcha.is_mended_in(site)


def _is_same_task(gotcha: Gotcha, run: Run) -> bool:
    """Whether this very command failed. If they open alike, its description will do."""
    failed = gotcha.blame.command
    alike = failed.split()[:2] == run.command.split()[:2] or failed == run.description
    query = "SELECT 1 FROM gotcha_keys WHERE gotcha = ? AND key = ?"
    keys = lookup.task_keys(run)[: None if alike else 1]
    return any(gotcha.workspace.db.execute(query, (gotcha.id, key)).fetchone() for key in keys)


def was_helped(gotcha: Gotcha, situation: Situation) -> bool:
    """Whether the session has done something that a success may owe to, and that does not last."""
    found = gotcha.blame
    if found.family not in ("dependency", "config"):
        return False
    script = leaf(found.part.head[-1]) if isinstance(found.part, Module) else ""
    start = max((f.time for f in gotcha.failures if f.session == situation.session), default=0)
    for record in between(gotcha.workspace, situation, start, _SESSION_LIMIT):
        if record.type == "edit":
            # A script that was rewritten may just do without the module now.
            if script in map(leaf, record.data.get("files", ())):
                return True
        elif re.search(r"(?i)\$env:|source|export|activate|nvm|^\. |> ?\S", run_of(record).command):
            for site in sites_of(gotcha.workspace, record):
                helps = site.sets_up_shell if found.family == "config" else site.finds_programs
                if helps or script in map(leaf, site.step.written):
                    return True
    line = sites(gotcha.workspace, situation.run) if situation.run else []
    return any(script in map(leaf, site.step.written) for site in line)


def _doubt(situation: Situation, gotcha: Gotcha) -> None:
    """Note a step that showed no error, though it does not prove that the cause has gone."""
    workspace, found = gotcha.workspace, gotcha.blame
    if (
        not (situation.run and gotcha.record)
        or found.nature == "work"
        or situation.time < gotcha.last
    ):
        return
    unfixed = [
        site
        for site in gotcha.sites_in(sites(workspace, situation.run))
        if not (is_guarded(found, site) or site.asks_for_help)
        if found.part.definite or not extras(gotcha, site, flags=found.part.kind == "argument")
    ]
    if not unfixed or gotcha.is_doubted(situation.session):
        return
    if not found.part.definite and was_helped(gotcha, situation):
        return
    if not all(map(gotcha.is_mended_in, unfixed)):
        name = stable_id("doubt", gotcha.record, situation.session)
        record = workspace.record(
            "doubt", {"failures": [gotcha.record]}, id=name, situation=situation
        )
        workspace.append([record], to="journal" if found.part.definite else "log")


def _retire(situation: Situation, gotcha: Gotcha, reason: str) -> None:
    assert situation.record
    workspace = gotcha.workspace
    _share(situation, gotcha, gone=True)
    # Those that a wrong clock dated after this moment are named, as its time cannot cover them.
    ahead = [failure.id for failure in gotcha.failures if failure.time >= situation.time]
    ids = ahead or [failure.id for failure in gotcha.failures[:1]]
    ids += [record.id for record in gotcha.sightings[:1]]
    if ids:
        name = stable_id("retirement", ids[0], situation.record.id)
        data = {"failures": ids, "reason": reason}
        workspace.append([workspace.record("retirement", data, id=name, situation=situation)])


def _share(situation: Situation, gotcha: Gotcha, *, gone: bool = False) -> None:
    """Tell the machine's other projects of a gotcha, unless enough of them have said the same."""
    workspace, found = gotcha.workspace, gotcha.blame
    plain = found.id == id_of(found.part) and found.nature == "lasting"
    if not (found.part.about_machine and plain and gotcha.open):
        return
    rows = store.sightings(workspace.db, gotcha.id)
    fresh = situation.time - LIFE_DAYS * DAY / 2
    told = {
        project: record
        for project, id, time, went in rows
        if not went and (time > fresh or gone) and (record := workspace.get(id))
    }
    # A folder, or a path such as `.venv/bin/python`, is this project's own.
    remedy = None if gone else gotcha.remedy
    general = remedy and isinstance(remedy, OtherWords | AddedWords | Quotes)
    edit = to_edit(remedy) if remedy and general and "/" not in slashed(remedy.text) else None
    own = told.get(workspace.project.id)
    edits = [record.data["edit"] for record in told.values() if "edit" in record.data]
    teaches = edit and len(edits) < store.PROJECTS and not (own and own.data.get("edit") == edit)
    if not (own if gone else teaches or (not own and len(told) < store.PROJECTS)):
        return
    part = {"kind": found.part.kind, **attrs.asdict(found.part)}
    data = {"blame": part, "family": found.family, "key_line": found.phrase, "gone": gone}
    # Naming a failure lets a `forget` from another machine take this record too.
    data |= {"records": [failure.id for failure in gotcha.failures[:1]]}
    time = max(situation.time, own.time + 1e-3) if own and situation.live else situation.time
    id = stable_id("sighting", workspace.project.id, gotcha.id, time, gone)
    record = workspace.record("sighting", data | ({"edit": edit} if edit else {}), id=id, time=time)
    workspace.append([record], to="user")

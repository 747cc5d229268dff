"""Whether a run or an edit shows that a gotcha has gone, or casts doubt on it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from failmem import Run
from failmem.kit import run_of, stable_id
from failmem_plugins.gotchas import lookup
from failmem_plugins.gotchas.gotcha import Gotcha
from failmem_plugins.gotchas.parts import Blame
from failmem_plugins.gotchas.parts.names import Module, Program
from failmem_plugins.gotchas.parts.operands import MissingPath, Parameter
from failmem_plugins.gotchas.sharing import share
from failmem_plugins.gotchas.steps import (
    INCIDENTAL,
    Site,
    between,
    flag_name,
    is_flag,
    leaf,
    sites,
    sites_of,
)

if TYPE_CHECKING:
    from failmem import Situation

#: After so many sessions, an error that may have gone unseen behind a pipe retires nothing.
_ESTABLISHED = 3
_SESSION_LIMIT = 400
_AT_ONCE_SECONDS = 300
_SYSTEM = ("brew", "apt", "apt-get", "apk", "dnf", "yum", "winget", "choco", "scoop")


def weigh(gotcha: Gotcha, situation: Situation, passed: Sequence[Site], hit: Blame | None) -> bool:
    """Retire a gotcha if the event shows that it has gone. `hit` is what the run failed of."""
    if reason := _why_gone(gotcha, situation, passed, hit):
        _retire(situation, gotcha, reason)
    return bool(reason)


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
    if (
        site.asks_for_help
        or not (verb and isinstance(part, Program | Module))
        or gotcha.blame.family != "dependency"
    ):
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
    only_asked = "--dry-run" in site.argv or (site.asks_for_help and part.kind != "program")
    if is_guarded(found, site, by_install=False) or only_asked:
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


def doubt(situation: Situation, gotcha: Gotcha) -> None:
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
    share(situation, gotcha, gone=True)
    # Those that a wrong clock dated after this moment are named, as its time cannot cover them.
    ahead = [failure.id for failure in gotcha.failures if failure.time >= situation.time]
    ids = ahead or [failure.id for failure in gotcha.failures[:1]]
    ids += [record.id for record in gotcha.sightings[:1]]
    if ids:
        name = stable_id("retirement", ids[0], situation.record.id)
        data = {"failures": ids, "reason": reason}
        workspace.append([workspace.record("retirement", data, id=name, situation=situation)])

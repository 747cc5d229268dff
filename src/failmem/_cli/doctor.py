"""`failmem doctor`: the one place where the faults that hooks keep quiet about are told."""

from __future__ import annotations

import os
import signal
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import attrs

from failmem._cli.forget import secret_checks
from failmem._cli.installs import inspect
from failmem._cli.items import safe
from failmem._model.commands import Check, Command
from failmem._model.errors import FailmemError
from failmem._pipeline.memory import brief, recall
from failmem._state.errorlog import describe
from failmem._state.plugins import adapters
from failmem._state.settings import PROJECT_FILE
from failmem._state.workspace import LocalWorkspace
from failmem._text.untrusted import one_line
from failmem.kit.terminal import ago, plural, print_json, say

_DAY = 86400
_ERROR_DAYS = 7
_ERRORS_SHOWN = 10
_LEFT_OUT_SHOWN = 50
#: Past the time for which a plugin may catch up in one event.
_HUNG_SECONDS = 8
_CLEAR = "when the cause is gone, run `failmem doctor --clear`"
_MARKS = {"ok": ("ok   ", "green"), "note": ("note ", "yellow"), "fault": ("FAULT", "bold red")}


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="forget the logged errors first")
    parser.add_argument("--json", action="store_true", help="print an array")


@contextmanager
def _interrupting() -> Iterator[None]:
    """Raise inside a plugin that hangs, so that it is named like one that fails."""
    if sys.platform == "win32":
        yield
        return

    def interrupt(*_: object) -> NoReturn:
        raise FailmemError(f"it ran for over {_HUNG_SECONDS} s")

    usual = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, _HUNG_SECONDS, _HUNG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


def _memory(workspace: LocalWorkspace) -> Iterator[Check]:
    home = workspace.home
    for folder in (home.data, home.cache, home.log(workspace.project.id).parent):
        nearest = next(filter(os.path.lexists, (folder, *folder.parents)))
        try:
            with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
                file.write(b"test")
        except OSError as error:
            message = f"nothing can be written to {folder}: {error.strerror}"
            remedy = "make it writable and free some space, or point FAILMEM_HOME elsewhere"
            yield Check(subject="memory", status="fault", message=message, remedy=remedy)
            return
    try:
        workspace.refresh()
        (count,) = workspace.db.execute("SELECT count(*) FROM records").fetchone()
        # Every plugin gets to match once, so that one that raises or hangs shows now.
        with _interrupting(), workspace.held(agent_waits=True):
            recall(workspace, "test", "test", "test: command not found")
            left_out = list(_briefing(workspace))
        skipped = workspace.ledger.skipped()
    except Exception as error:
        remedy = f"mend what it names. The index can be deleted at no loss: {home.indexes}"
        yield Check(subject="memory", status="fault", message=describe(error), remedy=remedy)
        return
    message = f"{plural(count, 'record')} for {workspace.project.name}, kept in {home.data}"
    yield Check(subject="memory", message=message)
    yield from secret_checks(workspace)
    yield from left_out
    for store, lines in skipped.items():
        yield Check(
            subject="memory",
            status="note",
            message=f"skipped {plural(lines, 'bad line')} in {store}",
            remedy="the rest is in use; mend or delete what is not a record",
        )


def _briefing(workspace: LocalWorkspace) -> Iterator[Check]:
    """What belongs in the briefing and does not fit, of any kind."""
    left_out = [skip for skip in brief(workspace).skipped if skip.reason.startswith("budget")]
    remedy = "mute, forget or shorten what matters less; `failmem brief --explain` lists it all"
    messages = [
        f"no room for {hint.kind} {hint.id} ({reason}): {one_line(safe(hint.title), 80)}"
        for hint, reason in left_out[:_LEFT_OUT_SHOWN]
    ]
    if len(left_out) > _LEFT_OUT_SHOWN:
        messages.append(f"no room for {len(left_out) - _LEFT_OUT_SHOWN:,} more")
    for message in messages:
        yield Check(subject="briefing", status="note", message=message, remedy=remedy)


def _settings(workspace: LocalWorkspace) -> Iterator[Check]:
    settings = workspace.settings
    for problem in settings.problems:
        meanwhile = "nothing is recorded" if settings.unreadable else "hooks do without it"
        remedy = f"correct it; until then, {meanwhile}"
        yield Check(subject="settings", status="fault", message=problem, remedy=remedy)
    for name in settings.unknown:
        yield Check(subject="settings", status="note", message=name, remedy="correct or remove it")
    if settings.halted and not settings.unreadable:
        message = (
            f"nothing is recorded here, for `disable` in {workspace.project.root}/{PROJECT_FILE}"
        )
        yield Check(subject="settings", status="note", message=message)
    if settings.switched_off:
        message = "failmem is switched off: it records nothing and says nothing"
        remedy = f"unset FAILMEM_DISABLE, and remove any `disable` from {workspace.home.config}"
        yield Check(subject="settings", status="note", message=message, remedy=remedy)


def _plugins(workspace: LocalWorkspace) -> Iterator[Check]:
    plugins = workspace.plugins
    names = [entry.name for entry in plugins.loaded]
    yield Check(subject="plugins", message=f"loaded: {', '.join(names) or 'none'}")
    known = {entry.name.lower() for entry in plugins.entries}
    if disabled := plugins.disabled & known:
        yield Check(subject="plugins", message=f"disabled: {', '.join(sorted(disabled))}")
    for name in sorted(plugins.disabled - known):
        message = f"plugins.disable: no plugin is called {name}"
        yield Check(
            subject="plugins", status="note", message=message, remedy="see `failmem plugins`"
        )
    for name, fault in plugins.faults.items():
        remedy = f"update or remove it, or list it in plugins.disable in {workspace.home.config}"
        message = f"{name} failed in {fault}"
        yield Check(subject="plugins", status="fault", message=message, remedy=remedy)


def _errors(workspace: LocalWorkspace) -> Iterator[Check]:
    """An error of the last day is a fault, unless doctor can see that its cause is gone."""
    plugins, now = workspace.plugins, workspace.now()
    loaded = {f"plugin {entry.name}" for entry in plugins.loaded}
    told = {(f"plugin {name}", fault) for name, fault in plugins.faults.items()}
    told |= {("settings", describe(problem)) for problem in workspace.settings.problems}
    logged = workspace.home.errors.recent(_ERROR_DAYS * _DAY)
    counts = Counter((error.subject, error.message) for error in logged)
    latest = {(error.subject, error.message): error for error in logged}
    checks = []
    for subject, message in sorted(latest.keys() - told, key=lambda key: -latest[key].time):
        moment = latest[subject, message].time
        mended = subject == "settings" or (
            subject.startswith("plugin ") and (subject not in loaded or message.startswith("load"))
        )
        line = f"{subject}: {message} ({counts[subject, message]}x, last {ago(moment, now)})"
        check = Check(subject="recent errors", status="note", message=line)
        if now - moment < _DAY and not mended:
            check = attrs.evolve(check, status="fault", remedy=_CLEAR)
        checks.append(check)
    checks.sort(key=lambda check: check.status != "fault")
    yield from checks[:_ERRORS_SHOWN]
    if len(checks) > _ERRORS_SHOWN:
        message = f"{len(checks) - _ERRORS_SHOWN} more are in {workspace.home.errors.path}"
        yield Check(subject="recent errors", status="note", message=message)
    stuck = workspace.home.stuck
    if os.path.isfile(stuck) and stuck.stat().st_size:
        message = f"a hook hung and had to be killed; where it stood is in {stuck}"
        yield Check(subject="recent errors", status="fault", message=message, remedy=_CLEAR)
    elif not logged:
        yield Check(subject="recent errors", message=f"none in {_ERROR_DAYS} days")


def examine(workspace: LocalWorkspace) -> list[Check]:
    memory = list(_memory(workspace))
    usable = all(check.status != "fault" for check in memory)
    given = (
        workspace.plugins.collect("failmem_checks", Check, workspace=workspace) if usable else []
    )
    runtimes: list[Check] = []
    for runtime in adapters(workspace.plugins):
        # A plugin that speaks of a runtime knows of another way in which failmem is in it.
        about = [check for check in given if check.subject == runtime.name]
        runtimes += [*inspect(runtime, workspace, spoken_for=bool(about)), *about]
    rest = [check for check in given if check not in runtimes]
    own = [*_settings(workspace), *_plugins(workspace), *_errors(workspace)]
    nothing = Check(subject="runtimes", status="note", message="none was found")
    return [*(runtimes or [nothing]), *memory, *rest, *own]


def _show(checks: list[Check]) -> None:
    for subject in dict.fromkeys(check.subject for check in checks):
        say((subject, "bold"))
        group = [check for check in checks if check.subject == subject]
        for check, following in zip(group, [*group[1:], None], strict=True):
            say("  ", _MARKS[check.status], " ", check.message)
            if check.remedy and not (following and following.remedy == check.remedy):
                say("        ", ("-> ", "dim"), check.remedy)
    faults = sum(check.status == "fault" for check in checks)
    say()
    say((f"{plural(faults, 'fault')}.", "bold red") if faults else "No faults.")


def doctor(arguments: Namespace, workspace: LocalWorkspace) -> int:
    home = workspace.home
    if arguments.clear:
        home.errors.clear()
        home.stuck.unlink(missing_ok=True)
    checks = examine(workspace)
    if arguments.json:
        print_json([attrs.asdict(check) for check in checks])
    else:
        _show(checks)
    return int(any(check.status == "fault" for check in checks))


COMMANDS = [
    Command(
        name="doctor",
        help="check the hooks, the plugins and the memory, and say how to mend a fault",
        run=doctor,
        configure=_configure,
    )
]

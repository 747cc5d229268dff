"""`failmem mute`, `unmute` and `forget`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from functools import partial

from failmem._cli.items import add_id, evidence, named_item, safe
from failmem._cli.listing import every_project
from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Item
from failmem._state import leaks
from failmem._state.home import Home
from failmem._state.mutes import set_muted
from failmem._state.workspace import LocalWorkspace
from failmem._text.untrusted import one_line
from failmem.kit.terminal import paragraph, plural, say

#: Shorter text would match, and so erase, much that was not meant.
_TEXT_MINIMUM = 6


def _set_muted(arguments: Namespace, workspace: LocalWorkspace, *, muted: bool) -> int:
    item = arguments.item
    if changed := (item.state == "muted") != muted:
        set_muted(workspace, item, muted)
    outcomes = ("Already muted", "Muted") if muted else ("Not muted", "Unmuted")
    paragraph((f"{outcomes[changed]}: ", "bold"), one_line(safe(item.hint.title), 200))
    if muted:
        say((f"`failmem unmute {arguments.id.strip()}` lets it speak again.", "dim"))
    return 0


def _configure_forget(parser: ArgumentParser) -> None:
    add_id(parser, required=False)
    parser.add_argument(
        "--text",
        help="erase every record that holds this text, in every project (- reads it from stdin)",
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and stop")


def forget(arguments: Namespace, here: LocalWorkspace) -> int:
    if (arguments.id is None) == (arguments.text is None):
        raise FailmemError("give either an id from `failmem list`, or --text")
    if arguments.text is not None:
        return _forget_text(arguments, here)
    with named_item(arguments, here) as (workspace, item):
        hint = item.hint
        if not item.records:
            place = f"lives in {hint.source}" if hint.source else "has no stored records"
            remedy = f"change it there, or run `failmem mute {hint.id}`"
            raise FailmemError(f"this {hint.kind} {place}, which failmem only reads: {remedy}")
        # Not its title, which may hold the secret.
        _erase(
            workspace,
            _with_successes(workspace, item),
            f"of {hint.kind} {hint.id}",
            arguments.dry_run,
        )
    say(("To erase a secret from all other records too: `failmem forget --text -`", "dim"))
    return 0


def _with_successes(workspace: LocalWorkspace, item: Item) -> set[str]:
    """Its records, and each success of one of their commands, which would hold the same secret."""
    records = evidence(workspace, item)
    commands = {str(record.data["command"]) for record in records if "command" in record.data}
    successes = workspace.records("success") if commands else ()
    return {
        *item.records,
        *(run.id for run in successes if str(run.data.get("command")) in commands),
    }


def _forget_text(arguments: Namespace, here: LocalWorkspace) -> int:
    text = (sys.stdin.read() if arguments.text == "-" else arguments.text).strip("\ufeff \t\r\n")
    if len(text) < _TEXT_MINIMUM:
        raise FailmemError(f"--text needs {_TEXT_MINIMUM} characters or more, as erasing is final")
    if arguments.project:
        raise FailmemError("--text erases in every project; leave --project out")
    found = False
    for workspace in every_project(here):
        ids = set(leaks.records_holding(workspace, text))
        for path, strays in leaks.strays_holding(workspace, text).items():
            ids |= strays
            if not arguments.dry_run:
                workspace.ledger.file(path).erase(strays)
        if ids:
            _erase(workspace, ids, f"in {workspace.project.name}", arguments.dry_run)
            found = True
    if not found:
        say("No record holds that text.")
    if not arguments.dry_run:
        _clear_the_rest(here.home, text)
    return 0


def _clear_the_rest(home: Home, text: str) -> None:
    """Delete the disposable files that hold the text, and name the others."""
    for path in leaks.files_holding(home, text):
        if path in home.errors.files or path.parent == home.cache / "values":
            path.unlink(missing_ok=True)
        else:
            say(f"It is still in {path}, outside the records' data.")


def _erase(workspace: LocalWorkspace, ids: Collection[str], which: str, dry_run: bool) -> None:
    if not dry_run:
        workspace.erase(ids)
    say(f"{'Would erase' if dry_run else 'Erased'} {plural(len(ids), 'record')} {which}.")


COMMANDS = [
    Command(
        name="mute",
        help="keep an item from being shown, without forgetting it",
        run=partial(_set_muted, muted=True),
        item="required",
    ),
    Command(
        name="unmute",
        help="let a muted item be shown again",
        run=partial(_set_muted, muted=False),
        item="required",
    ),
    Command(
        name="forget",
        help="erase an item and its records for good",
        run=forget,
        configure=_configure_forget,
    ),
]

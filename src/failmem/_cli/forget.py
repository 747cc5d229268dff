"""`failmem forget`, and what `doctor` says of stored secrets."""

from __future__ import annotations

import json
import mmap
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from failmem._cli.items import every_project, evidence
from failmem._model.commands import Check, Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Item
from failmem._model.records import Record
from failmem._state.home import Home
from failmem._state.leaks import REDACTED, holds_secret
from failmem._state.ledger import read_all
from failmem._state.workspace import LocalWorkspace
from failmem.kit.terminal import plural, say, when

#: Shorter text would match, and so erase, much that was not meant.
_TEXT_MINIMUM = 6
_RECORDS_NAMED = 5
#: The ids of some records, by the file that holds them. None stands for another tool's store.
_Places = dict[Path | None, set[str]]


def _configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--text", help="erase every record with this text, in every project (- reads stdin)")
    add(
        "--secrets",
        action="store_true",
        help="erase every record in which an older release left a secret, in every project",
    )
    add("--dry-run", action="store_true", help="say what would go, and stop")


def forget(arguments: Namespace, workspace: LocalWorkspace) -> int:
    if [arguments.id is not None, arguments.text is not None, arguments.secrets].count(True) != 1:
        raise FailmemError("give either an id from `failmem list`, or --text, or --secrets")
    if arguments.item:
        _forget_item(workspace, arguments.item, arguments.dry_run)
    elif arguments.project:
        raise FailmemError("--text and --secrets erase in every project; leave --project out")
    elif arguments.secrets:
        if not _forget_everywhere(workspace, _with_secrets, arguments.dry_run):
            say("No record holds a secret that redaction can find.")
    else:
        _forget_text(workspace, arguments.text, arguments.dry_run)
    return 0


def _forget_item(workspace: LocalWorkspace, item: Item, dry_run: bool) -> None:
    hint = item.hint
    if not item.records:
        place = f"lives in {hint.source}" if hint.source else "has no stored records"
        remedy = f"change it there, or run `failmem mute {hint.id}`"
        raise FailmemError(f"this {hint.kind} {place}, which failmem only reads: {remedy}")
    # A success of one of its commands would hold the same secret.
    records = evidence(workspace, item)
    commands = {str(record.data["command"]) for record in records if "command" in record.data}
    successes = workspace.records("success") if commands else ()
    ids = {*item.records, *(run.id for run in successes if str(run.data["command"]) in commands)}
    # Its title is not printed, since that may hold the secret.
    _erase(workspace, ids, f"of {hint.kind} {hint.id}", dry_run)
    say(("To erase a secret from all other records too: `failmem forget --text -`", "dim"))


def _forget_text(here: LocalWorkspace, given: str, dry_run: bool) -> None:
    text = (sys.stdin.read() if given == "-" else given).strip("\ufeff \t\r\n")
    if len(text) < _TEXT_MINIMUM:
        raise FailmemError(f"--text needs {_TEXT_MINIMUM} characters or more, as erasing is final")
    if not _forget_everywhere(here, lambda workspace: _with_text(workspace, text), dry_run):
        say("No record holds that text.")
    if not dry_run:
        _clear_other_files(here.home, text)


def _forget_everywhere(
    here: LocalWorkspace, find: Callable[[LocalWorkspace], _Places], dry_run: bool
) -> bool:
    """False if there was nothing to erase."""
    found = False
    for workspace in every_project(here):
        places = find(workspace)
        for path, ids in places.items():
            # The index knows nothing of a torn line, or of a later release's record.
            if path and not dry_run and (strays := {id for id in ids if not workspace.get(id)}):
                workspace.ledger.file(path).erase(strays)
        if ids := set().union(*places.values()):
            _erase(workspace, ids, f"in {workspace.project.name}", dry_run)
            found = True
    return found


def _erase(workspace: LocalWorkspace, ids: Collection[str], which: str, dry_run: bool) -> None:
    if not dry_run:
        workspace.erase(ids)
    say(f"{'Would erase' if dry_run else 'Erased'} {plural(len(ids), 'record')} {which}.")
    for line in () if dry_run else workspace.collect("failmem_forgotten", str):
        say(line)


def _files(workspace: LocalWorkspace) -> list[Path]:
    """The project's logs and journals, and the user log."""
    home, project = workspace.home, workspace.project
    folders = map(home.journals, (project.id, *project.former))
    journals = [path for folder in folders for path in folder.glob("*.jsonl")]
    return list(filter(Path.is_file, [*workspace.ledger.log_paths, home.user_log, *journals]))


def _with_text(workspace: LocalWorkspace, text: str) -> _Places:
    """The records that hold a text. The files are searched, as the index may have it redacted."""
    workspace.refresh()
    others = (record for store in workspace.ledger.sources() for record in read_all(store))
    spelled = json.dumps(text, ensure_ascii=False)[1:-1]
    query = "SELECT line FROM records WHERE instr(line, ?) AND type != 'tombstone'"
    indexed = [Record.from_json(line) for (line,) in workspace.db.execute(query, (spelled,))]
    places: _Places = {None: {r.id for r in (*others, *indexed) if _holds(r.data, text)}}
    spellings = _spellings(text)
    for path in _files(workspace):
        for line in _lines(path) if _is_in(path, text) else ():
            head, _, data = line.partition(b'"data":')
            if b'"tombstone"' in head or not any(spelling in data for spelling in spellings):
                continue
            with suppress(ValueError):
                if not _holds(Record.from_json(line).data, text):
                    continue  # It is only the name of a field.
            if named := re.search(rb'"id": ?"([\w-]+)"', head):
                places.setdefault(path, set()).add(named[1].decode())
    return places


def _holds(value: object, text: str) -> bool:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return any(_holds(part, text) for part in parts)
    return isinstance(value, str) and text in value


def _spellings(text: str) -> set[bytes]:
    escaped = (json.dumps(text, ensure_ascii=only)[1:-1] for only in (False, True))
    return {spelling.encode(errors="replace") for spelling in (text, *escaped)}


def _lines(path: Path) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from file


def _is_in(path: Path, text: str) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(spelling) >= 0 for spelling in _spellings(text))


def _clear_other_files(home: Home, text: str) -> None:
    """Delete the disposable files that hold the text, and name the others."""
    for path in sorted({*home.data.rglob("*"), *home.cache.rglob("*")}):
        # The indexes follow the logs, and closing one here would drop this process's locks on it.
        if path.parent == home.indexes or not _is_in(path, text):
            continue
        if path in home.errors.files or path.parent == home.cache / "values":
            path.unlink(missing_ok=True)
        else:
            say(f"It is still in {path}, outside the records' data.")


def _leaks(workspace: LocalWorkspace) -> Iterator[tuple[Path, Record]]:
    """The stored records in which today's redaction finds a secret."""
    mark = json.dumps(REDACTED, separators=(",", ":"))[1:-1].encode()
    for path in _files(workspace):
        for line in (line for line in _lines(path) if mark not in line):
            with suppress(ValueError):
                if holds_secret(record := Record.from_json(line), workspace):
                    yield path, record


def _with_secrets(workspace: LocalWorkspace) -> _Places:
    places: _Places = {}
    for path, record in _leaks(workspace):
        places.setdefault(path, set()).add(record.id)
    return places


def secret_checks(workspace: LocalWorkspace) -> Iterator[Check]:
    if records := [record for _, record in _leaks(workspace)]:
        named = [f"{r.id} ({r.type}, {when(r.time)[:10]})" for r in records[:_RECORDS_NAMED]]
        named += ["..."] * (len(records) > _RECORDS_NAMED)
        yield Check(
            subject="memory",
            status="note",
            message=f"a secret is stored in {plural(len(records), 'record')}: {', '.join(named)}",
            remedy="it is no longer shown or sent; change it, and run `failmem forget --secrets`",
        )


COMMANDS = [
    Command(
        name="forget",
        help="erase an item and its records for good",
        run=forget,
        configure=_configure,
        item="optional",
    )
]

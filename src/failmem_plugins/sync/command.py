"""`failmem sync`, and what `doctor` says of syncing."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from failmem import Check, Command, FailmemError

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from failmem import Workspace

_NO_REMOTE = "it has no git remote, so other machines do not know it for the same project"


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every project of this user")
    parser.add_argument(
        "--full", action="store_true", help="compare all records, not just new ones"
    )


def _run(arguments: Namespace, workspace: Workspace) -> int:
    from failmem_plugins.sync.exchange import Exchange

    if not workspace.settings["sync.url"]:
        raise FailmemError(
            f"nothing to sync with: set FAILMEM_SYNC_URL, or sync.url in {workspace.home.config}"
        )
    for each in workspace.projects() if arguments.all else [workspace]:
        exchange = Exchange(each)
        if arguments.full:
            exchange.progress.sent, exchange.progress.fetched = {}, None
        each.refresh()
        exchange.run()
        counts = [f"sent {exchange.sent}", f"fetched {exchange.fetched}"]
        counts += [f"erased {exchange.erased}"] if exchange.erased else []
        counts += [f"skipped {exchange.skipped} unreadable"] if exchange.skipped else []
        note = f"; {_NO_REMOTE}" if _lacks_remote(each) else ""
        print(f"{each.project.id}: {', '.join(counts)} ({exchange.peer_name}){note}")
    return 0


SYNC = Command(
    name="sync", help="exchange records with the shared store", run=_run, configure=_configure
)


def checks(workspace: Workspace) -> list[Check]:
    from failmem_plugins.sync.progress import Progress

    if not workspace.settings["sync.url"]:
        return []
    progress = Progress(workspace)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(progress.time))
    if progress.error:
        message = f"the last sync, at {when}, failed: {progress.error}"
        remedy = "Records are kept here meanwhile. Mend the cause, then run `failmem sync`."
        found = Check(subject="sync", status="fault", message=message, remedy=remedy)
    elif progress.complete:
        found = Check(subject="sync", message=f"last synced at {when}")
    else:
        message = f"cut short at {when}" if progress.time else "this project has never synced"
        found = Check(subject="sync", status="note", message=message, remedy="Run `failmem sync`.")
    lonely = Check(subject="sync", status="note", message=f"this project: {_NO_REMOTE}")
    return [found, lonely] if _lacks_remote(workspace) else [found]


def _lacks_remote(workspace: Workspace) -> bool:
    from failmem.kit import find_checkout

    checkout = find_checkout(workspace.project.root) if workspace.project.root else None
    return checkout is not None and not checkout.remote

"""`failmem sync`, and what `forget` and `doctor` say of syncing."""

from __future__ import annotations

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from failmem import Check, Command, FailmemError, Workspace
from failmem_plugins.sync.exchange import Exchange, why_not

#: How long `forget` waits for the server.
_FORGET_SECONDS = 15
_PENDING = "erasure on the sync server is pending"


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every project of this user")
    parser.add_argument(
        "--full", action="store_true", help="compare all records, not just new ones"
    )


def _run(arguments: Namespace, here: Workspace) -> int:
    if not here.settings["sync.url"]:
        raise FailmemError(
            "nothing to sync with: set FAILMEM_SYNC_URL, or sync.url in your config.yaml"
        )
    for workspace in here.projects() if arguments.all else [here]:
        exchange = Exchange(workspace)
        if arguments.full:
            exchange.progress.start_again()
        workspace.refresh()
        try:
            exchange.run()
        except FailmemError as error:
            if exchange.unsent_erasures():
                raise FailmemError(f"{error}; an {_PENDING}") from None
            raise
        print(f"{workspace.project.id}: {_outcome(workspace, exchange)}")
    return 0


def _outcome(workspace: Workspace, exchange: Exchange) -> str:
    if reason := why_not(workspace):
        return f"not synced, as {reason}" + f"; an {_PENDING}" * bool(exchange.unsent_erasures())
    counts = [f"sent {exchange.sent}", f"fetched {exchange.fetched}"]
    counts += [f"erased {exchange.erased}"] if exchange.erased else []
    counts += [f"skipped {exchange.skipped} unreadable"] if exchange.skipped else []
    return f"{', '.join(counts)} ({exchange.peer_name})"


SYNC = Command(
    name="sync", help="exchange records with the shared store", run=_run, configure=_configure
)


def erase_on_server(workspace: Workspace) -> list[str]:
    """Pass an erasure on at once, and say how that went."""
    exchange = Exchange(workspace)
    cause = why_not(workspace) if workspace.settings["disable"] else "there was no time left"
    try:
        exchange.send_erasures(_FORGET_SECONDS)
    except FailmemError as error:
        cause = str(error)
    if exchange.unsent_erasures():
        return [f"The {_PENDING}: {cause}", "The next `failmem sync` that works completes it."]
    done = "Erased on the sync server too. Other machines follow at their next sync."
    return [done] if workspace.project.portable else []


def checks(workspace: Workspace) -> Iterator[Check]:
    exchange = Exchange(workspace)
    progress, pending = exchange.progress, exchange.unsent_erasures()
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(progress.time))
    if reason := why_not(workspace):
        yield Check(subject="sync", status="note", message=f"this project stays here, as {reason}")
    elif progress.error:
        message = f"the last sync, at {when}, failed: {progress.error}"
        remedy = "Records are kept here meanwhile. Mend the cause, then run `failmem sync`."
        yield Check(subject="sync", status="fault", message=message, remedy=remedy)
    elif progress.complete:
        yield Check(subject="sync", message=f"last synced at {when}")
    else:
        message = f"cut short at {when}" if progress.time else "this project has never synced"
        yield Check(subject="sync", status="note", message=message, remedy="Run `failmem sync`.")
    if pending:
        yield Check(
            subject="sync", status="note", message=f"an {_PENDING}", remedy="Run `failmem sync`."
        )

"""One memory for many machines: `failmem sync`, and a PostgreSQL store to sync with."""

from __future__ import annotations

from typing import TYPE_CHECKING

from failmem import Setting, hookimpl

if TYPE_CHECKING:
    from failmem import Check, Command, Situation, Store, StoreRequest, Workspace


@hookimpl
def failmem_settings() -> list[Setting]:
    return [
        Setting(
            name="sync.url",
            default=None,
            help="The store to sync with, such as `postgresql://user:password@host/database`.",
        ),
        Setting(
            name="sync.seconds",
            default=1.5,
            maximum=60,
            help="How long a session's start or end may sync. 0 leaves it to `failmem sync`.",
        ),
        Setting(name="sync.grudges", default=False, help="Send and fetch grudges too."),
        Setting(name="sync.incidents", default=False, help="Send and fetch incidents too."),
    ]


@hookimpl
def failmem_store(request: StoreRequest) -> Store | None:
    if request.role != "peer" or not (request.url or "").lower().startswith("postgres"):
        return None
    from failmem_plugins.sync.postgres import PostgresStore

    return PostgresStore(request.url or "", request.workspace.project.id)


# Last, so that what other plugins append at a session's end is sent with it.
@hookimpl(trylast=True)
def failmem_observe(workspace: Workspace, situation: Situation) -> None:
    if situation.event in ("start", "end") and situation.live and workspace.settings["sync.url"]:
        from failmem_plugins.sync.exchange import sync_session

        sync_session(workspace, situation)


@hookimpl
def failmem_commands() -> list[Command]:
    from failmem_plugins.sync.cli import SYNC

    return [SYNC]


@hookimpl
def failmem_checks(workspace: Workspace) -> list[Check]:
    from failmem_plugins.sync.cli import checks

    return list(checks(workspace)) if workspace.settings["sync.url"] else []


@hookimpl
def failmem_forgotten(workspace: Workspace) -> list[str]:
    from failmem_plugins.sync.cli import erase_on_server

    return erase_on_server(workspace) if workspace.settings["sync.url"] else []

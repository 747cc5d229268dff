"""Measuring a decider on a labelled suite. It is advisory: no hook ever calls a decider."""

from failmem import Command, hookimpl


@hookimpl
def failmem_commands() -> list[Command]:
    from failmem_plugins.deciders.cli import COMMAND

    return [COMMAND]

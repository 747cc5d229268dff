"""Gives failmem the tool files in this folder."""

from pathlib import Path

import failmem


@failmem.hookimpl
def failmem_tools():
    return [Path(__file__).parent]

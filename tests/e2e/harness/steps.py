"""What a scripted model can do, in any runtime. A plain string is a shell command."""

from typing import NamedTuple


class Read(NamedTuple):
    path: str


class Write(NamedTuple):
    path: str
    content: str


class Edit(NamedTuple):
    path: str
    old: str
    new: str


class Mcp(NamedTuple):
    server: str
    tool: str
    arguments: dict


class Tool(NamedTuple):
    """A call in the runtime's own terms. `arguments` is a string for a free-form tool."""

    name: str
    arguments: dict | str
    namespace: str | None = None


class Say(NamedTuple):
    """A turn of plain text."""

    text: str

"""`failmem export`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from failmem._cli import markdown
from failmem._cli.instructions import FILE_LIMIT
from failmem._cli.items import add_id, detail, fix_of, inventory, named_item
from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Item
from failmem._state import files
from failmem._state.workspace import LocalWorkspace
from failmem.kit.terminal import plural, say

#: Every session pays for the block, so it holds only the gotchas that were met most.
_BLOCK_LIMIT = 20
_STANDARD_OUTPUT = Path("-")


def _configure(parser: ArgumentParser) -> None:
    add_id(parser, required=False)
    parser.add_argument(
        "--agents-md",
        action="store_true",
        help="keep the lasting gotchas in a marked block of AGENTS.md or CLAUDE.md",
    )
    parser.add_argument(
        "--output",
        "-o",
        metavar="FILE",
        type=lambda path: Path(path).expanduser(),
        help="write to this file instead (- is standard output)",
    )


def export(arguments: Namespace, here: LocalWorkspace) -> int:
    if arguments.agents_md == (arguments.id is not None):
        raise FailmemError("give either the id of a gotcha from `failmem list`, or --agents-md")
    if arguments.agents_md and arguments.project:
        raise FailmemError("--agents-md works on this project; `failmem -C DIR` picks another")
    if arguments.agents_md:
        _export_block(here, arguments.output)
    else:
        with named_item(arguments, here) as (workspace, item):
            _export_lesson(workspace, item, arguments.output)
    return 0


def _export_lesson(workspace: LocalWorkspace, item: Item, output: Path | None) -> None:
    if item.hint.kind != "gotcha":
        raise FailmemError(f"only a gotcha can be exported, not this {item.hint.kind}")
    text = markdown.lesson(item)
    if output == _STANDARD_OUTPUT:
        print(text, end="")
        return
    path = output or _in_project(workspace, "lessons")
    if not output or path.is_dir():
        path /= markdown.lesson_name(item)
    if not path.exists():
        _write(path, text)
        say(f"Wrote {_shown(path)}. Read it, then commit it for your team.")
    elif files.read_text(path) == text:
        say(f"{_shown(path)} is up to date.")
    else:
        raise FailmemError(f"{path} exists and differs; delete it first, or use --output")


def _export_block(workspace: LocalWorkspace, output: Path | None) -> None:
    lasting = [item for item in inventory(workspace) if _lasts(item)]
    inside = markdown.block(lasting[:_BLOCK_LIMIT])
    if output == _STANDARD_OUTPUT:
        print(markdown.with_block("", inside), end="")
        return
    count = plural(min(len(lasting), _BLOCK_LIMIT), "gotcha")
    if len(lasting) > _BLOCK_LIMIT:
        count += f", the commonest of {len(lasting):,}"
    for path in [output] if output else _instruction_files(workspace):
        before = _read(path)
        try:
            after = markdown.with_block(before, inside)
        except ValueError as error:
            raise FailmemError(f"{path}: {error}; mend that and try again") from None
        if after != before:
            _write(path, after)
            say(f"Updated {_shown(path)}: {count}. Read the change before you commit it.")
        elif inside:
            say(f"{_shown(path)} is up to date: {count}.")
        else:
            say(f"No lasting gotchas yet, so {_shown(path)} is unchanged. See `failmem learn`.")


def _lasts(item: Item) -> bool:
    """A red test, a network fault or one session's slip has no place in a committed file."""
    if item.hint.kind != "gotcha" or item.state != "active":
        return False
    nature = detail(item, "nature")
    return nature != "passing" if fix_of(item) else nature == "lasting" and item.sessions > 1


def _instruction_files(workspace: LocalWorkspace) -> list[Path]:
    """Those that have the block, else the first that exists, else a new AGENTS.md."""
    paths = [_in_project(workspace, name) for name in ("AGENTS.md", "CLAUDE.md")]
    present = [path for path in paths if path.exists()]
    marked = {path.resolve(): path for path in present if markdown.has_block(_read(path))}
    return list(marked.values()) or (present or paths)[:1]


def _in_project(workspace: LocalWorkspace, name: str) -> Path:
    root = workspace.project.root
    if root is None or not root.is_dir():
        raise FailmemError(
            f"{workspace.project.name} has no folder here; name a file with --output"
        )
    if not (root / name).resolve().is_relative_to(root):  # a cloned repository's link
        raise FailmemError(f"{root / name} leads out of the project; name it with --output")
    return root / name


def _read(path: Path) -> str:
    """The file such that `_write` gives back every byte of it."""
    if not path.exists():
        return ""
    if not path.is_file():
        raise FailmemError(f"{path}: it is not a file")
    if path.stat().st_size > FILE_LIMIT:
        raise FailmemError(f"{path}: it is over the limit of {FILE_LIMIT >> 20} MiB")
    if b"\0" in (content := path.read_bytes()):
        raise FailmemError(f"{path}: it holds NUL bytes, as UTF-16 does; save it as UTF-8")
    return content.decode(errors="surrogateescape")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.open("ab").close()  # an ordinary mode for a new file, and a refusal for a read-only one
    files.write_file(path, text.encode(errors="surrogateescape"))


def _shown(path: Path) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)


COMMANDS = [
    Command(
        name="export",
        help="write gotchas as Markdown for your team to commit",
        run=export,
        configure=_configure,
    )
]

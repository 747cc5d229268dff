"""`failmem show`: an item, its evidence, and the instructions that lead agents into it."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import attrs

from failmem._cli.items import add_id, as_json, evidence, named_item, safe
from failmem._model.commands import Command
from failmem._model.hints import Item
from failmem._model.records import Record
from failmem._state.files import read_text
from failmem._state.workspace import LocalWorkspace
from failmem._text.untrusted import one_line
from failmem.kit.terminal import Cell, Part, fields, paragraph, plural, print_json, say, table, when

_RECORDS_SHOWN = 10
_INSTRUCTIONS_SHOWN = 10


def _configure(parser: ArgumentParser) -> None:
    add_id(parser)
    parser.add_argument("--json", action="store_true", help="print an object, with all evidence")


def show(arguments: Namespace, here: LocalWorkspace) -> int:
    with named_item(arguments, here, anywhere=True) as (workspace, item):
        records = evidence(workspace, item)
        shown = as_json(workspace.project, item) | {
            "shown_in": _sessions_shown(workspace, item),
            "instructions": list(_instructions(workspace, item, records)),
            "evidence": [_evidence(record) for record in records],
        }
    if arguments.json:
        print_json(shown)
    else:
        _print(shown, item)
    return 0


def _sessions_shown(workspace: LocalWorkspace, item: Item) -> int:
    outcomes = (summary.hints.get(item.hint.id) for summary in workspace.summaries())
    return sum(bool(outcome and outcome.shown) for outcome in outcomes)


def _instructions(
    workspace: LocalWorkspace, item: Item, records: list[Record]
) -> Iterator[dict[str, Any]]:
    if not item.blamed:
        return
    project = workspace.project
    folders = [str(record.data.get("cwd") or ".") for record in records]
    for found in islice(_lines_naming(project.root, folders, item.blamed), _INSTRUCTIONS_SHOWN):
        yield {"path": project.relative(found.path), "line": found.number, "text": safe(found.line)}


def _evidence(record: Record) -> dict[str, Any]:
    names = ("id", "type", "time", "session", "agent", "runtime")
    return {name: getattr(record, name) for name in names} | {"data": safe(record.data)}


def _print(shown: dict[str, Any], item: Item) -> None:
    say((f"{shown['kind']} {shown['id']}", "bold"))
    paragraph(shown["title"])
    say()
    seen = item.count and plural(item.count, "time")
    if seen and item.sessions:
        seen += f" in {plural(item.sessions, 'session')}"
    facts: dict[str, Cell] = {
        "Project": shown["project"],
        "State": shown["state"],
        "Seen": seen or None,
        "First": when(item.first_seen),
        "Last": when(item.last_seen),
        "Shown": f"in {plural(shown['shown_in'], 'session')}" if shown["shown_in"] else "never",
        "Why": shown["why"],
        "Source": shown["source"],
        "Fix": (shown["fix"], "green") if item.fix else None,
    }
    for name, value in shown["details"].items():
        facts.setdefault(str(name).replace("_", " ").capitalize(), _value(value))
    fields(facts.items())
    _section("What the agent is told")
    paragraph(shown["text"], indent=2)
    if shown["instructions"]:
        _section("Instructions that tell agents to run it")
    for found in shown["instructions"]:
        say(("  {path}:{line}".format(**found), "cyan"))
        paragraph(one_line(found["text"], 300), indent=4)
    if records := _worth_a_row(shown["evidence"]):
        more = len(records) > _RECORDS_SHOWN
        _section("Evidence", f" (the last {_RECORDS_SHOWN} of {len(records):,})" * more)
        table(["", ""], map(_row, records[-_RECORDS_SHOWN:]))


def _worth_a_row(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Less the records that were drawn from a run, unless they give a reason of their own."""
    runs = {record["time"] for record in records if record["type"] in ("failure", "success")}
    return [
        record
        for record in records
        if record["type"] in ("failure", "success")
        or any(map(record["data"].get, ("reason", "manual")))
        or record["time"] not in runs
    ]


def _section(title: str, note: str = "") -> None:
    say()
    say((title, "bold"), (note, "dim"))


def _value(value: Any) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{name}: {_value(part)}" for name, part in value.items()]
    if isinstance(value, list):
        return ", ".join(filter(None, map(_value, value)))
    return None if value is None else one_line(str(value), 600)


def _row(record: dict[str, Any]) -> list[Cell]:
    data = record["data"]
    outcome = {"failure": ("failed", "red"), "success": ("worked", "green")}
    what: list[Part] = [outcome.get(record["type"], (record["type"], "yellow"))]
    if command := data.get("command"):
        what.append(f"  {one_line(str(command), 300)}")
    elif note := _value(data.get("reason") or data.get("edit")):
        what.append(f"  {note}")
    if data.get("manual"):
        what.append("  (set with `failmem fix`)")
    if key_line := data.get("key_line"):
        what.append((f"\n{one_line(str(key_line), 200)}", "dim"))
    runtime = f"\n  {record['runtime']}" if record["runtime"] else ""
    return [[f"  {when(record['time'])}", (runtime, "dim")], what]


#: The marks of the block that `failmem export --agents-md` keeps.
_BLOCK_START = "<!-- failmem:start -->"
_BLOCK_END = "<!-- failmem:end -->"
_FILE_LIMIT = 1 << 20

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")
_SKILL_FOLDERS = (".claude", ".agents", ".codex", ".gemini", ".gptme", ".config/gptme")
_USERS_OWN = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md")
_WARNS = r"(?i)\b(?:never|not|don['’]t|avoid|instead of|rather than)\b[^.;:,`]*$"


@attrs.frozen
class _Instruction:
    path: Path
    number: int
    line: str


def _lines_naming(root: Path | None, folders: list[str], words: str) -> Iterator[_Instruction]:
    """The lines whose code holds `words`. `folders` are where they failed, below `root`."""
    spelled = r"\s+".join(map(re.escape, words.split()))
    pattern = re.compile(rf"(?<![\w./-]){spelled}(?![\w/:-]|\.\w)")
    seen = set()
    for path in _files(root, folders):
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= _FILE_LIMIT and path.resolve() not in seen:
                seen.add(path.resolve())  # CLAUDE.md is often a link to AGENTS.md
                for number, line, commands in _code(read_text(path)):
                    if any(map(pattern.search, commands)):
                        yield _Instruction(path, number, line)


def _files(root: Path | None, folders: list[str]) -> Iterator[Path]:
    if root:
        below = {part for folder in folders for part in (Path(folder), *Path(folder).parents)}
        for folder in sorted({Path(), *(part for part in below if not part.is_absolute())}):
            yield from (root / folder / name for name in _NAMES)
        yield root / ".claude/CLAUDE.md"
        yield from sorted(root.glob("skills/*/SKILL.md"))
    yield from (Path.home() / name for name in _USERS_OWN)
    for base in filter(None, (root, Path.home())):
        yield from sorted(base.glob(".claude/commands/*.md"))
        for name in _SKILL_FOLDERS:
            yield from sorted(base.glob(f"{name}/skills/*/SKILL.md"))


def _code(markdown: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line with the code in it, but for what it warns against and failmem's own block."""
    fenced = ours = False
    for number, raw in enumerate(markdown.split("\n"), 1):
        line = raw.strip()
        if line in (_BLOCK_START, _BLOCK_END):
            ours = line == _BLOCK_START
        elif line.startswith(("```", "~~~")):
            fenced = not fenced
        elif ours or (fenced and line.startswith("#")):
            continue
        elif fenced or (raw.startswith(("    ", "\t")) and not re.match(r"[-*+]|\d+\.|.*`", line)):
            yield number, line, [line]
        else:
            parts = line.split("`")
            spans = zip(parts[::2], parts[1::2], strict=False)
            told = [code for prose, code in spans if not re.search(_WARNS, prose[-80:])]
            yield number, line, told + re.findall(r"(?i)\b(?:run|execute):? ([^`]+)", parts[0])


COMMANDS = [
    Command(name="show", help="show one item with its evidence", run=show, configure=_configure)
]

"""`failmem show`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from typing import Any

from failmem._cli.instructions import instructions
from failmem._cli.items import add_id, as_json, detail, evidence, fix_of, named_item, safe
from failmem._model.commands import Command
from failmem._model.hints import Item
from failmem._model.records import Record
from failmem._state.summaries import summaries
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
        shown = as_json(workspace, item) | {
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
    outcomes = (summary.hints.get(item.hint.id) for summary in summaries(workspace))
    return sum(bool(outcome and outcome.shown) for outcome in outcomes)


def _instructions(
    workspace: LocalWorkspace, item: Item, records: list[Record]
) -> Iterator[dict[str, Any]]:
    words = detail(item, "blamed") or detail(item, "command")
    if item.hint.kind != "gotcha" or not words:
        return
    project = workspace.project
    folders = [str(record.data.get("cwd") or ".") for record in records]
    for found in islice(instructions(project.root, folders, words), _INSTRUCTIONS_SHOWN):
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
        "Fix": (shown["fix"], "green") if fix_of(item) else None,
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
    if records := _telling(shown["evidence"]):
        more = len(records) > _RECORDS_SHOWN
        _section("Evidence", f" (the last {_RECORDS_SHOWN} of {len(records):,})" * more)
        table(["", ""], map(_row, records[-_RECORDS_SHOWN:]))


def _telling(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Less the bookkeeping that only repeats a run."""
    runs = {record["time"] for record in records if "command" in record["data"]}
    return [
        record
        for record in records
        if record["type"] != "sighting" and not (record["type"] == "fix" and record["time"] in runs)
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


COMMANDS = [
    Command(name="show", help="show one item with its evidence", run=show, configure=_configure)
]

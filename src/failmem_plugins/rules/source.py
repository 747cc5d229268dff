"""The rules that are kept: those in the logs, and those in gotcha-memory's file."""

from __future__ import annotations

import json

import attrs

from failmem import Record, Workspace
from failmem.kit import Triggers, stable_id
from failmem_plugins.rules.gotcha_memory.folder import CURATED, exists, locate
from failmem_plugins.rules.model import ALWAYS, Rule, normalised


@attrs.frozen
class KeptRule:
    """One rule, with a record for each time that it was written."""

    rule: Rule
    records: tuple[Record, ...]
    #: gotcha-memory's file, if that has it.
    file: str | None
    #: The id of the later rule that contradicts it.
    replaced_by: str | None

    @property
    def author(self) -> str | None:
        """`agent` or `prompt` until the user has written or confirmed it, and then None."""
        authors = [record.data.get("author") for record in self.records]
        return str(authors[0]) if all(authors) else None

    @property
    def everywhere(self) -> bool:
        return any(record.data.get("everywhere") for record in self.records)

    @property
    def record_ids(self) -> list[str]:
        return [record.id for record in self.records]


def learn(workspace: Workspace, record: Record) -> None:
    rule = Rule.of(record.data)
    if not all(isinstance(id, str) for id in record.data.get("replaces", ())):
        raise ValueError(f"the record {record.id} is garbled")
    row = (record.id, _is_briefed(workspace, rule))
    workspace.db.execute("REPLACE INTO rules VALUES (?, ?)", row)
    if rule.key != ALWAYS:
        # Options may stand between a command's words, so it is filed under the longest of them.
        phrases = [rule.key, *sorted(rule.before.split(), key=len)[-1:]]
        Triggers(workspace, "rules").add(record.id, [("key", phrase) for phrase in phrases])


def _is_briefed(workspace: Workspace, rule: Rule) -> bool:
    """After a command that changes things, advice about it is too late."""
    if rule.key in (ALWAYS, rule.before):
        return True
    keys = filter(None, map(normalised, (rule.key, rule.before)))
    return any(
        key in ("commit", "push")
        or any(
            key.startswith(step.program) and workspace.tools.effect(step) == "changes"
            for step in workspace.tools.commands_in(key)[:1]
        )
        for key in keys
    )


def everything(workspace: Workspace) -> list[KeptRule]:
    return _kept(workspace, "1")


def briefed(workspace: Workspace) -> list[KeptRule]:
    return _kept(workspace, "briefed")


def keyed(workspace: Workspace, text: str) -> list[KeptRule]:
    """The rules whose key or command may be in a text."""
    ids = json.dumps([key for _, key, _, _ in Triggers(workspace, "rules").find(text)])
    return _kept(workspace, "record IN (SELECT value FROM json_each(?))", ids)


def _kept(workspace: Workspace, condition: str, *values: str) -> list[KeptRule]:
    """In the order they were written. Another checkout's file does not count in this one."""
    rows = workspace.db.execute(
        f"SELECT record FROM rules WHERE {condition} ORDER BY rowid", values
    )
    found = filter(None, [workspace.get(id) for (id,) in rows.fetchall()])
    records = sorted(found, key=lambda record: ("file" in record.data, record.time))
    # A rule replaces only rules with its own key, so they are always selected together.
    successors = {id: Rule.of(r.data).id for r in records for id in r.data.get("replaces", ())}
    in_files = any("file" in record.data or "copy" in record.data for record in records)
    place = locate(workspace) if in_files else None
    path = place.path(CURATED) if place else ""
    copy = copy_name(workspace, path) if exists(path) else ""
    groups: dict[str, list[Record]] = {}
    for record in records:
        if record.data.get("file") in (None, path):
            groups.setdefault(Rule.of(record.data).id, []).append(record)
    kept = []
    for group in groups.values():
        # A seeded rule follows its copy, when someone edits or deletes that.
        if all(record.data.get("copy") == copy for record in group):
            continue
        rule, file = Rule.of(group[0].data), group[-1].data.get("file")
        if file:
            rule = attrs.evolve(Rule.of(group[-1].data), key=rule.key)
        later = [successors.get(record.id) for record in group]
        kept.append(KeptRule(rule, tuple(group), file, later[-1] if all(later) else None))
    return kept


def copy_name(workspace: Workspace, path: str) -> str:
    """How a seeded rule names the file that it was copied to, without sharing a local path."""
    return stable_id(workspace.machine, path)

"""The ways that a rule gets in: from the user, an agent or a seed file, or as a team's lesson."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, Literal

import attrs

from failmem import FailmemError, Situation, Workspace, redact
from failmem.kit import defuse, one_line, stable_id
from failmem_plugins.rules import source
from failmem_plugins.rules.gotcha_memory import files, store
from failmem_plugins.rules.gotcha_memory.folder import CURATED, locate
from failmem_plugins.rules.model import ALWAYS, LIMITS, Rule
from failmem_plugins.rules.source import KeptRule
from failmem_plugins.rules.stances import contradicts, says_all_of, stances


@attrs.frozen
class Addition:
    rule: Rule
    status: Literal["added", "confirmed", "known"]
    replaced: Sequence[Rule] = ()


def rule_from(text: str, when: str | None = None, before: str | None = None) -> Rule:
    """A rule from what someone typed. Raises FailmemError for a blank or over-long part."""

    def checked(name: str, typed: str | None, limit: int) -> str:
        if typed is not None and len(typed.strip()) > limit:
            raise FailmemError(f"{name} is too long: the limit is {limit:,} characters")
        if typed is not None and not one_line(typed):
            raise FailmemError(f"{name} is empty")
        return one_line(redact(typed or ""))

    prevention = checked("the text", text, LIMITS["prevention"])
    phrase = checked("the phrase", when, LIMITS["key"])
    command = checked("the command", before and before.strip().strip("`"), LIMITS["key"])
    return Rule(phrase or command or ALWAYS, prevention, before=command)


def add(workspace: Workspace, rule: Rule, *, everywhere: bool = False) -> Addition:
    """Keep a rule of the user's own. One that an agent or a prompt gave is thereby confirmed."""
    workspace.refresh()
    kept = source.everything(workspace)
    same = next((one for one in kept if one.rule.id == rule.id and not one.replaced_by), None)
    if same and not same.author and (same.everywhere or not everywhere):
        return Addition(rule, "known")
    said = stances(rule.prevention)
    replaced = [
        old
        for old in _rivals(kept, rule)
        # A rule for all projects replaces nothing that one of them says for itself.
        if old.everywhere or not everywhere
        if contradicts(said, stances(old.rule.prevention))
        or (old.author and says_all_of(said, stances(old.rule.prevention)))
        or old.replaced_by == rule.id
    ]
    _store(workspace, rule, replaced, {"everywhere": True} if everywhere else {})
    status: Any = "confirmed" if same and same.author else "added"
    return Addition(rule, status, [old.rule for old in replaced if not old.replaced_by])


def propose(
    workspace: Workspace,
    rule: Rule,
    author: Literal["agent", "prompt"],
    situation: Situation | None = None,
    corrections: Sequence[str] = (),
) -> Addition:
    """Keep a rule that the user has not confirmed. Raises FailmemError if it may not be kept."""
    if objection := workspace.tools.objection_to_text(rule.prevention):
        raise FailmemError(f"only the user can add this rule: {objection}")
    kept = [one for one in source.everything(workspace) if not one.replaced_by]
    if known := already_said(kept, rule):
        return Addition(known, "known")
    said, replaced = stances(rule.prevention), []
    for old in _rivals(kept, rule):
        if contradicts(said, earlier := stances(old.rule.prevention)):
            if author == "agent" and not old.author:
                raise FailmemError(f"only the user can change their rule: {old.rule.text}")
            replaced.append(old)
        elif old.author and says_all_of(said, earlier):
            replaced.append(old)
    marks = {"author": author, "local": True, "corrections": list(corrections)}
    _store(workspace, rule, replaced, marks, situation)
    return Addition(rule, "added", [old.rule for old in replaced])


def already_said(kept: Sequence[KeptRule], rule: Rule) -> Rule | None:
    """A rule in force that says all that this one does."""
    said = stances(rule.prevention)
    for old in (one.rule for one in kept if not one.replaced_by):
        alike = (old.key, old.before) == (rule.key, rule.before)
        if old.id == rule.id or (alike and says_all_of(stances(old.prevention), said)):
            return old
    return None


def _rivals(kept: Sequence[KeptRule], rule: Rule) -> list[KeptRule]:
    """The rules that this one could replace: those for the same tasks, and in no file."""
    alike = (one for one in kept if (one.rule.key, one.rule.before) == (rule.key, rule.before))
    return [one for one in alike if one.rule.id != rule.id and not one.file]


def _store(
    workspace: Workspace,
    rule: Rule,
    replaced: Sequence[KeptRule],
    marks: dict[str, Any],
    situation: Situation | None = None,
) -> None:
    marks = marks | {"replaces": [id for old in replaced for id in old.record_ids]}
    data = rule.to_data() | {name: value for name, value in marks.items() if value}
    record = workspace.record("rule", data, situation=situation)
    workspace.append([record], to="user" if "everywhere" in data else "log")


def seed(workspace: Workspace, rules: Sequence[Rule]) -> tuple[int, str]:
    """Store the rules that are new. Gives how many, and where they are kept."""
    workspace.refresh()
    place = locate(workspace)
    copy = place.path(CURATED) if place and files.is_writable(workspace, place, CURATED) else ""
    kept = (one for one in source.everything(workspace) if not one.author)
    # A rule that was seeded before the store was there is new to the store.
    known = {one.rule.id for one in kept if one.file or not copy}
    mark = {"copy": source.copy_name(workspace, copy)} if copy else {}
    new, now = [rule for rule in rules if rule.id not in known], workspace.now()
    records = [
        workspace.record("rule", rule.to_data() | mark, id=_free_id(workspace, rule), time=now)
        for rule in new
    ]
    workspace.append(records)
    if place:
        store.copy_rules(workspace, place, new)
    return len(new), copy or str(workspace.data_folder)


def _free_id(workspace: Workspace, rule: Rule) -> str:
    """The same on every machine. An erased id never returns, but a forgotten rule may."""
    ids = (stable_id("rule", rule.id, number) for number in count())
    return next(id for id in ids if not workspace.get(id) and not workspace.was_erased(id))


def write_lesson(workspace: Workspace, rule: Rule) -> Path:
    """Write a rule as a lesson in the project, for a team to commit. No file is overwritten."""
    if (root := workspace.project.root) is None:
        raise FailmemError("a named memory has no folder for a lesson; leave --team out")
    words = re.findall(r"[^\W_]+", rule.text.lower())[:6]
    path = root / "lessons" / f"{'-'.join(words)[:50].strip('-') or 'rule'}-{rule.id[:7]}.md"
    if not path.parent.resolve().is_relative_to(root):  # A cloned repository can hold a link.
        raise FailmemError(f"{path.parent} leads out of the project")
    keywords = [word for word in dict.fromkeys([rule.key, rule.before]) if word not in ("", ALWAYS)]
    front = ["brief: true"] if rule.key in (ALWAYS, rule.before) else []
    if keywords:
        front += ["match:", f"  keywords: {json.dumps(keywords, ensure_ascii=False)}"]
    # A backslash keeps a text that starts like a heading or a code block an ordinary paragraph.
    text = re.sub(r"^(?=[#>]|```|~~~|---)", r"\\", defuse(rule.text))
    lines = [
        "---",
        *front,
        f'same_as: "{rule.id}"',  # Its author may have the rule too.
        "status: active",
        "---",
        f"# {one_line(text, 80)}",
        "",
        "## Rule",
        "",
        text,
    ]
    path.parent.mkdir(exist_ok=True)
    try:
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write("\n".join(lines) + "\n")
    except FileExistsError:
        raise FailmemError(f"{path} exists already; edit it, or delete it first") from None
    return path

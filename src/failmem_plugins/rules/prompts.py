"""Rules from what the user says: kept from a live prompt, and only listed from a transcript."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from failmem import Check, FailmemError, Situation, Workspace
from failmem.kit import one_line, stable_id
from failmem_plugins.rules import additions, instructions, source
from failmem_plugins.rules.model import ALWAYS, Rule
from failmem_plugins.rules.stances import Stance, agrees, contradicts, says_all_of, stances

CORRECTION = "rule.correction"


def hear(
    workspace: Workspace, situation: Situation, said: Sequence[instructions.Instruction]
) -> None:
    """Keep a standing instruction at once, and a correction when another session had it too."""
    for found in said:
        rule = Rule(ALWAYS, one_line(found.sentence))
        grounds = [] if found.standing else _note_correction(workspace, situation, rule)
        if found.standing or grounds:
            with suppress(FailmemError):  # The policy objects, and a prompt expects no answer.
                additions.propose(workspace, rule, "prompt", situation, grounds)


def _note_correction(workspace: Workspace, situation: Situation, rule: Rule) -> list[str]:
    """The records of this correction from other sessions, or none if it is still the first.

    Until then, only hashes of its words are stored.
    """
    if additions.already_said(source.briefed(workspace), rule):
        return []
    hashed = [
        Stance(one.wanted, _hashes(one.subject), _hashes(one.condition))
        for one in stances(rule.prevention)
    ]
    earlier = [
        record
        for record in workspace.records(CORRECTION)
        if agrees(hashed, [Stance(*parts) for parts in record.data["stances"]])
    ]
    if any(record.session != situation.session for record in earlier):
        return [record.id for record in earlier]
    if not earlier:
        parts = [[one.wanted, sorted(one.subject), sorted(one.condition)] for one in hashed]
        data = {"stances": parts, "local": True}
        workspace.append([workspace.record(CORRECTION, data, situation=situation)])
    return []


def _hashes(words: frozenset[str]) -> frozenset[str]:
    return frozenset(stable_id(word, length=8) for word in words)


def suggestions(workspace: Workspace, prompts: Sequence[Situation]) -> Iterator[Check]:
    """What `hear` would have kept of some past prompts, each with the command that accepts it."""
    standing: dict[str, list[Stance]] = {}
    corrections: list[tuple[str | None, list[Stance]]] = []
    for prompt in prompts:
        typed = "" if prompt.agent or prompt.unattended else prompt.prompt or ""
        for found in instructions.find(typed):
            said = stances(found.sentence)
            repeated = any(s != prompt.session and agrees(said, old) for s, old in corrections)
            corrections += [] if found.standing else [(prompt.session, said)]
            known = any(says_all_of(old, said) for old in standing.values())
            if (found.standing or repeated) and not known:
                standing = {s: old for s, old in standing.items() if not contradicts(said, old)}
                standing[one_line(found.sentence)] = said
    kept = source.briefed(workspace) if standing else []
    place = ["-C", str(root)] if (root := workspace.project.root) else []
    for sentence in standing:
        known = bool(additions.already_said(kept, Rule(ALWAYS, sentence)))
        if not known and not workspace.tools.objection_to_text(sentence):
            command = shlex.join(["failmem", *place, "add", sentence])
            yield Check(subject="What you told your agents", message=sentence, remedy=command)

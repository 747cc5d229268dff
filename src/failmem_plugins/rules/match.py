"""Which rules speak in a situation, and how each reads as a hint and as an item."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

import attrs

from failmem import Budget, Hint, Item, Run, Situation, Workspace
from failmem.kit import one_line, parse_shell
from failmem_plugins.rules import source
from failmem_plugins.rules.model import ALWAYS, Rule, holds, is_in, normalised
from failmem_plugins.rules.source import KeptRule

_CHARACTERS = 3000
#: The briefing is the only chance of most rules, so it takes this many times an event's number.
_IN_BRIEFING = 4
#: How many matching rules an event weighs, the most severe first.
_WEIGHED = 100
_LABELS = {"agent": " (written by an agent)", "prompt": " (from a prompt)"}


def hint(workspace: Workspace, kept: KeptRule, *, at_start: bool = False) -> Hint:
    rule, key = kept.rule, kept.rule.key.strip()
    label = _LABELS.get(kept.author, " (not confirmed)") if kept.author else ""
    # In the briefing, a rule for one command has to say which.
    tied = at_start and key != ALWAYS and not rule.before
    text = attrs.evolve(rule, before=key).text if tied else rule.text
    most = workspace.settings["gotchas.top"] * (_IN_BRIEFING if at_start else 1)
    return Hint(
        id=rule.id,
        kind="rule",
        title=one_line(rule.text, 120) + label,
        text=f"[rule] {text}{label}",
        source=kept.file,
        why="a rule for every task" if key == ALWAYS else f"its key is {key!r}",
        score=_score(kept),
        matched_by=(f"key:{key}",),
        heading="GOTCHAS (standing rules)",
        budget=Budget(hints=most, characters=_CHARACTERS),
        records=tuple(kept.record_ids[:5]),
    )


def _score(kept: KeptRule) -> int:
    """What the user has not confirmed cannot crowd out what they wrote."""
    return kept.rule.severity - 100 * bool(kept.author)


def matching(workspace: Workspace, situation: Situation) -> Iterator[Hint]:
    at_start = situation.event == "start"
    found = source.briefed(workspace) if at_start else list(_for_task(workspace, situation))
    in_force = (kept for kept in found if not kept.replaced_by)
    for kept in sorted(in_force, key=_score, reverse=True)[:_WEIGHED]:
        guard = situation.event == "before" and _guards(workspace, kept, situation.run)
        shown = hint(workspace, kept, at_start=at_start)
        yield attrs.evolve(shown, guard=guard, repeat=guard, held=_objection(workspace, kept))
    if situation.event == "prompt":
        yield from _just_kept(workspace, situation)


def _for_task(workspace: Workspace, situation: Situation) -> Iterator[KeptRule]:
    run = situation.run
    texts = [situation.prompt or "", *((run.description or "", run.command) if run else ())]
    asked = situation.event == "recall" and any(texts)
    candidates = source.everything(workspace) if asked else source.keyed(workspace, " ".join(texts))
    if run and candidates:
        texts[-1] = _without_heredocs(run.command)
    tasks = {normalised(text) for text in texts if text}
    for kept in candidates:
        key = kept.rule.key
        if (
            key == ALWAYS
            or any(is_in(key, task) for task in tasks)
            # Someone who asks about `deploy` wants the rule for `deploy site` too.
            or (asked and any(holds(normalised(key), task, whole=True) for task in tasks))
            or _comes_before(workspace, kept.rule, run)
        ):
            yield kept


def _without_heredocs(command: str) -> str:
    """What a command writes into a file is not its task."""
    if "<<" not in command:
        return command
    redirects = (redirect for step in parse_shell(command).steps for redirect in step.redirects)
    bodies = {r.target for r in redirects if r.operator in ("<<", "<<-")}
    for body in sorted(bodies, key=lambda word: -word.start):
        command = command[: body.start] + " " * (body.end - body.start) + command[body.end :]
    return command


def _comes_before(workspace: Workspace, rule: Rule, run: Run | None) -> bool:
    """Whether a line really runs the rule's command, which `echo git push` does not."""
    if not (run and rule.before):
        return False
    tools, wanted = workspace.tools, parse_shell(rule.before.lower()).steps[:1]
    for wish in map(tools.launched, wanted):
        names, flags = tools.names(wish), {word for word in wish.argv if word.startswith("-")}
        for step in map(tools.launched, parse_shell(run.command.lower(), run.shell).steps):
            ran = tools.names(step)
            # One word may also be a subcommand or a script: `push`, or `deploy` for `deploy.sh`.
            stems = {PurePosixPath(name).stem for name in ran[:3]}
            is_job = len(names) == 1 and names[0] in stems and tools.effect(step) != "looks"
            if (ran[: len(names)] == names or is_job) and flags <= set(step.argv):
                return True
    return False


def _guards(workspace: Workspace, kept: KeptRule, run: Run | None) -> bool:
    settings = workspace.settings
    if kept.author:
        return False
    if not kept.rule.before:
        return bool(settings["guard_curated"])
    return (settings["guard"] or settings["guard_curated"]) and _comes_before(
        workspace, kept.rule, run
    )


def _objection(workspace: Workspace, kept: KeptRule) -> str | None:
    """The policy is asked again at delivery, since it may have learned more since."""
    reason = workspace.tools.objection_to_text(kept.rule.prevention) if kept.author else None
    return reason and f"policy: {reason}"


def _just_kept(workspace: Workspace, situation: Situation) -> Iterator[Hint]:
    """The rules that this very prompt gave, each with a line that tells the user so."""
    records = workspace.records("rule", session=situation.session, since=situation.time - 1e-6)
    if not (ids := {record.id for record in records}):
        return
    rules = source.briefed(workspace)
    for kept in rules:
        if kept.replaced_by or ids.isdisjoint(kept.record_ids):
            continue
        id = kept.rule.id
        replaced = [f'"{old.rule.text}"' for old in rules if old.replaced_by == id]
        instead = f" in place of {', '.join(replaced)}" if replaced else ""
        notice = (
            f'failmem will tell later sessions "{kept.rule.text}"{instead}. '
            f"Undo: failmem forget {id}. Confirm: failmem add --confirm {id}"
        )
        yield attrs.evolve(hint(workspace, kept), notice=notice, score=101)


def items(workspace: Workspace) -> Iterator[Item]:
    for kept in source.everything(workspace):
        held, facts = _objection(workspace, kept), kept.rule.to_data()
        if kept.author:
            facts |= {"author": kept.author, "confirm": f"failmem add --confirm {kept.rule.id}"}
        more = {"replaced_by": kept.replaced_by, "withheld": held}
        # The corrections that led to a rule are forgotten with it.
        grounds = [id for record in kept.records for id in record.data.get("corrections", ())]
        yield Item(
            hint=hint(workspace, kept),
            state="replaced" if kept.replaced_by else "withheld" if held else "active",
            first_seen=kept.records[0].time,
            last_seen=kept.records[0].time,
            records=[*kept.record_ids, *grounds],
            details=facts | {name: value for name, value in more.items() if value},
            everywhere=kept.everywhere,
        )

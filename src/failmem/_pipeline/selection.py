"""From all that matched to what is said: filter, drop repeats, fit the budget, render."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from failmem._model.hints import Advice, Hint, Situation, Skip
from failmem._model.records import stable_id
from failmem._state.plugins import Crashed
from failmem._text.redaction import redact
from failmem._text.untrusted import printable

if TYPE_CHECKING:
    from failmem._state.workspace import LocalWorkspace

#: In characters, for the hints of all kinds together.
TEXT_LIMIT = 9_000


def advise(
    workspace: LocalWorkspace,
    situation: Situation,
    *,
    only_deny: bool = False,
    room: int | None = None,
) -> Advice:
    """Match, choose and, in a session, log each decision. `only_deny`: be silent or deny.

    `room` is how many bytes would reach the model. A hint that would not is skipped.
    """
    matched = workspace.plugins.collect(
        "failmem_match", Hint, workspace=workspace, situation=situation
    )
    if only_deny:
        matched = [hint for hint in matched if hint.guard]
    if not matched or (only_deny and _was_denied(workspace, situation)):
        return Advice()
    advice = _choose(workspace, situation, _ranked(matched), room)
    if situation.session is not None:
        data = _decision(situation, advice)
        try:
            workspace.append(
                [workspace.record("decision", data, situation=situation)], to="journal"
            )
        except OSError as error:
            workspace.report("journal", error)
            return attrs.evolve(advice, deny=False)  # unlogged, it would be denied every time
    return advice


def _ranked(hints: Iterable[Hint]) -> list[Hint]:
    """Each hint once. Scores compare within a kind; what the run in hand needs comes first."""
    best: dict[str, Hint] = {}
    for hint in sorted(hints, key=lambda h: (not h.repeat, h.document, h.kind, -h.score)):
        best.setdefault(hint.id, hint)
    # A hint that may stand for another comes after it, whatever their kinds.
    return sorted(best.values(), key=lambda hint: hint.same_as in best)


def _choose(
    workspace: LocalWorkspace, situation: Situation, hints: Sequence[Hint], room: int | None
) -> Advice:
    rows = workspace.db.execute(
        "SELECT hint, kind, in_context FROM shown WHERE session = ? AND agent = ?",
        (situation.session, situation.agent or ""),
    ).fetchall()
    in_context = {hint for hint, _, current in rows if current}
    in_session = {hint for hint, _, _ in rows}
    spent = Counter(kind for _, kind, _ in rows)
    may_deny = situation.event == "before" and not _was_denied(workspace, situation)
    chosen: list[Hint] = []
    skipped: list[Skip] = []
    for hint in hints:
        reason = hint.held or _filtered(workspace, situation, hint)
        limit, new = hint.budget.per_session, hint.id not in in_session
        if not reason and hint.id in in_context and not hint.repeat:
            reason = "already shown"
        if not reason and hint.same_as in in_context.union(other.id for other in chosen):
            reason = f"already shown: as {hint.same_as}"
        if not reason and new and limit is not None and spent[hint.kind] >= limit:
            reason = f"budget: {limit} a session"
        if not reason and isinstance(fitted := _fit(workspace, chosen, hint, room), str):
            reason = fitted
        if reason:
            skipped.append(Skip(hint, reason))
        elif isinstance(fitted, Hint):
            chosen.append(fitted)
            spent[hint.kind] += new
    noticed = [*chosen, *(hint for hint in hints if hint.held)]
    return Advice(
        text=_render(workspace, chosen),
        hints=tuple(chosen),
        skipped=tuple(skipped),
        deny=may_deny and any(hint.guard for hint in chosen),
        notice="\n".join(redact(printable(hint.notice)) for hint in noticed if hint.notice),
    )


def _filtered(workspace: LocalWorkspace, situation: Situation, hint: Hint) -> str | None:
    arguments = {"workspace": workspace, "situation": situation, "hint": hint}
    for answer in workspace.plugins.each("failmem_filter", str, **arguments):
        if answer:
            return f"filter failed: {answer.plugin}" if isinstance(answer, Crashed) else answer
    return None


def _fit(
    workspace: LocalWorkspace, chosen: Sequence[Hint], hint: Hint, room: int | None
) -> Hint | str:
    """The hint in the longest form that there is room for, or the reason that there is none."""
    budget = hint.budget
    peers = [other for other in chosen if other.kind == hint.kind]
    if len(peers) >= budget.hints:
        return f"budget: {budget.hints} an event"
    left = budget.characters - sum(len(peer.text) for peer in peers)
    reason = f"budget: {budget.characters} characters"
    for text in filter(None, (hint.text, hint.brief)):
        if len(text) > left:
            continue
        form = _redacted(hint, text)
        kind = _render(workspace, [*peers, form])
        whole = kind if len(peers) == len(chosen) else _render(workspace, [*chosen, form])
        if room and len(whole.encode()) > room:
            reason = "budget: the runtime's limit"
        elif len(kind) <= budget.characters and (whole is kind or len(whole) <= TEXT_LIMIT):
            return form
    return reason


def _redacted(hint: Hint, text: str) -> Hint:
    # Here and not only when storing, so that it covers users' files, plugins and synced records.
    return attrs.evolve(
        hint,
        title=redact(printable(hint.title)),
        text=redact(printable(text)),
        fix=hint.fix and redact(hint.fix),
    )


def _render(workspace: LocalWorkspace, hints: Sequence[Hint]) -> str:
    groups: dict[tuple[str, bool], list[Hint]] = {}
    for hint in hints:
        groups.setdefault((hint.heading or hint.kind, hint.document), []).append(hint)
    texts = (
        workspace.plugins.first("failmem_render", str, hints=group)
        or "\n".join(hint.text for hint in group)
        for group in groups.values()
    )
    return "\n\n".join(texts)


def _command_key(situation: Situation) -> str:
    return stable_id(situation.run.command.strip() if situation.run else "")


def _was_denied(workspace: LocalWorkspace, situation: Situation) -> bool:
    if workspace.ledger.blocked:
        return True  # it may have been, and a command is never denied twice
    query = "SELECT 1 FROM denied WHERE session = ? AND command = ?"
    return bool(
        workspace.db.execute(query, (situation.session, _command_key(situation))).fetchone()
    )


def _decision(situation: Situation, advice: Advice) -> dict[str, Any]:
    # No titles or texts: `forget` would have to find every copy.
    def entry(hint: Hint, reason: str | None) -> dict[str, Any]:
        return {
            "id": hint.id,
            "kind": hint.kind,
            "score": round(hint.score, 3),
            "matched_by": [redact(str(match))[:80] for match in hint.matched_by[:8]],
            "shown": reason is None,
            "reason": reason and redact(reason),
        }

    data = {
        "event": situation.event,
        "category": situation.category,
        "characters": len(advice.text),
        "hints": [entry(hint, None) for hint in advice.hints]
        + [entry(hint, reason) for hint, reason in advice.skipped],
    }
    return data | {"denied": _command_key(situation)} if advice.deny else data

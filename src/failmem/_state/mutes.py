"""Keeping a hint quiet without forgetting it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from failmem._model.hints import Hint, Item
    from failmem._model.workspace import Workspace

_NAMED_RECORDS = 20


def set_muted(workspace: Workspace, item: Item, muted: bool) -> None:
    """Mute or unmute, by the hint's id and by records, whose ids are the same in every release."""
    records = item.hint.records[:_NAMED_RECORDS]
    data = {"hint": item.hint.id, "records": list(records), "muted": muted}
    workspace.append([workspace.record("mute", data)])


def is_muted(workspace: Workspace, hint: Hint) -> bool:
    targets = (hint.id, *hint.records[:_NAMED_RECORDS])
    row = workspace.db.execute(
        f"SELECT muted FROM mutes WHERE target IN ({','.join('?' * len(targets))})"
        " ORDER BY time DESC, id DESC LIMIT 1",
        targets,
    ).fetchone()
    return bool(row and row[0])

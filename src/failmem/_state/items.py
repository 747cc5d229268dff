"""What the core adds to the plugins' items: their order, their short ids and their mutes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

import attrs

from failmem._model.hints import Hint, Item
from failmem._model.workspace import Workspace

_NAMED_RECORDS = 20
_SHORT_HEX = 7


def presented(workspace: Workspace, items: Sequence[Item]) -> list[Item]:
    ids = _short_ids(items)
    filled = (
        attrs.evolve(
            item,
            short_id=ids[item.hint.id],
            state="muted" if is_muted(workspace, item.hint) else item.state,
        )
        for item in items
    )
    return sorted(
        filled, key=lambda i: (i.hint.kind, i.state != "active", -i.sessions, -i.count, i.hint.id)
    )


def _short_ids(items: Iterable[Item]) -> dict[str, str]:
    """Each id, cut as git would if it is in hex."""
    ids = sorted({item.hint.id for item in items}, key=str.lower)
    short = {}
    for before, id, after in zip(["", *ids], ids, [*ids[1:], ""], strict=False):
        starts = (os.path.commonprefix([id, other.lower()]) for other in (before, after))  # noqa: RUF071
        shared = max(map(len, starts))
        short[id] = id[: max(_SHORT_HEX, shared + 1)] if re.fullmatch("[0-9a-f]+", id) else id
    return short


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

"""What is known of one gotcha at one moment: whether it holds, how it ranks, and its fix."""

from __future__ import annotations

import json
import math
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from failmem_plugins.gotchas.blame import DEFINITE, Blame
from failmem_plugins.gotchas.causes import Cause
from failmem_plugins.gotchas.edits import Edit

if TYPE_CHECKING:
    from failmem import Workspace

DAY = 86_400
#: Days after its last failure for which a gotcha is briefed, if it was seen in one session only.
BRIEF_DAYS = 14
#: Days after which one that was never fixed, and is no definite fact, is no longer trusted.
UNFIXED_DAYS = 45
OBSTACLE_SESSIONS = 3
_HALF_LIFE_DAYS = 21
#: So many of a gotcha's latest failures, and of its fixes, are weighed.
_RECENT = 30
#: A passing cause that comes back within so many days is not new.
_RELAPSE_DAYS = 3
_OPENING = "SELECT substr(json_extract(line, '$.data.key_line'), 1, 10) FROM records WHERE id ="

Standing = list[tuple[str, float, str, Blame]]
#: Most commands bring up the same few gotchas, so a process that lives on keeps their failures.
_standings: WeakKeyDictionary[Workspace, dict[object, Standing]] = WeakKeyDictionary()
_KEPT = 256


@lru_cache(maxsize=2048)
def _stored_fix(text: str) -> tuple[Edit | None, bool]:
    data = json.loads(text)
    return Edit.from_data(data["edit"]), data["sure"] is not False


class Gotcha:
    def __init__(self, workspace: Workspace, id: str, now: float) -> None:
        self._workspace, self._db = workspace, workspace.db
        self.id, self.now = id, now
        row = self._db.execute(
            "SELECT count, sessions, first, last, record, cause, open, since, fixed"
            " FROM gotchas WHERE id = ?",
            (id,),
        ).fetchone()
        self.count: int = row[0] if row else 0
        self.sessions: int = row[1] if row else 0
        self.first: float = row[2] if row else 0
        self.last: float = row[3] if row else 0
        #: The latest failure's id.
        self.record: str | None = row[4] if row else None
        self.open = bool(row and row[6])
        self._since: float = row[7] if row else 0
        self._fixed = bool(row and row[8])
        self._cause: str | None = row[5] if row else None
        #: In how many projects it stands, if it is the whole machine's.
        self.projects = 0
        self._shared_fix: Edit | None = None
        if self._db.execute("SELECT 1 FROM gotcha_spread WHERE gotcha = ?", (id,)).fetchone():
            self._add_machine()

    def _add_machine(self) -> None:
        from failmem_plugins.gotchas.spreading import machine_wide

        if shared := machine_wide(self._workspace, self.id):
            self.projects, self._shared_fix = shared.projects, shared.edit
            if not self.open and shared.last > self._since:
                self.open, self.last = True, shared.last
                self._cause = self._cause or shared.cause.dumps()

    @property
    def exists(self) -> bool:
        return self._cause is not None

    @cached_property
    def cause(self) -> Cause:
        return Cause.loads(self._cause or "")

    @cached_property
    def standing(self) -> Standing:
        """The latest failures since it was last retired: id, time, session and blame."""
        kept = _standings.setdefault(self._workspace, {})
        version = self.id, self.count, self.first, self.record, self._since
        if version not in kept:
            if len(kept) >= _KEPT:
                kept.clear()
            rows = self._db.execute(
                "SELECT record, time, session, blame FROM gotcha_failures WHERE gotcha = ?"
                " AND time > ? ORDER BY time DESC, record DESC LIMIT ?",
                (self.id, self._since, _RECENT),
            )
            kept[version] = [(id, at, session, Blame.loads(part)) for id, at, session, part in rows]
        return kept[version]

    @cached_property
    def blames(self) -> list[Blame]:
        """The parts with which it has been hit. One error can come from several commands."""
        seen = (row[3] for row in self.standing)
        return list(dict.fromkeys([self.cause.blame, *seen, *self.cause.alike]))

    def records(self, limit: int = 5) -> tuple[str, ...]:
        query = "SELECT record FROM gotcha_failures WHERE gotcha = ? ORDER BY time, record LIMIT ?"
        return tuple(id for (id,) in self._db.execute(query, (self.id, limit)))

    @property
    def days_idle(self) -> float:
        return max(0.0, self.now - self.last) / DAY

    @cached_property
    def in_window(self) -> int:
        """How often it has failed within the window and since it was retired, as far as matters."""
        start = self.now - self._workspace.settings["gotchas.window_hours"] * 3600
        (count,) = self._db.execute(
            "SELECT count(*) FROM (SELECT 1 FROM gotcha_failures"
            " WHERE gotcha = ? AND time >= ? AND time > ? LIMIT ?)",
            (self.id, start, self._since, self._min_count + 1),
        ).fetchone()
        return int(count)

    @property
    def _min_count(self) -> int:
        return int(self._workspace.settings["gotchas.min_count"])

    @property
    def repeated(self) -> bool:
        return self.in_window >= self._min_count

    @cached_property
    def fix(self) -> Edit | None:
        """The one fix to offer: the user's, else that which worked most, else the latest."""
        for edit, _, _ in self._fixes("manual", 1):
            return edit if edit and self._allows(edit) else None
        votes: dict[Edit, float] = {}
        worked: dict[Edit, float] = {}
        for edit, sure, time in self._fixes("fix", _RECENT):
            if edit:
                worked.setdefault(edit, time)
                votes[edit] = votes.get(edit, 0) + (1 if sure else 0.5)
        # At a tie, what replaces a flag keeps more of the intent than what leaves it out.
        ranked = sorted(votes, key=lambda edit: (-votes[edit], not edit.new))
        seen = filter(None, [*(edit for edit in ranked if votes[edit] >= 1), self._shared_fix])
        allowed = filter(self._allows, seen)
        return next((e for e in allowed if not self._fails_too(e, worked.get(e, 0))), None)

    def _fixes(self, type: str, limit: int) -> list[tuple[Edit | None, bool, float]]:
        if not self._fixed:
            return []
        # A flag that is refused in other words is refused by another program, or another version.
        any_wording = type == "manual" or self.cause.blame.kind != "flag"
        rows = self._db.execute(
            "SELECT data, time FROM gotcha_outcomes AS o"
            " WHERE gotcha = ?1 AND type = ?2 AND (near OR ?3)"
            " AND NOT (SELECT tracked FROM gotcha_failures WHERE record = o.failure)"
            f" AND (?5 OR ({_OPENING} o.failure) IS ({_OPENING} ?6))"
            " ORDER BY time DESC, record DESC LIMIT ?4",
            (self.id, type, self.cause.portable, limit, any_wording, self.record),
        )
        return [(*_stored_fix(text), time) for text, time in rows]

    def _allows(self, edit: Edit) -> bool:
        from failmem_plugins.gotchas.trust import objection_to

        return objection_to(edit, self.cause) is None

    def _fails_too(self, edit: Edit, worked: float) -> bool:
        from failmem_plugins.gotchas.refuting import is_refuted

        return is_refuted(self._workspace, self, edit, worked)

    @cached_property
    def state(self) -> str:
        """`active`, or why it keeps quiet."""
        cause = self.cause
        if cause.elsewhere:
            return "elsewhere"
        if not self.open:
            return "retired"
        if self.repeated or self.projects:
            return "active"
        if cause.is_obstacle:
            if self.sessions >= OBSTACLE_SESSIONS:
                return "active" if self.days_idle <= UNFIXED_DAYS else "stale"
            if cause.nature != "passing":
                return "unconfirmed"
        if cause.nature == "passing":
            relapsed = self.in_window == 1 and self._is_relapse()
            return ("expired", "unconfirmed", "active")[min(self.in_window + relapsed, 2)]
        if cause.nature == "work":
            # A file that was looked for in the wrong place is a gotcha only if that happens again.
            if self.fix and (self.sessions > 1 or cause.family != "path"):
                return "active"
            return "expired" if self.count >= self._min_count else "unconfirmed"
        if cause.blame.kind in DEFINITE or self.fix:
            return "active"
        if not cause.named and self.sessions < 2:
            return "unconfirmed"
        return (
            "active" if self.days_idle <= (UNFIXED_DAYS if cause.named else BRIEF_DAYS) else "stale"
        )

    def _is_relapse(self) -> bool:
        """Whether the latest failure had one shortly before it, and so keeps that count."""
        row = self._db.execute(
            "SELECT time FROM gotcha_failures WHERE gotcha = ? ORDER BY time DESC LIMIT 1, 1",
            (self.id,),
        ).fetchone()
        return row is not None and self.last - row[0] <= _RELAPSE_DAYS * DAY

    @property
    def is_work(self) -> bool:
        """A failure of unknown cause passes for ordinary work until it keeps coming back."""
        unexplained = self.cause.family == "unknown" and self.repeated
        return self.cause.nature == "work" and not unexplained

    @property
    def advice(self) -> str:
        """The family's, from the table: a record may have been written by anyone."""
        families = self._workspace.plugins.families
        return next((f.advice for f in families if f.name == self.cause.family and f.advice), "")

    @property
    def briefed(self) -> bool:
        if self.sessions < 2 and not self.projects and self.days_idle > BRIEF_DAYS:
            return False
        cause = self.cause
        if self.state != "active" or self.fix:
            return self.state == "active"
        # A long line of which no part is to blame will never be typed again.
        one_off = cause.blame.kind == "task" and (len(cause.part) > 70 or cause.part.endswith("…"))
        return not self.is_work and (not one_off or (self.repeated and cause.nature != "work"))

    @property
    def score(self) -> float:
        """Distinct sessions and a fix, worth half for every three weeks since the last failure."""
        weight = self.sessions + self.projects + 0.5 * self._fixed
        return weight * math.pow(0.5, self.days_idle / _HALF_LIFE_DAYS)

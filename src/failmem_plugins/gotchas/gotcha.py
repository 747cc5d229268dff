"""What is known of one gotcha at one moment: whether it holds, how it ranks, and its remedy."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from failmem import Diagnosis, Episode, Remedy, Run
from failmem.kit import run_of, stable_id
from failmem_plugins.gotchas import lookup, policy, store
from failmem_plugins.gotchas.parts import Blame
from failmem_plugins.gotchas.parts.base import Part
from failmem_plugins.gotchas.parts.jobs import Job, Opening
from failmem_plugins.gotchas.parts.names import Module
from failmem_plugins.gotchas.remedies import from_edit
from failmem_plugins.gotchas.remedies.others import OtherCommand
from failmem_plugins.gotchas.remedies.surroundings import OtherFolder, PriorStep
from failmem_plugins.gotchas.remedies.words import OtherWords, Variable
from failmem_plugins.gotchas.steps import (
    CONNECTING,
    Site,
    is_interpreter,
    names_of,
    remembered,
    sites,
    sites_of,
)

if TYPE_CHECKING:
    from failmem import Record, Workspace

DAY = 86_400
#: A gotcha that has not been seen for so many days is stale.
LIFE_DAYS = 180
#: The same, if its error names no part, and it has not been confirmed by a second session.
_UNCONFIRMED_DAYS = 45
#: A passing cause that comes back within so many days is not new.
_RELAPSE_DAYS = 3
_HALF_LIFE_DAYS = 30
#: So many of a gotcha's latest failures, and of its episodes, are weighed.
_FAILURES, _EPISODES = 30, 8
#: Errors that the next session will meet too, whatever their words.
_SETTLED = (
    "refusal",
    "sandbox",
    "too-large",
    "missing-variable",
    "missing-program",
    "wrong-runner",
)


#: Errors that one session may well meet twice by its own doing.
_CHANCY = ("hang", "missing-module", "missing-path")


@attrs.frozen
class Failure:
    id: str
    time: float
    session: str
    blame: Blame


@attrs.define
class Evidence:
    """A remedy, with the episodes that show it, the latest first."""

    remedy: Remedy
    #: When it last worked.
    time: float
    episodes: list[Episode] = attrs.field(factory=list)
    sessions: set[str | None] = attrs.field(factory=set)
    vouched: bool = False
    manual: bool = False
    allowed: bool = False
    #: A file or folder of the project that it needs, and that was there when it worked.
    needs: str = ""


class Gotcha:
    def __init__(self, workspace: Workspace, id: str, now: float) -> None:
        self.workspace, self._db = workspace, workspace.db
        self.id, self.now = id, now
        row = self._db.execute(
            "SELECT count, sessions, first, last, open, since, mended, record, blame"
            " FROM gotchas WHERE id = ?",
            (id,),
        ).fetchone() or (0, 0, 0, 0, 0, 0, 0, None, None)
        self.count: int = row[0]
        self.sessions: int = row[1]
        self.first: float = row[2]
        self.last: float = row[3]
        self.open, self._since, self.mended = bool(row[4]), float(row[5]), bool(row[6])
        #: The id of its latest failure.
        self.record: str | None = row[7]
        self._blame = Blame.loads(row[8]) if row[8] else None
        #: What other projects say of it, if it holds for the whole machine.
        self.sightings: list[Record] = []
        if self._db.execute("SELECT 1 FROM gotcha_spread WHERE gotcha = ?", (id,)).fetchone():
            self._add_sightings()

    def _add_sightings(self) -> None:
        rows = store.sightings(self._db, self.id)
        if any(gone and project == self.workspace.project.id for project, _, _, gone in rows):
            return
        told = [
            record for _, id, _, gone in rows if not gone and (record := self.workspace.get(id))
        ]
        query = "SELECT max(time) FROM gotcha_outcomes WHERE failure IN (SELECT record FROM"
        query += " gotcha_sightings WHERE gotcha = ?) AND type = 'retirement'"
        worked = self._db.execute(query, (self.id,)).fetchone()[0]
        if told and (self.open or (not worked and told[0].time > self._since)):
            self.sightings, self.last = told, max(self.last, told[0].time)
            self.open, self._blame = True, self._blame or store.sighted(told[0])

    @property
    def exists(self) -> bool:
        return self._blame is not None

    @property
    def blame(self) -> Blame:
        """That of its latest failure."""
        assert self._blame
        return self._blame

    @cached_property
    def failures(self) -> list[Failure]:
        """The latest failures since it was last retired."""
        return _failures(self.workspace, *self._version)

    @cached_property
    def parts(self) -> list[Part]:
        """Each part that has been blamed, the latest first, or all that open as they do."""
        if self.count < 2:
            return [self.blame.part]
        return _parts(self.workspace, self.blame, *self._version)

    @property
    def _version(self) -> tuple[str, float, int, str | None]:
        """It changes whenever the gotcha's failures do."""
        return self.id, self._since, self.count, self.record

    def sites_in(self, line: Sequence[Site]) -> list[Site]:
        """The steps of a line that have one of its parts."""
        found = [site for site in line if any(part.matches(site) for part in self.parts)]
        part = self.blame.part
        if self.blame.family == "transient" and not CONNECTING.isdisjoint(part.head[1:]):
            # A remote that is down is down for every step that does not name another.
            own = (site for site in line if site.names[:1] == part.head[:1])
            found = [site for site in own if not CONNECTING.isdisjoint(site.names[1:])]
            return [s for s in found if "://" not in s.text or s.text == self.blame.step]
        if not found and isinstance(part, Module) and not is_interpreter(part.head[0]):
            # What lets a test runner find a module is needed whichever file it is given.
            launched = [site for site in line if site.names == names_of(part.head)]
            found = launched if launched and isinstance(self.remedy, Variable | OtherWords) else []
        return found

    def records(self) -> tuple[str, ...]:
        """A few failures, by which a mute outlives a change of id."""
        query = (
            "SELECT record FROM gotcha_failures WHERE gotcha = ? ORDER BY time {}, record LIMIT 5"
        )
        rows = (self._db.execute(query.format(order), (self.id,)) for order in ("ASC", "DESC"))
        return tuple(dict.fromkeys(id for found in rows for (id,) in found))

    @property
    def days_idle(self) -> float:
        return max(0.0, self.now - self.last) / DAY

    @cached_property
    def in_window(self) -> int:
        """How often it has failed within the window, since it was retired."""
        start = lookup.window_start(self.workspace, self.now)
        if self.last < start:
            return 0
        (count,) = self._db.execute(
            "SELECT count(*) FROM (SELECT 1 FROM gotcha_failures"
            " WHERE gotcha = ? AND time >= ? AND time > ? LIMIT ?)",
            (self.id, start, self._since, self.workspace.settings["gotchas.min_count"] + 1),
        ).fetchone()
        return int(count)

    @property
    def repeated(self) -> bool:
        return bool(self.in_window >= self.workspace.settings["gotchas.min_count"])

    def is_doubted(self, session: str | None) -> bool:
        """Whether its part has been used since its last failure, and no error was seen.

        Of a part that is wrong in itself, that says something only of the session which saw it.
        """
        if self.blame.part.definite:
            return self.workspace.get(stable_id("doubt", self.record, session)) is not None
        query = "SELECT 1 FROM gotcha_outcomes WHERE failure = ? AND +type = 'doubt'"
        return self._db.execute(query, (self.record,)).fetchone() is not None

    @cached_property
    def correction(self) -> dict[str, object]:
        """What the user has said: the latest remedy, note, and remedy to allow."""
        said: dict[str, object] = {}
        for record, _ in self._outcomes("manual") if self.mended else ():
            data, here = record.data, record.machine == self.workspace.machine
            if "edit" in data and "record" not in said:
                said |= {"record": record, "allowed": here and data.get("allow") is True}
            if here and isinstance(data.get("allow"), str):
                said.setdefault("allow", data["allow"])
            if isinstance(note := data.get("note"), str):
                allowed = here and data.get("local")
                refused = not allowed and self.workspace.tools.objection_to_text(note)
                said.setdefault("note", "" if refused else note)
        return said

    @property
    def note(self) -> str:
        return str(self.correction.get("note", ""))

    def _outcomes(self, *types: str) -> Iterator[tuple[Record, Blame]]:
        # One query for each type, since SQLite would sort all of them to merge two.
        query = (
            "SELECT o.time, o.record, f.blame FROM gotcha_outcomes AS o"
            " JOIN gotcha_failures AS f ON f.record = o.failure"
            " WHERE o.gotcha = ? AND type = ? AND (near OR ?) AND NOT tracked"
            " ORDER BY o.time DESC, o.record DESC LIMIT ?"
        )
        asked = ((self.id, type, self.blame.portable, _EPISODES) for type in types)
        rows = [row for values in asked for row in self._db.execute(query, values)]
        for _, id, text in sorted(rows, reverse=True)[:_EPISODES]:
            if record := self.workspace.get(id):
                yield record, Blame.loads(text)

    @cached_property
    def evidence(self) -> list[Evidence]:
        """Every remedy that has been seen, the best first. The user's word replaces them all."""
        found: dict[Remedy, Evidence] = {}
        given = self.correction.get("record")
        outcomes = self._outcomes("manual") if given else self._outcomes("episode", "fix")
        shared = ((record, self.blame) for record in self.sightings if not given)
        for record, blame in [*(outcomes if self.mended else ()), *shared]:
            # A flag that is refused in other words is refused by another program, or version.
            other = blame.part.kind == "flag" and blame.phrase[:8] != self.blame.phrase[:8]
            if record != given if given else other:
                continue
            for remedy, episode in read_outcome(self.workspace, record.id, blame):
                one = found.setdefault(remedy, Evidence(remedy, record.time))
                one.episodes.append(episode)
                one.sessions.add(record.session or record.project)
                one.needs = one.needs or str(record.data.get("needs") or "")
                # One project's launcher, such as `uv run`, may not be another's.
                launcher = record.type == "sighting" and len(episode.worked.split()) > len(
                    episode.failed.split()
                )
                one.vouched |= record.type != "episode" and record.data.get("sure") is not False
                one.vouched &= not launcher or len(one.sessions) > 1
                one.manual = bool(given)
                allowed = self.correction.get("allowed") or self.correction.get("allow")
                one.allowed = allowed in (True, remedy.text)
        return sorted(found.values(), key=_rank)

    def objection(self, one: Evidence) -> str | None:
        """Why a remedy is withheld, or None."""
        if one.allowed:
            return None
        return policy.objection(
            self.workspace,
            one.remedy,
            one.episodes,
            sessions=len(one.sessions),
            vouched=one.vouched,
            manual=one.manual,
        ) or (None if one.manual else self._lapse(one))

    def is_mended_in(self, site: Site) -> bool:
        """Whether a step has a change that has ended the error, even one that may not be told."""
        edits = (one.remedy for one in self.evidence if not isinstance(one.remedy, PriorStep))
        return any(has(remedy, site) for remedy in edits)

    def _lapse(self, one: Evidence) -> str | None:
        """Why a remedy that once worked no longer does."""
        root, episode = self.workspace.project.root, one.episodes[0]
        if one.needs and root and not os.path.exists(root / one.needs):
            return f"{one.needs} is gone"
        for failure in self.failures[:3] if self.last > one.time else ():
            record = self.workspace.get(failure.id) if failure.time > one.time else None
            line = sites_of(self.workspace, record) if record else []
            if any(has(one.remedy, site) for site in line if site.at == failure.blame.at):
                return "it has failed since"
        fixed = one.remedy.apply(episode.failed, episode.folder) or episode.worked
        keys = list(set(lookup.tokens(fixed)) - set(lookup.tokens(episode.failed)))
        rows = self._db.execute(
            "SELECT DISTINCT blame FROM json_each(?) CROSS JOIN gotcha_keys AS k ON k.key = value"
            " CROSS JOIN gotchas AS g ON g.id = gotcha"
            " WHERE open AND nature = 'lasting' AND g.id != ? AND g.last > ? LIMIT 20",
            (json.dumps(keys), self.id, one.time),
        ).fetchall()
        run = Run(fixed, cwd=episode.folder, shell=episode.shell)
        parts = (Blame.loads(text).part for (text,) in rows)
        failing = [part for part in parts if part.is_proof or part.kind == "path"]
        if any(part.matches(site) for part in failing for site in sites(self.workspace, run)):
            return "it has failed since"
        return None

    @cached_property
    def best(self) -> Evidence | None:
        """The one remedy to tell."""
        return next((one for one in self.evidence if self.objection(one) is None), None)

    @property
    def remedy(self) -> Remedy | None:
        return self.best.remedy if self.best else None

    @property
    def is_need(self) -> bool:
        """Whether it came back after a prior step cured it: a new checkout will need that too."""
        if not (self.mended and self.sessions > 1 and self.days_idle <= LIFE_DAYS):
            return False
        # Working out remedies is slow, and so is the policy, so each is asked only if it matters.
        kept = (record.data for record, _ in self._outcomes("episode", "fix", "manual"))
        if not (self.correction or any(data.get("steps") or "edit" in data for data in kept)):
            return False
        needs = [one for one in self.evidence if isinstance(one.remedy, PriorStep)]
        return any(self.objection(one) is None for one in needs) and self.best in needs

    @property
    def is_proven(self) -> bool:
        """Whether one failure shows that the next session would fail too."""
        found = self.blame
        # What a database or repository refuses stays refused. A revision may yet be fetched.
        refused = found.part.kind == "argument" and found.family == "state"
        settled = refused or (found.kind in _SETTLED and found.part.kind != "task")
        return found.nature == "lasting" and (found.part.is_proof or settled)

    @cached_property
    def state(self) -> str:
        """`active`, or why it keeps quiet."""
        found = self.blame
        if found.elsewhere:
            return "elsewhere"
        if not self.open:
            return "active" if self.is_need else "retired"
        if self.days_idle > LIFE_DAYS or self._has_arrived():
            return "stale"
        if self.repeated or self.sightings or self.is_need or self.note:
            return "active"
        if found.nature == "passing":
            return self._passing_state()
        if found.nature == "work":
            if self.remedy:
                return "active"
            least = self.workspace.settings["gotchas.min_count"]
            return "expired" if self.count >= least else "unconfirmed"
        # An error that a session met twice is not one that an agent puts right at a glance.
        twice = self.count > 1 and found.kind not in _CHANCY and found.family != "config"
        twice = twice and found.part.kind != "argument"
        if not (self.is_proven or self.sessions > 1 or twice or self.remedy):
            return "unconfirmed"
        named = self.is_proven and found.part.kind != "step"
        lasts = named or (self.sessions > 1 and (self.is_proven or self.remedy))
        return "active" if lasts or self.days_idle <= _UNCONFIRMED_DAYS else "stale"

    def _passing_state(self) -> str:
        if (self.sessions > 1 or self.blame.family == "state") and self.remedy:
            return "active"
        query = "SELECT time FROM gotcha_failures WHERE gotcha = ? ORDER BY time DESC LIMIT 1, 1"
        earlier = self._db.execute(query, (self.id,)).fetchone() if self.in_window == 1 else None
        relapsed = earlier is not None and self.last - earlier[0] <= _RELAPSE_DAYS * DAY
        return ("expired", "unconfirmed", "active")[min(self.in_window + relapsed, 2)]

    def _has_arrived(self) -> bool:
        """Whether the project's files have changed so that it no longer holds."""
        if (root := self.workspace.project.root) is None or self.blame.nature == "work":
            return False
        moved = (one for one in self.evidence[:1] if isinstance(one.remedy, OtherFolder))
        if self.blame.part.folder and any(o.needs and not (root / o.needs).exists() for o in moved):
            return True
        return all(part.has_arrived(root, self.last) for part in self.parts)

    @property
    def is_work(self) -> bool:
        """A failure of unknown cause passes for ordinary work until it keeps coming back."""
        unexplained = self.blame.family == "unknown" and self.repeated
        return self.blame.nature == "work" and not unexplained

    @property
    def briefed(self) -> bool:
        found = self.blame
        if self.state != "active":
            return False

        # A long line of which no part is to blame will never be typed again.
        one_off = found.part.kind == "task" and (len(found.command) > 70 or "…" in found.command)
        # Nor does it help to hear that `curl` failed, if the cause lay in what it was given.
        if found.part.kind == "step" and not (found.part.head[1:] or self.is_proven or self.remedy):
            one_off = any(failure.blame.step != found.step for failure in self.failures)
        if one_off and not (self.repeated and found.nature == "passing"):
            return False
        return not self.is_work or bool(self.remedy or self.note)

    @property
    def score(self) -> float:
        """Its distinct sessions and projects, halved for each month idle, or three for a fact."""
        weight = self.sessions + len(self.sightings) + 0.5 * self.mended
        weight += self.blame.kind == "refusal"
        weight *= 0.5 if self.blame.nature == "work" else 1
        half_life = _HALF_LIFE_DAYS * (3 if self.blame.part.is_proof else 1)
        return float(weight * 0.5 ** (self.days_idle / half_life))


@remembered
def _failures(workspace: Workspace, id: str, since: float, *version: object) -> list[Failure]:
    rows = workspace.db.execute(
        "SELECT record, time, session, blame FROM gotcha_failures WHERE gotcha = ?"
        " AND time > ? ORDER BY time DESC, record DESC LIMIT ?",
        (id, since, _FAILURES),
    )
    return [Failure(id, time, session, Blame.loads(text)) for id, time, session, text in rows]


@remembered
def _parts(workspace: Workspace, latest: Blame, *version: object) -> list[Part]:
    blames = [latest, *(failure.blame for failure in _failures(workspace, *version))]
    parts = list(dict.fromkeys(found.part for found in blames))
    if len(parts) > 1 and all(isinstance(part, Job) and not part.folder for part in parts):
        common = Opening.common_to([found.opening for found in blames], parts[0].place)
        return [common] if common and not is_interpreter(common.head[0]) else parts
    return parts


def _rank(one: Evidence) -> tuple[object, ...]:
    """The commonest first. An edit says more than an example, and a replacement than a gap."""
    example, gap = isinstance(one.remedy, OtherCommand), one.remedy.text.startswith("leaving")
    return not one.allowed, example, -len(one.sessions), gap, -one.time


def has(remedy: Remedy, site: Site) -> bool:
    """Whether a step, with those before it in its line, has a remedy already."""
    if isinstance(remedy, PriorStep):
        return set(remedy.new) <= {other.text for other in site.earlier}
    return remedy.apply(site.text, site.folder) == site.text


@remembered
def read_outcome(workspace: Workspace, id: str, blame: Blame) -> list[tuple[Remedy, Episode]]:
    """The remedies in an `episode`, or the one that a `fix` or `sighting` states."""
    record = workspace.get(id)
    return list(_remedies_in(workspace, record, blame)) if record else []


def _remedies_in(
    workspace: Workspace, record: Record, blame: Blame
) -> Iterator[tuple[Remedy, Episode]]:
    data, episode = record.data, failed_episode(workspace, record, blame)
    if record.type != "episode":
        if remedy := from_edit(data.get("edit"), tool=blame.tool):
            worked = remedy.apply(episode.failed, episode.folder)
            if worked and worked != episode.failed:
                yield remedy, attrs.evolve(episode, worked=worked)
        return
    steps, worked, folder = data.get("steps", []), data.get("worked"), data.get("folder")
    if isinstance(steps, list) and all(isinstance(t, str) for t in (*steps, worked, folder or "")):
        between = {"steps": tuple(steps), "edited": bool(data.get("edited"))}
        episode = attrs.evolve(episode, worked=worked, worked_in=folder, **between)  # type: ignore[arg-type]
        yield from ((remedy, episode) for remedy in _remedies_of(workspace, episode))


@remembered
def _remedies_of(workspace: Workspace, episode: Episode) -> list[Remedy]:
    given = workspace.collect("failmem_remedies", Remedy, episode=episode)  # type: ignore[type-abstract]
    return [one for one in given if one.apply(episode.failed, episode.folder) != episode.failed]


def failed_episode(workspace: Workspace, record: Record, blame: Blame) -> Episode:
    """An episode as far as its failure, which `record` is or names."""
    ids = record.data.get("failures") or record.data.get("records")
    named = isinstance(ids, list) and ids and record.type != "sighting"
    failure = record if record.type == "failure" else workspace.get(str(ids[0])) if named else None  # type: ignore[index]
    diagnosis = Diagnosis(failed=True, nature="lasting", facts={"kind": blame.kind})
    if failure:
        diagnosis = attrs.evolve(workspace.diagnosis(failure), nature=blame.nature)  # type: ignore[arg-type]
    line = sites(workspace, Run(blame.step, shell=blame.shell)) if blame.tool == "shell" else []
    blamed = [word for site in line[:1] for word in blame.part.words_in(site)]
    return Episode(
        failed=blame.step or blame.command,
        diagnosis=diagnosis,
        output=run_of(failure).output if failure else "",
        blamed="".join(blamed[:1]),
        folder=blame.folder,
        tool=blame.tool,
        shell=blame.shell,
    )

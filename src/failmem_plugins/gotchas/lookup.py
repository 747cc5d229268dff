"""The tables, and the cheap questions that spare most events from importing anything more."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from failmem import Run, Situation, Workspace

# Every column is a function of the set of records, whatever their order. An outcome is an episode,
# fix, retirement or doubt. It can come before its failure, and has no gotcha until that is there.
TABLES = """
CREATE TABLE gotchas (
    id TEXT PRIMARY KEY, count INT, sessions INT, first REAL, last REAL, record TEXT, blame TEXT,
    nature TEXT, here INT, open INT, since REAL, mended INT, notable INT) WITHOUT ROWID;
CREATE INDEX gotchas_recent ON gotchas (last) WHERE notable;
CREATE INDEX gotchas_common ON gotchas (sessions, last) WHERE notable;
CREATE INDEX gotchas_open ON gotchas (last) WHERE open;
CREATE TABLE gotcha_failures (
    record TEXT PRIMARY KEY, gotcha TEXT, time REAL, session TEXT, agent TEXT, blame TEXT,
    mendable INT, tracked INT) WITHOUT ROWID;
CREATE INDEX gotcha_failures_by_time ON gotcha_failures (gotcha, time);
CREATE INDEX gotcha_failures_by_session ON gotcha_failures (gotcha, session, time);
CREATE INDEX gotcha_failures_by_context ON gotcha_failures (session, agent, time);
CREATE TABLE gotcha_outcomes (
    failure TEXT, record TEXT, type TEXT, gotcha TEXT, time REAL, near INT, likeness REAL,
    PRIMARY KEY (failure, record)) WITHOUT ROWID;
CREATE INDEX gotcha_outcomes_by_time ON gotcha_outcomes (gotcha, type, time);
CREATE TABLE gotcha_keys (
    gotcha TEXT, key TEXT, mark TEXT, last REAL, count INT,
    PRIMARY KEY (gotcha, key)) WITHOUT ROWID;
CREATE INDEX gotcha_keys_by_key ON gotcha_keys (key, last);
CREATE TABLE gotcha_sightings (
    gotcha TEXT, project TEXT, time REAL, record TEXT, gone INT,
    PRIMARY KEY (gotcha, project, time, record)) WITHOUT ROWID;
CREATE TABLE gotcha_spread (gotcha TEXT PRIMARY KEY, projects INT) WITHOUT ROWID;
"""

#: A step that is this like the one that failed is its job, and ends the episode.
SAME_JOB = 0.8
#: The key of what an install may put right, and the words that bring it up.
INSTALL, INSTALLING = "+install", frozenset(("install", "add", "sync", "ci", "i"))
#: An episode lasts at most so long, and only so many of a context's failures have one open.
_EPISODE_SECONDS = 3600
_OPEN_EPISODES = 5
_NAME_LIMIT = 200
_KEYS_LIMIT = 300
#: How many gotchas one key, or one ranking, may bring up. It keeps an event's cost flat.
_PER_KEY = 16
_CANDIDATES = 100
#: Most globs are meant as globs. Only one in a flag, an address or a name can be a gotcha.
_ODD_GLOB = r"""(?<![^\s'"])-[^\s*?[]*+[*?[]|\?\w++=|\[[\w.,]*+\]"""


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+|[?[*]|&&|\|\||==?|<<", text)


def task_keys(run: Run) -> list[str]:
    """The keys of a task, which is named by its whole command or its description."""
    names = (name for name in (run.command, run.description) if name and name.strip())
    return ["#" + " ".join(name.lower().split())[:_NAME_LIMIT] for name in names]


def window_start(workspace: Workspace, now: float) -> float:
    return float(now - workspace.settings["gotchas.window_hours"] * 3600)


def triggered(workspace: Workspace, situation: Situation) -> list[str]:
    """The gotchas that stand, and that the command or the files in hand may be about.

    A command must have a gotcha's key as a word, and hold that key's mark.
    """
    run = situation.run
    text = run.command if run else " ".join(situation.files)
    keys = list(dict.fromkeys(tokens(text)))
    if not {"*", "?", "["}.isdisjoint(keys) and not re.search(_ODD_GLOB, text):
        keys = [key for key in keys if key not in "*?["]
    if situation.event == "after" and not INSTALLING.isdisjoint(keys):
        keys.insert(0, INSTALL)
    rows = workspace.db.execute(
        "SELECT DISTINCT k.gotcha FROM json_each(?) AS wanted CROSS JOIN gotcha_keys AS k"
        " ON k.key = wanted.value AND k.gotcha IN ("
        "  SELECT gotcha FROM gotcha_keys WHERE key = wanted.value ORDER BY last DESC LIMIT ?)"
        " LEFT JOIN gotchas ON gotchas.id = k.gotcha"
        " WHERE coalesce(instr(?, mark), 1) AND ("
        "  open AND (nature = 'lasting' OR mended OR gotchas.last >= ? OR notable AND sessions > 1)"
        "  OR k.gotcha IN (SELECT gotcha FROM gotcha_spread))",
        (
            json.dumps(keys[:_KEYS_LIMIT] + (task_keys(run) if run else [])),
            _PER_KEY,
            run and text,
            window_start(workspace, situation.time),
        ),
    )
    return sorted(id for (id,) in rows)


def unmended(workspace: Workspace, situation: Situation) -> list[tuple[str, float, str, float]]:
    """This context's latest failures whose job has not yet been seen to get past them.

    Each is its id, time and blame, and how like it the likest step that worked since was.
    """
    rows = workspace.db.execute(
        "SELECT record, time, blame, (SELECT coalesce(max(likeness), 0) FROM gotcha_outcomes"
        "  WHERE failure = f.record) AS best"
        " FROM (SELECT * FROM gotcha_failures WHERE session = ? AND agent = ?"
        "  AND time < ? AND time > ? ORDER BY time DESC LIMIT ?) AS f"
        " WHERE mendable AND best < ?",
        (
            *(situation.session, situation.agent or "", situation.time),
            *(situation.time - _EPISODE_SECONDS, _OPEN_EPISODES, SAME_JOB),
        ),
    )
    return [row for row in rows if situation.run and _may_mend(situation.run, json.loads(row[2]))]


def _may_mend(run: Run, blame: dict[str, str]) -> bool:
    """A red test is mended only by the same step, and any other by one with words in common."""
    words = [word for word in tokens(f"{blame['step']} {blame['source']}") if len(word) > 1]
    found = [word in run.command for word in words]
    if blame["family"] == "code" or not words:
        return all(found)
    # A missing program may come back in another spelling, with other operands.
    return blame["part"][0] in ("program", "syntax") or 3 * sum(found) >= len(found)


def is_news(workspace: Workspace, situation: Situation) -> bool:
    """False for a red test that is seen for the first time, of which there is nothing to say."""
    query = "SELECT 1 FROM gotcha_failures AS f JOIN gotchas ON id = gotcha WHERE f.record = ?"
    query += " AND count = 1 AND nature = 'work'"
    failed, record = situation.diagnosis and situation.diagnosis.failed, situation.record
    return bool(failed) and not (record and workspace.db.execute(query, (record.id,)).fetchone())


def briefable(workspace: Workspace) -> list[str]:
    """The latest gotchas, the commonest, and those of the whole machine."""
    notable = "SELECT * FROM (SELECT id FROM gotchas INDEXED BY {} WHERE notable {} LIMIT ?)"
    rows = workspace.db.execute(
        notable.format("gotchas_recent", "ORDER BY last DESC")
        + " UNION "
        + notable.format("gotchas_common", "ORDER BY sessions DESC, last DESC")
        + " UNION SELECT * FROM (SELECT gotcha FROM gotcha_spread ORDER BY projects DESC LIMIT ?)",
        (_CANDIDATES,) * 3,
    )
    return [id for (id,) in rows]


def named(workspace: Workspace, situation: Situation) -> list[str]:
    """Repeated failures of a task that the prompt names or, in a recall, is a part of."""
    rows = workspace.db.execute(
        "SELECT id, key FROM (SELECT id, count AS failures FROM gotchas INDEXED BY gotchas_open"
        "  WHERE open AND last >= ? ORDER BY last DESC LIMIT ?)"
        " CROSS JOIN gotcha_keys ON gotcha = id AND key > '#' AND key < '$'"
        " WHERE failures >= ? LIMIT 2000",
        (
            window_start(workspace, situation.time),
            _CANDIDATES,
            workspace.settings["gotchas.min_count"],
        ),
    ).fetchall()
    said, within = _phrase(situation.prompt or "") if rows else "", situation.event == "recall"
    phrases = ((id, _phrase(key)) for id, key in rows if said.strip())
    return sorted(
        {id for id, name in phrases if name.strip() and (name in said or (within and said in name))}
    )


def _phrase(text: str) -> str:
    return f" {' '.join(tokens(text.lower()))} "

"""The tables, and the cheap questions that spare most events from parsing or importing anything."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite3 import Connection

    from failmem import Run, Situation, Workspace

# Every column is a function of the set of records, whatever their order. An outcome, which is a
# fix or a retirement, can come before its failure, and has no gotcha until that is there.
TABLES = """
CREATE TABLE gotchas (
    id TEXT PRIMARY KEY, count INT, sessions INT, first REAL, last REAL, record TEXT,
    cause TEXT, nature TEXT, here INT, open INT, since REAL, fixed INT,
    notable INT) WITHOUT ROWID;
CREATE INDEX gotchas_recent ON gotchas (last) WHERE open AND notable;
CREATE INDEX gotchas_common ON gotchas (sessions, last) WHERE open AND notable;
CREATE INDEX gotchas_open ON gotchas (last) WHERE open;
CREATE TABLE gotcha_failures (
    record TEXT PRIMARY KEY, gotcha TEXT, time REAL, session TEXT, agent TEXT, blame TEXT,
    fixable INT, tracked INT) WITHOUT ROWID;
CREATE INDEX gotcha_failures_by_time ON gotcha_failures (gotcha, time);
CREATE INDEX gotcha_failures_by_session ON gotcha_failures (gotcha, session, time);
CREATE INDEX gotcha_failures_by_context ON gotcha_failures (session, agent, time);
CREATE TABLE gotcha_outcomes (
    failure TEXT, record TEXT, type TEXT, gotcha TEXT, time REAL, near INT, data TEXT,
    PRIMARY KEY (failure, record)) WITHOUT ROWID;
CREATE INDEX gotcha_outcomes_by_time ON gotcha_outcomes (gotcha, type, time);
CREATE TABLE gotcha_keys (
    gotcha TEXT, key TEXT, last REAL, count INT, PRIMARY KEY (gotcha, key)) WITHOUT ROWID;
CREATE INDEX gotcha_keys_by_key ON gotcha_keys (key, last);
CREATE TABLE gotcha_sightings (
    gotcha TEXT, project TEXT, time REAL, record TEXT, gone INT,
    PRIMARY KEY (gotcha, project, time, record)) WITHOUT ROWID;
CREATE TABLE gotcha_spread (gotcha TEXT PRIMARY KEY, projects INT) WITHOUT ROWID;
"""

#: A fix comes within so many runs, and so many seconds, of its failure.
FIX_RUNS = 8
FIX_SECONDS = 3 * 3600
#: The key of what an install may put right.
INSTALL = "+install"
_INSTALL_WORDS = frozenset(("install", "add", "sync", "ci", "i", "get", "tidy"))
_NAME_LIMIT = 200
_KEYS_LIMIT = 300
#: How many gotchas one key, or one ranking, may bring up. It keeps an event's cost flat.
_PER_KEY = 12
_CANDIDATES = 100


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+|[?[*]", text)


@lru_cache(maxsize=8)  # asked again for each gotcha that a run brings up
def task_key(name: str) -> str:
    """The key of a task, which is named by its whole command or its description."""
    return "=" + " ".join(name.lower().split())[:_NAME_LIMIT]


def task_keys(run: Run) -> list[str]:
    return [task_key(name) for name in (run.command, run.description) if name and name.strip()]


def _keys(situation: Situation) -> list[str]:
    run = situation.run
    keys = list(dict.fromkeys(tokens(run.command if run else " ".join(situation.files))))
    if run and situation.event == "after" and not _INSTALL_WORDS.isdisjoint(keys):
        keys.insert(0, INSTALL)
    return keys[:_KEYS_LIMIT] + (task_keys(run) if run else [])


def triggered(workspace: Workspace, situation: Situation) -> list[str]:
    """The gotchas that stand, and that the command or the files in hand may be about."""
    start = situation.time - workspace.settings["gotchas.window_hours"] * 3600
    rows = workspace.db.execute(
        "SELECT DISTINCT k.gotcha FROM json_each(?) AS wanted CROSS JOIN gotcha_keys AS k"
        " ON k.key = wanted.value AND k.gotcha IN ("
        "  SELECT gotcha FROM gotcha_keys WHERE key = wanted.value ORDER BY last DESC LIMIT ?)"
        " LEFT JOIN gotchas ON gotchas.id = k.gotcha"
        " WHERE open AND (nature = 'lasting' OR fixed OR gotchas.last >= ?"
        "  OR (nature = 'passing' AND sessions > 2))"
        " OR k.gotcha IN (SELECT gotcha FROM gotcha_spread)",
        (json.dumps(_keys(situation)), _PER_KEY, start),
    )
    return sorted(id for (id,) in rows)


def unfixed(db: Connection, situation: Situation) -> list[str]:
    """This context's latest failures for which the run in hand may be the fix."""
    rows = db.execute(
        "SELECT record FROM (SELECT * FROM gotcha_failures WHERE session = ?1 AND agent = ?2"
        "  AND time < ?3 AND time > ?3 - ?4 ORDER BY time DESC LIMIT ?5) AS f"
        " WHERE fixable AND NOT EXISTS (SELECT 1 FROM gotcha_outcomes WHERE failure = f.record"
        "  AND json_extract(data, '$.sure') IS NOT 0)"
        " AND (SELECT count(*) FROM (SELECT 1 FROM records WHERE session = ?1 AND time > f.time"
        "  AND time < ?3 AND +type IN ('success', 'failure')"
        "  AND coalesce(json_extract(line, '$.agent'), '') = ?2 LIMIT ?5)) < ?5",
        (situation.session, situation.agent or "", situation.time, FIX_SECONDS, FIX_RUNS),
    )
    return [record for (record,) in rows]


def briefable(db: Connection) -> list[str]:
    """The latest gotchas, the commonest, and those of the whole machine."""
    standing = "SELECT id FROM gotchas INDEXED BY {} WHERE open AND notable"
    rows = db.execute(
        f"SELECT * FROM ({standing.format('gotchas_recent')} ORDER BY last DESC LIMIT ?1)"
        f" UNION SELECT * FROM ({standing.format('gotchas_common')}"
        "  ORDER BY sessions DESC, last DESC LIMIT ?1)"
        " UNION SELECT * FROM (SELECT gotcha FROM gotcha_spread ORDER BY projects DESC LIMIT ?1)",
        (_CANDIDATES,),
    )
    return [id for (id,) in rows]


def named(workspace: Workspace, text: str, now: float, *, within: bool) -> list[str]:
    """Repeated failures of a task whose name is in `text`, or, if `within`, has `text` in it."""
    settings = workspace.settings
    rows = workspace.db.execute(
        "SELECT id, key FROM (SELECT id, count AS failures FROM gotchas INDEXED BY gotchas_open"
        "  WHERE open AND last >= ? ORDER BY last DESC LIMIT ?)"
        " CROSS JOIN gotcha_keys ON gotcha = id AND key > '=' AND key < '>'"
        " WHERE failures >= ? LIMIT 2000",
        (now - settings["gotchas.window_hours"] * 3600, _CANDIDATES, settings["gotchas.min_count"]),
    ).fetchall()
    said = _phrase(text) if rows else ""
    phrases = ((id, _phrase(key)) for id, key in rows if said.strip())
    return sorted(
        {id for id, name in phrases if name.strip() and (name in said or (within and said in name))}
    )


def _phrase(text: str) -> str:
    return f" {' '.join(tokens(text.lower()))} "

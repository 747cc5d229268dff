"""Where files have gone, as far as git knows."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from failmem import FailmemError, Workspace
from failmem.kit import ask_git, read_text, stable_id, stamp
from failmem_plugins.grudges import paths

#: For each entry that git has seen renamed, where its files are now.
Renames = Mapping[str, Sequence[str]]

_HOPS = 10
_PATHS_AT_ONCE = 200
_HOOK_SECONDS = 0.4
_RENAMED = ("-M", "--diff-filter=R", "--name-status", "-z")
_ENTRIES = "SELECT DISTINCT value FROM grudges, json_each(files)"


def current(workspace: Workspace, root: Path) -> Renames:
    """While an agent waits, git is asked only when its state or the grudges have changed."""
    timeout = _HOOK_SECONDS if workspace.agent_waits else 30

    def follow() -> Renames:
        entries = workspace.db.execute(_ENTRIES)
        missing = sorted(entry for (entry,) in entries if not paths.survives(root, entry))
        if not missing:
            return {}
        moves = _kept(
            workspace, "moves", f"{head} {missing}", lambda: _committed(root, missing, timeout)
        )
        staged = ask_git(root, "diff-index", "--cached", *_RENAMED, "HEAD", timeout=timeout)
        moves |= _pairs(staged)
        found = {entry: _destinations(root, entry, moves) for entry in missing}
        return {entry: now for entry, now in found.items() if now}

    if (git := root / ".git").is_file():  # as in a worktree
        git = root / read_text(git).removeprefix("gitdir:").strip()
    head = stamp(git / "HEAD") + stamp(git / "logs/HEAD")
    if not head:
        return {}
    newest = "SELECT record FROM grudges ORDER BY rowid DESC LIMIT 1"
    state = f"{head} {stamp(git / 'index')} {workspace.db.execute(newest).fetchone()}"
    renames: Renames = _kept(workspace, "renames", state, follow)
    return renames


def _kept(workspace: Workspace, name: str, version: str, compute: Callable[[], Any]) -> Any:
    """What `compute` gives. An event takes the last answer, if that is of this version."""
    key = stable_id(name, workspace.project.root), stable_id(version)
    query = "SELECT value FROM grudge_renames WHERE name = ? AND version = ?"
    if workspace.agent_waits and (row := workspace.db.execute(query, key).fetchone()):
        return json.loads(row[0])
    try:
        value = compute()
    except FailmemError as error:
        workspace.report("grudges: following renamed files", error)
        value = {}
    if workspace.agent_waits:
        with suppress(sqlite3.OperationalError), workspace.writing():  # a busy index goes without
            row = (*key, json.dumps(value))
            workspace.db.execute("REPLACE INTO grudge_renames VALUES (?, ?, ?)", row)
    return value


def _committed(root: Path, missing: Sequence[str], timeout: float) -> dict[str, str]:
    # Git sees a rename only with both names in view, so first find the commits that took the old.
    moves: dict[str, str] = {}
    for _ in range(_HOPS):
        commits = ""
        for start in range(0, len(missing), _PATHS_AT_ONCE):
            deleting = ("--no-renames", "--diff-filter=D", "--format=%H", "--no-show-signature")
            some = missing[start : start + _PATHS_AT_ONCE]
            commits += ask_git(root, "log", *deleting, "--", *some, timeout=timeout) or ""
        if not commits:
            break
        compare = ("diff-tree", "--stdin", "--no-commit-id", "-r", *_RENAMED)
        found = _pairs(ask_git(root, *compare, stdin=commits, timeout=timeout))
        wanted = set(missing)
        found = {old: new for old, new in found.items() if wanted.intersection(paths.ancestry(old))}
        moves = found | moves
        missing = [n for n in found.values() if n not in moves and not paths.survives(root, n)]
    return moves


def _pairs(listing: str | None) -> dict[str, str]:
    """Old and new names. Git lists the newest first, and that one stands."""
    fields = (listing or "").split("\0")
    return dict(reversed(list(zip(fields[1::3], fields[2::3], strict=False))))


def _destinations(root: Path, entry: str, moves: dict[str, str]) -> list[str]:
    found = set()
    for path in (old for old in moves if paths.covers(entry, old)):
        for _ in range(_HOPS + 1):
            path = moves.get(path, path)
            if paths.survives(root, path):
                found.add(path)
                break
    return sorted(found)


def on_some_branch(root: Path, entries: Iterable[str]) -> set[str]:
    """The entries that name a file at the tip of any branch, or in the stash."""
    tips = ask_git(root, "rev-list", "--no-walk", "--ignore-missing", "--all", "HEAD") or ""
    waiting, found = set(entries), set[str]()
    for tip in tips.split():
        if not waiting:
            break
        names = (ask_git(root, "ls-tree", "-r", "-t", "--name-only", "-z", tip) or "").split("\0")
        globs = filter(paths.is_glob, waiting)
        found |= waiting.intersection(names)
        found |= {glob for glob in globs if any(paths.covers(glob, name) for name in names)}
        waiting -= found
    return found

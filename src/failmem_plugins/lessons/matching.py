"""The lessons that a situation calls for. Every runtime comes through here."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from failmem import patterns
from failmem.text import cut_middle
from failmem_plugins.lessons import topics, triggers
from failmem_plugins.lessons.folders import runtime_loads
from failmem_plugins.lessons.hints import hint_of, is_held_out
from failmem_plugins.lessons.shelf import Entry, Key, Shelf

if TYPE_CHECKING:
    from failmem import Hint, Situation, Workspace

MAX_TEXT = 32_000
MAX_MATCHES = 100

_POINTS = {"keyword": 2.0, "pattern": 2.0, "skill": 2.0, "glob": 1.0, "tool": 0.5, "always": 0.5}
_NEAR_MISS, _BEHIND_THE_BEST = 0.5, 0.7
_NAMED_FILES = 50


class Signal(NamedTuple):
    """One way in which a lesson matched."""

    kind: str
    value: str
    points: float
    #: Why it is not enough to show the lesson.
    held: str | None = None


def matching(workspace: Workspace, roots: Sequence[str], situation: Situation) -> Iterator[Hint]:
    shelf = Shelf(workspace, roots)
    found: dict[Key, list[Signal]] = {}
    for source in (_by_text, _by_file, _by_tool, _by_topic):
        for key, signal in source(shelf, situation):
            if signal not in found.setdefault(key, []):
                found[key].append(signal)
    if situation.event != "recall":  # near misses are for those who ask
        found = {key: signals for key, signals in found.items() if not _is_weak(signals)}
    best = sorted(found, key=lambda key: (-sum(signal.points for signal in found[key]), key[1]))
    for key in best[:MAX_MATCHES]:
        entry = shelf.get(key)
        if entry and entry.lesson.state == "active" and not entry.hidden_by:
            yield _hint(workspace, situation, entry, found[key])


def _is_weak(signals: Sequence[Signal]) -> bool:
    return all(signal.kind == "topic" and signal.held for signal in signals)


def _hint(workspace: Workspace, situation: Situation, entry: Entry, signals: list[Signal]) -> Hint:
    firm = [signal for signal in signals if not signal.held]
    held = None if firm else signals[0].held
    for slow in (signal for signal in signals if signal.held and signal.kind != "topic"):
        workspace.report(f"lesson {entry.source}", f"the {slow.kind} {slow.value} is {slow.held}")
    if firm and runtime_loads(workspace, situation.runtime, entry.source):
        held = f"native: {situation.runtime} loads this skill itself"
    elif firm and is_held_out(workspace, entry):
        held = "holdout"
    matched_by = tuple(f"{s.kind}:{s.value}" if s.value else s.kind for s in firm or signals)
    written = any(signal.kind in ("keyword", "pattern") for signal in firm)
    return hint_of(
        workspace,
        entry,
        why="matched " + ", ".join(label.replace(":", " ", 1) for label in matched_by[:4]),
        score=sum(signal.points for signal in signals),
        matched_by=matched_by,
        held=held,
        guard=written and situation.event == "before" and workspace.settings["guard_curated"],
    )


def _senses(shelf: Shelf, sense: str) -> list[int]:
    query = "SELECT 1 FROM lesson_triggers WHERE folder = ? AND sense = ? LIMIT 1"
    db = shelf.workspace.db
    return [folder for folder in shelf.folders if db.execute(query, (folder, sense)).fetchone()]


def _filed(
    shelf: Shelf, folders: Sequence[int], sense: str, anchors: Sequence[str], text: str = ""
) -> Iterator[tuple[Key, str, str]]:
    """The triggers under some anchors whose literal is in the text: key, kind and value."""
    listed = json.dumps(anchors)
    for folder in folders:
        rows = shelf.workspace.db.execute(
            "SELECT literal, t.key, kind, t.value"
            " FROM json_each(?) AS anchors CROSS JOIN lesson_triggers AS t"
            " WHERE folder = ? AND sense = ? AND anchor = anchors.value",
            (listed, folder, sense),
        )
        for key, kind, value in sorted({row[1:] for row in rows if row[0] in text}):
            yield (folder, key), kind, value


def _by_text(shelf: Shelf, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    run = situation.run
    parts = [situation.prompt, *((run.command, run.description, run.output) if run else ())]
    if not any(parts) or not (folders := _senses(shelf, "text")):
        return
    texts = [cut_middle(part, MAX_TEXT) for part in parts if part]
    plain = "\n".join(map(triggers.folded, texts))
    searcher = patterns.Searcher()
    for key, kind, value in _filed(shelf, folders, "text", triggers.anchors(plain), plain):
        try:
            if triggers.fires(kind, value, texts, plain, searcher):
                yield key, Signal(kind, value, _POINTS[kind])
        except patterns.PatternError as error:
            yield key, Signal(kind, value, 0, f"too slow: {error}")


def _by_file(shelf: Shelf, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    if not (folders := _senses(shelf, "file")):
        return
    if not (paths := [*situation.files, *_named_files(shelf.workspace, situation)]):
        return
    plain = "\n".join(map(triggers.folded, paths))
    covered: dict[str, list[str]] = {}
    seen: set[Key] = set()
    for key, kind, glob in _filed(shelf, folders, "file", triggers.anchors(plain), plain):
        if glob not in covered:
            covered[glob] = [path for path in paths if triggers.covers(glob, path)]
        if covered[glob] and key not in seen and len(seen) < MAX_MATCHES and (it := shelf.get(key)):
            spared = it.lesson.excluded
            if any(not any(triggers.covers(x, path) for x in spared) for path in covered[glob]):
                seen.add(key)
                yield key, Signal(kind, glob, _POINTS[kind])


def _named_files(workspace: Workspace, situation: Situation) -> Iterator[str]:
    """Those in a prompt, and those in a command, since some runtimes read files with `cat`."""
    project, run = workspace.project, situation.run
    for text, cwd in [(situation.prompt, None), (run.command, run.cwd) if run else (None, None)]:
        words = dict.fromkeys(word.rstrip(".") for word in re.findall(r"[\w./+-]+", text or ""))
        for word in sorted(words, key=lambda word: "." not in word)[:_NAMED_FILES]:
            exists = project.root and os.path.isfile(os.path.join(project.root, cwd or "", word))
            # A prompt may name a file that is yet to be written.
            if exists or (text is situation.prompt and re.search(r"\w\w\.[a-z]{1,5}$", word)):
                yield project.relative(word, cwd)


def _by_tool(shelf: Shelf, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    """Lessons for the tool in hand, and those that always apply."""
    if not (folders := _senses(shelf, "tool")):
        return
    tool = {"read": "read", "edited": "edit"}.get(situation.event)
    if situation.run and (situation.run.command or situation.event != "recall"):
        tool = triggers.tool_name(situation.run.tool)
    for key, kind, value in _filed(shelf, folders, "tool", ["", *filter(None, [tool])]):
        yield key, Signal(kind, value, _POINTS[kind])


def _by_topic(shelf: Shelf, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    needed = shelf.workspace.settings["lessons.threshold"]
    matches = topics.search(shelf, situation)
    for key, score, words, folder in matches:
        held = None
        if score < needed:
            held = f"weak: its topic scores {score:.2f}, under {needed:g}"
        elif score < matches[0].score * _BEHIND_THE_BEST:
            held = "weak: another lesson fits much better"
        if score >= needed * _NEAR_MISS:
            yield (folder, key), Signal("topic", " ".join(words[:4]), score, held)

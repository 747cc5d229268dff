"""The lessons that a situation calls for. Every runtime comes through here."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import attrs

from failmem._text import patterns
from failmem.kit import cut_middle
from failmem_plugins.lessons import topics, triggers
from failmem_plugins.lessons.source import Key, Shelf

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
        # Imported here, since most events match nothing.
        from failmem_plugins.lessons.entries import entry_at
        from failmem_plugins.lessons.hints import matched_hint

        entry = entry_at(shelf, key)
        if not entry or entry.lesson.state != "active" or entry.hidden_by:
            continue
        standing = all(signal.kind == "always" for signal in found[key])
        if not (standing and _is_in_context(workspace, situation, entry.id)):
            yield matched_hint(workspace, situation, entry, found[key])


def _is_in_context(workspace: Workspace, situation: Situation, id: str) -> bool:
    """Asked of what always applies, or every event would log that it was already shown."""
    query = "SELECT 1 FROM shown WHERE session = ? AND agent = ? AND hint = ? AND in_context"
    values = situation.session, situation.agent or "", id
    return workspace.db.execute(query, values).fetchone() is not None


def _is_weak(signals: Sequence[Signal]) -> bool:
    return all(signal.kind == "topic" and signal.held for signal in signals)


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
            "SELECT t.key, kind, t.value"
            " FROM json_each(?) AS anchors CROSS JOIN lesson_triggers AS t"
            " WHERE folder = ? AND sense = ? AND anchor = anchors.value AND instr(?, literal)",
            (listed, folder, sense, text),
        )
        for key, kind, value in sorted(set(rows)):
            yield (folder, key), kind, value


def _by_text(shelf: Shelf, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    run = situation.run
    parts = [situation.prompt, *((run.command, run.description, run.output) if run else ())]
    parts.append("\n".join(situation.files))  # as when another runtime reads them with `cat`
    texts = [cut_middle(part, MAX_TEXT) for part in parts if part]
    yield from shelf.ask(_in_texts, *texts) if texts else ()


def _in_texts(shelf: Shelf, *texts: str) -> Iterator[tuple[Key, Signal]]:
    plain = "\n".join(map(triggers.folded, texts))
    searcher = patterns.Searcher()
    for key, kind, value in _filed(
        shelf, list(shelf.folders), "text", triggers.anchors(plain), plain
    ):
        try:
            if triggers.fires(kind, value, texts, plain, searcher):
                yield key, Signal(kind, value, _POINTS[kind])
        except patterns.PatternError as error:
            yield key, Signal(kind, value, 0, f"too slow: {error}")


def _by_file(shelf: Shelf, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    if not (folders := shelf.ask(_senses, "file")):
        return
    if not (paths := [*situation.files, *_named_files(shelf.workspace, situation)]):
        return
    from failmem_plugins.lessons.entries import entry_at

    plain = "\n".join(map(triggers.folded, paths))
    covered: dict[str, list[str]] = {}
    seen: set[Key] = set()
    for key, kind, glob in _filed(shelf, folders, "file", triggers.anchors(plain), plain):
        if glob not in covered:
            covered[glob] = [path for path in paths if triggers.covers(glob, path)]
        if (
            covered[glob]
            and key not in seen
            and len(seen) < MAX_MATCHES
            and (it := entry_at(shelf, key))
        ):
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
    if not (folders := shelf.ask(_senses, "tool")):
        return
    tool = {"read": "read", "edited": "edit"}.get(situation.event)
    if situation.run and (situation.run.command or situation.event != "recall"):
        tool = triggers.tool_name(situation.run.tool)
    for key, kind, value in _filed(shelf, folders, "tool", ["", *filter(None, [tool])]):
        yield key, Signal(kind, value, _POINTS[kind])


def _by_topic(shelf: Shelf, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    needed = shelf.workspace.settings["lessons.threshold"]
    matches = topics.search(shelf, situation)
    for key, score, words, folder in map(attrs.astuple, matches):
        held = None
        if score < needed:
            held = f"weak: its topic scores {score:.2f}, under {needed:g}"
        elif score < matches[0].score * _BEHIND_THE_BEST:
            held = "weak: another lesson fits much better"
        if score >= needed * _NEAR_MISS:
            yield (folder, key), Signal("topic", " ".join(words[:4]), score, held)

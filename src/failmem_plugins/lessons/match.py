"""The lessons that a situation calls for, as hints. Every runtime comes through here."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain, tee
from typing import Any

import attrs

from failmem import Budget, Hint, Situation, Workspace
from failmem.kit import PatternError, Searcher, Topics, code, cut_middle, one_line
from failmem_plugins.lessons import locations, triggers
from failmem_plugins.lessons.model import LessonFile
from failmem_plugins.lessons.source import Key, Library
from failmem_plugins.lessons.trial import HOLDOUT

_TEXT_LIMIT = 32_000
_MATCHES_LIMIT = 100
_NAMED_FILES_LIMIT = 50
_TOPICS_LIMIT = 6
#: Of a lesson that only its topic found, this much of its first line is shown.
_TOPIC_LINE_LIMIT = 240
_BRIEFING = Budget(hints=10, characters=3000)

_POINTS = {"keyword": 2.0, "pattern": 2.0, "skill": 2.0, "tool": 0.5, "always": 0.5}
#: Shares of the threshold, and of the best topic's score.
_NEAR_MISS, _BEHIND_THE_BEST = 0.5, 0.7


@attrs.frozen
class Signal:
    """One way in which a lesson matched."""

    kind: str
    value: str
    points: float
    #: Why it is not enough to show the lesson.
    held: str | None = None


def matching(workspace: Workspace, roots: Sequence[str], situation: Situation) -> Iterator[Hint]:
    library, found = Library(workspace, roots), dict[Key, list[Signal]]()
    for search in (_by_text, _by_file, _by_event, _by_topic):
        for key, signal in search(library, situation):
            if signal not in found.setdefault(key, []):
                found[key].append(signal)
    if situation.event != "recall":  # near misses are for those who ask
        found = {key: signals for key, signals in found.items() if not _is_weak(signals)}
    best = sorted(found, key=lambda key: (-sum(signal.points for signal in found[key]), key[1]))
    lines = 0
    for key in best[:_MATCHES_LIMIT]:
        file, kinds = library.file(key), {signal.kind for signal in found[key]}
        if file.lesson.state != "active" or file.hidden_by:
            continue
        # Or every event would log that a lesson which always applies was already shown.
        if kinds != {"always"} or not workspace.was_shown(file.id, situation, in_context=True):
            hint = _matched_hint(workspace, situation, file, found[key], lines)
            lines += not hint.document
            yield hint


def _is_weak(signals: Sequence[Signal]) -> bool:
    return all(signal.kind == "topic" and signal.held for signal in signals)


def hint_of(workspace: Workspace, file: LessonFile, lines: int = 0, **more: Any) -> Hint:
    """The whole lesson. `lines` of the briefing come before it, and do not take its place."""
    lesson, settings = file.lesson, workspace.settings
    brief = f"{lesson.rule}\n\n{_pointer(file)}".strip()
    fields: dict[str, Any] = {
        "text": lesson.body or brief,
        "brief": brief,
        "heading": "Relevant lessons",
        "document": True,
        "budget": Budget(
            hints=settings["lessons.per_event"] + min(lines, _BRIEFING.hints),
            characters=settings["lessons.characters"],
            per_session=settings["lessons.per_session"],
        ),
    }
    return Hint(
        id=file.id,
        kind="lesson",
        title=lesson.title,
        source=file.source,
        same_as=lesson.same_as or None,
        categories=tuple(lesson.categories),
        runtimes=tuple(lesson.runtimes),
        **fields | more,
    )


def _pointer(file: LessonFile) -> str:
    return f"Read the whole lesson in {file.source}"


def _says_more(file: LessonFile, line: str) -> bool:
    """Whether a lesson's body has more than headings and this line."""
    return one_line(re.sub(r"(?m)^#+ .*", "", file.lesson.body)) != line


def _matched_hint(
    workspace: Workspace, situation: Situation, file: LessonFile, signals: list[Signal], lines: int
) -> Hint:
    firm = [signal for signal in signals if not signal.held]
    held = None if firm else signals[0].held
    for slow in (signal for signal in signals if signal.held and signal.kind != "topic"):
        workspace.report(f"lesson {file.source}", f"the {slow.kind} {slow.value} is {slow.held}")
    if firm and locations.runtime_loads(workspace, situation.runtime, file.source):
        held = f"native: {situation.runtime} loads this skill itself"
    elif firm and is_held_out(workspace, file):
        held = HOLDOUT
    matched_by = tuple(f"{s.kind}:{s.value}" if s.value else s.kind for s in firm or signals)
    return hint_of(
        workspace,
        file,
        lines,
        why="matched " + ", ".join(label.replace(":", " ", 1) for label in matched_by[:4]),
        score=sum(signal.points for signal in signals),
        matched_by=matched_by,
        held=held,
        **_form(workspace, situation, file, {signal.kind for signal in firm}),
    )


def _form(
    workspace: Workspace, situation: Situation, file: LessonFile, kinds: set[str]
) -> dict[str, Any]:
    """How much of a lesson to show, by the kinds of trigger that found it."""
    line = file.lesson.line
    if kinds == {"brief"}:
        command = next(t.value for t in file.lesson.triggers if t.kind == "brief")
        text = f"Before {code(command)}: {line}" if command else line
        text += f" ({_pointer(file)})" if _says_more(file, line) else ""
        form = {"heading": "LESSONS", "document": False, "budget": _BRIEFING}
        return form | {"text": text, "brief": None}
    if kinds <= {"topic"}:  # a guess must cost little when it is wrong
        line = one_line(line, _TOPIC_LINE_LIMIT)
        text = f"{line}\n\n{_pointer(file)}" if _says_more(file, line) else line
        return {"text": text, "brief": None}
    written = not kinds.isdisjoint(("keyword", "pattern"))
    guard = written and situation.event == "before" and workspace.settings["guard_curated"]
    # A context that has only a line of it still gets the rest, and guard mode still stops once.
    owed = _has_only_a_line(workspace, situation, file.id) and (guard or _says_more(file, line))
    return {"guard": guard, "repeat": owed}


def _has_only_a_line(workspace: Workspace, situation: Situation, id: str) -> bool:
    query = "SELECT 1 FROM lessons_shown WHERE session = ? AND agent = ? AND id = ? AND NOT whole"
    row = workspace.db.execute(query, (situation.session, situation.agent or "", id)).fetchone()
    return row is not None


def is_held_out(workspace: Workspace, file: LessonFile) -> bool:
    if not (listed := workspace.settings["lessons.holdout"]):
        return False
    source = file.source.replace(os.sep, "/").lower()
    paths = (source, source.rpartition(".")[0], f"/{file.id.lower()}")
    names = (name.replace("\\", "/").lower().removeprefix("./").strip("/") for name in listed)
    return any(
        name == file.lesson.alias.lower() or any(path.endswith(f"/{name}") for path in paths)
        for name in names
        if name
    )


def _by_text(library: Library, situation: Situation) -> list[tuple[Key, Signal]]:
    run = situation.run
    ran = [run.description, run.command, run.output] if run else []
    # A run is one text, so that a pattern can ask for both a command and its error. Files count
    # as they do when another runtime reads them with `cat`.
    groups = ([situation.prompt], ran, situation.files)
    texts = ["\n".join(cut_middle(part, _TEXT_LIMIT) for part in g if part) for g in groups]
    own_name = locations.project_name(library.workspace)
    return library.ask(_in_texts, own_name, *filter(None, texts)) if any(texts) else []


def _in_texts(library: Library, own_name: str, *texts: str) -> Iterator[tuple[Key, Signal]]:
    plain, searcher = "\n".join(map(triggers.normalised, texts)), Searcher()
    for name, path, kind, value in library.triggers.find(plain):
        # The project's name is in every path and log, so a skill of that name is not meant.
        wanted = kind in ("keyword", "pattern") or (kind == "skill" and not _is_in(value, own_name))
        try:
            if wanted and triggers.fires(kind, value, texts, plain, searcher):
                yield (name, path), Signal(kind, value, _POINTS[kind])
        except PatternError as error:
            yield (name, path), Signal(kind, value, 0, f"too slow: {error}")


def _is_in(skill: str, project_name: str) -> bool:
    words = set(Topics.words(skill))
    return bool(words) and words <= set(Topics.words(project_name))


def _by_file(library: Library, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    """Each lesson's most particular glob that covers a file in hand."""
    asked, again = tee(chain(situation.files, _named_files(library.workspace, situation)))
    covering = library.triggers.covering(asked)  # which looks for no file if there is no glob
    paths, seen = list(again) if covering else [], set[Key]()
    for name, path, kind, glob in sorted(covering, key=lambda filed: -triggers.precision(filed[3])):
        if (key := (name, path)) not in seen and len(seen) < _MATCHES_LIMIT:
            spared = library.lesson(key).excluded
            covered = (file for file in paths if Searcher.covers(glob, file))
            if any(not any(Searcher.covers(x, file) for x in spared) for file in covered):
                seen.add(key)
                yield key, Signal(kind, glob, round(0.5 + triggers.precision(glob), 3))


def _named_files(workspace: Workspace, situation: Situation) -> Iterator[str]:
    """Those in a prompt, and those in a command, since some runtimes read files with `cat`."""
    project, run = workspace.project, situation.run
    for text, cwd in [(situation.prompt, None), (run.command, run.cwd) if run else (None, None)]:
        words = dict.fromkeys(word.rstrip(".") for word in re.findall(r"[\w./+-]+", text or ""))
        for word in sorted(words, key=lambda word: "." not in word)[:_NAMED_FILES_LIMIT]:
            exists = project.root and os.path.isfile(os.path.join(project.root, cwd or "", word))
            # A prompt may name a file that is yet to be written.
            if exists or (text is situation.prompt and re.search(r"\w\w\.[a-z]{1,5}$", word)):
                yield project.relative(word, cwd)


def _by_event(library: Library, situation: Situation) -> list[tuple[Key, Signal]]:
    """Lessons for the tool in hand, those that always apply, and those of the briefing."""
    tool = {"read": "read", "edited": "edit"}.get(situation.event, "")
    if situation.run and (situation.run.command or situation.event != "recall"):
        tool = triggers.tool_name(situation.run.tool)
    return library.ask(_for_event, f"<always><{tool}>" + "<brief>" * (situation.event == "start"))


def _for_event(library: Library, words: str) -> Iterator[tuple[Key, Signal]]:
    for name, path, kind, value in library.triggers.find(words):
        if kind == "brief":  # a lesson that asks for the briefing goes before one tied to a command
            tied = any(t.kind == kind and t.value for t in library.lesson((name, path)).triggers)
            yield (name, path), Signal(kind, "", 1 if tied else 2)
        elif kind in ("tool", "always"):
            yield (name, path), Signal(kind, value[1:-1] if kind == "tool" else "", _POINTS[kind])


def _by_topic(library: Library, situation: Situation) -> Iterator[tuple[Key, Signal]]:
    best: dict[Key, tuple[float, str]] = {}
    for text in filter(None, _queries(situation)):
        for key, score, words in library.ask(
            _ranked, text, locations.project_name(library.workspace)
        ):
            best[key] = max(best.get(key, (0, "")), (score, words))
    needed = library.workspace.settings["lessons.threshold"]
    for key, (score, words) in best.items():
        held = None
        if score < needed:
            held = f"weak: its topic scores {score:.2f}, under {needed:g}"
        elif score < max(best.values())[0] * _BEHIND_THE_BEST:
            held = "weak: another lesson fits much better"
        if score >= needed * _NEAR_MISS:
            yield key, Signal("topic", words, score, held)


def _ranked(library: Library, text: str, own_name: str) -> Iterator[tuple[Key, float, str]]:
    for match in library.topics.search(text, _TOPICS_LIMIT, pages=True, ignore=own_name):
        yield (match.name, match.key), match.score, " ".join(match.words[:4])


def _queries(situation: Situation) -> Iterator[str]:
    run, diagnosis = situation.run, situation.diagnosis
    doing = [situation.prompt or ""]
    if run and run.command and run.tool == "shell":
        doing.append(triggers.gist(run.command, run.shell))
    elif run and run.command:  # the tool's name, and then the shapes of its arguments
        doing.append(run.command.partition("(")[0])
    output = run.output if run else ""
    yield "\n".join([*doing, output]).strip()
    if not diagnosis or diagnosis.family in ("unknown", "benign") or "\n" not in output.strip():
        return
    # In a long output, the line that names the cause would drown. Indented, it is quoted source.
    if f"    {diagnosis.key_line[:40]}" not in output.expandtabs(4):
        yield "\n".join([*doing, diagnosis.key_line])

"""The lesson files under some folders, as the index has them at this moment."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import attrs

from failmem import Workspace
from failmem.kit import Contents, Folder, Topics, Triggers, read_text, stamp
from failmem_plugins.lessons import parser
from failmem_plugins.lessons.model import Lesson, LessonFile, id_of, stem_of
from failmem_plugins.lessons.triggers import tool_name

T = TypeVar("T")
#: A file in the index: the name under which its folder is followed, and its path there.
Key = tuple[str, str]

SUFFIXES = (".md", ".mdc")
_SKIPPED_FOLDERS = {"node_modules", ".git", "__pycache__", ".venv", "worktree", "worktrees"}
_SKIPPED_STEMS = {"readme", "todo", "template", "_template", "lesson-template", "skill-template"}
_MANIFEST, _MANIFEST_LIMIT = "index.json", 1024 * 1024
_PREFIX = "lessons in "

#: So many answers are kept for each question, so that a frequent one cannot push a slow one out.
_ANSWERS = 8
_answers: WeakKeyDictionary[Workspace, dict[Hashable, dict[Hashable, Any]]] = WeakKeyDictionary()


class Library:
    """The lessons under `roots`. Of two copies of a lesson, that in the earlier root counts."""

    def __init__(self, workspace: Workspace, roots: Sequence[str]) -> None:
        self.workspace, self.roots = workspace, roots
        self._folders = {_PREFIX + root: _folder(workspace, root) for root in roots}
        self._versions = [folder.follow() for folder in self._folders.values()]
        self._copies: dict[str, list[tuple[Key, str]]] | None = None
        self.topics = Topics(workspace, *self._folders)
        self.triggers = Triggers(workspace, *self._folders)

    def ask(self, question: Callable[..., Iterable[T]], *arguments: Hashable) -> list[T]:
        """`question(self, *arguments)`, or its last answer if no file has changed since.

        A command is asked about before it runs and again after.
        """
        if None in self._versions:
            return list(question(self, *arguments))
        known = _answers.setdefault(self.workspace, {}).setdefault(question, {})
        key = (arguments, *self._versions)
        answer: list[T] | None = known.pop(key, None)
        known[key] = answer = list(question(self, *arguments)) if answer is None else answer
        if len(known) > _ANSWERS:
            del known[next(iter(known))]
        return answer

    def lesson(self, key: Key) -> Lesson:
        data = self._folders[key[0]].get(key[1])
        return Lesson.of(data) if data else Lesson("waiting")

    def file(self, key: Key) -> LessonFile:
        return LessonFile(id_of(key[1]), _source(key), self.lesson(key), self._earlier_copy(key))

    def files(self) -> list[LessonFile]:
        folders = self._folders.items()
        return [self.file((name, path)) for name, folder in folders for path in folder.paths()]

    def problems(self) -> Iterator[str]:
        """What kept files from being found."""
        for root, folder in zip(self.roots, self._folders.values(), strict=True):
            yield from folder.problems()
            try:
                _manifest(root)
            except (OSError, ValueError, RecursionError) as error:
                yield f"{os.path.join(root, _MANIFEST)}: {error}"

    def _earlier_copy(self, key: Key) -> str | None:
        """The same file by another path, one with the same id, or one put in an archive."""
        if self._copies is None:
            (self._copies,) = self.ask(Library._by_name)
        id, namesakes = id_of(key[1]).lower(), self._copies.get(stem_of(key[1]).lower(), [])
        real = dict(namesakes).get(key, "")
        ranks = {name: rank for rank, name in enumerate(self._folders)}
        for other, other_real in (*namesakes, *self._copies.get(real, ())):
            if (ranks[other[0]], other[1]) < (ranks[key[0]], key[1]):
                other_id = id_of(other[1]).lower()
                _, archived, name = f"/{other_id}".rpartition("/archive/")
                retired = archived and other[0] != key[0] and f"/{id}".endswith(f"/{name}")
                same = other_real == real or other_id == id or retired
                if same and self.lesson(other).state != "inert":
                    return _source(other)
        return None

    def _by_name(self) -> Iterator[dict[str, list[tuple[Key, str]]]]:
        """Each file and its real path, under its stem and again under its real path."""
        found: dict[str, list[tuple[Key, str]]] = {}
        for name, folder in self._folders.items():
            for path, real in folder.paths().items():
                for shared in (stem_of(path).lower(), real):
                    found.setdefault(shared, []).append(((name, path), real))
        yield found


def is_read(path: str) -> bool:
    """Whether the file at a relative path is a lesson, or the folder at `path/` can hold some."""
    *folders, name = path.split("/")
    stem = name.lower().rpartition(".")[0]
    skipped = name.startswith(".") or stem in _SKIPPED_STEMS or stem.endswith(".template")
    is_lesson = name.lower().endswith(SUFFIXES) and not skipped
    return (is_lesson or not name) and _SKIPPED_FOLDERS.isdisjoint(folders)


def _source(key: Key) -> str:
    return os.path.join(key[0].removeprefix(_PREFIX), *key[1].split("/"))


def _folder(workspace: Workspace, root: str) -> Folder:
    read = partial(_contents, workspace, root, cache(partial(_sound_manifest, root)))
    version = stamp(os.path.join(root, _MANIFEST))
    return Folder(workspace, _PREFIX + root, root, read, wanted=is_read, version=version)


def _contents(
    workspace: Workspace, root: str, manifest: Callable[[], dict[str, parser.Supplied]], file: Path
) -> Contents:
    path = file.relative_to(root).as_posix()
    supplied = manifest().get(path) or manifest().get(path.removesuffix("/SKILL.md"), {})
    lesson, topic = parser.read(file, path, workspace.tools, supplied)
    triggers = []
    for trigger in lesson.triggers if lesson.state == "active" else ():
        # What is not found in an event's text is filed under a word in angle brackets.
        value = {
            "tool": f"<{tool_name(trigger.value)}>",
            "always": "<always>",
            "brief": "<brief>",
        }.get(trigger.kind, trigger.value)
        triggers.append((trigger.kind, value))
    return Contents(data=attrs.asdict(lesson), topic=topic, triggers=triggers)


def _sound_manifest(root: str) -> dict[str, parser.Supplied]:
    try:
        return _manifest(root)
    except (OSError, ValueError, RecursionError):  # `Library.problems` says why
        return {}


def _manifest(root: str) -> dict[str, parser.Supplied]:
    """What a folder's `index.json` says of its skills, by the path of their file or folder."""
    if not (file := Path(root, _MANIFEST)).is_file():
        return {}
    content = json.loads(read_text(file, _MANIFEST_LIMIT))
    skills = content.get("skills") if isinstance(content, dict) else None
    return {
        Path(str(skill.get("path"))).as_posix(): {
            name: [str(x) for x in (value if isinstance(value, list) else [value]) if x]
            for name, value in skill.items()
            if name in ("name", "description", "keywords", "status")
        }
        for skill in (skills if isinstance(skills, list) else ())
        if isinstance(skill, dict)
    }

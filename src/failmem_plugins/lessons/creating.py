"""Writing a new lesson."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from failmem import FailmemError
from failmem.kit import one_line
from failmem_plugins.lessons import parser as reading
from failmem_plugins.lessons import walking


def create(
    folder: Path, name: str, rule: str | None, keywords: Sequence[str], categories: Sequence[str]
) -> Path:
    """`name` is a title, after any subfolders: `git/Rebase safely`. No file is overwritten."""
    parts = name.strip().removesuffix(".md").split("/")
    slugs = ["-".join(re.findall(r"\w+", part.lower())) for part in parts]
    if not all(slugs) or max(map(len, slugs)) > 80:
        raise FailmemError(f"{name!r} is no name for a lesson; try one like git/rebase-safely")
    path = "/".join(slugs) + ".md"
    if not walking.is_read(path) or "archive" in slugs[:-1]:
        raise FailmemError(f"a file called {path} is not read as a lesson; choose another name")
    words = one_line(parts[-1] if " " in parts[-1] else re.sub("[-_]", " ", parts[-1]))
    title = words[0].upper() + words[1:]
    match = {"keywords": list(keywords) or [words.lower()]}
    if categories:
        match["session_categories"] = list(categories)
    front = yaml.safe_dump({"match": match, "status": "active"}, allow_unicode=True, width=1000)
    text = f"---\n{front}---\n\n# {title}\n\n## Rule\n{(rule or title).strip()}\n"
    lesson, _ = reading.parse(text, path)
    if lesson.problems:
        raise FailmemError(lesson.problems[0].cause)
    file = folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8", errors="replace") as written:
            written.write(text)
    except FileExistsError as error:
        raise FailmemError(f"{file} exists already") from error
    return file

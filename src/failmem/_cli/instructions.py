"""Finding the line of an instruction file that tells agents to run a failing command."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import attrs

from failmem._state.files import read_text

#: The marks of the block that `failmem export --agents-md` keeps.
BLOCK_START = "<!-- failmem:start -->"
BLOCK_END = "<!-- failmem:end -->"
FILE_LIMIT = 1 << 20

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")
_SKILL_FOLDERS = (".claude", ".agents", ".codex", ".gemini", ".gptme", ".config/gptme")
_USERS_OWN = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md")
_WARNS = r"(?i)\b(?:never|not|don['’]t|avoid|instead of|rather than)\b[^.;:,`]*$"


@attrs.frozen
class Instruction:
    path: Path
    number: int
    line: str


def instructions(root: Path | None, folders: list[str], words: str) -> Iterator[Instruction]:
    """The lines whose code holds `words`. `folders` are where they failed, below `root`."""
    spelled = r"\s+".join(map(re.escape, words.split()))
    pattern = re.compile(rf"(?<![\w./-]){spelled}(?![\w/:-]|\.\w)")
    seen = set()
    for path in _files(root, folders):
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= FILE_LIMIT and path.resolve() not in seen:
                seen.add(path.resolve())  # CLAUDE.md is often a link to AGENTS.md
                for number, line, commands in _code(read_text(path)):
                    if any(map(pattern.search, commands)):
                        yield Instruction(path, number, line)


def _files(root: Path | None, folders: list[str]) -> Iterator[Path]:
    if root:
        below = {part for folder in folders for part in (Path(folder), *Path(folder).parents)}
        for folder in sorted({Path(), *(part for part in below if not part.is_absolute())}):
            yield from (root / folder / name for name in _NAMES)
        yield root / ".claude/CLAUDE.md"
        yield from sorted(root.glob("skills/*/SKILL.md"))
    yield from (Path.home() / name for name in _USERS_OWN)
    for base in filter(None, (root, Path.home())):
        yield from sorted(base.glob(".claude/commands/*.md"))
        for name in _SKILL_FOLDERS:
            yield from sorted(base.glob(f"{name}/skills/*/SKILL.md"))


def _code(markdown: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line with the code in it, but for what it warns against and failmem's own block."""
    fenced = ours = False
    for number, raw in enumerate(markdown.split("\n"), 1):
        line = raw.strip()
        if line in (BLOCK_START, BLOCK_END):
            ours = line == BLOCK_START
        elif line.startswith(("```", "~~~")):
            fenced = not fenced
        elif ours or (fenced and line.startswith("#")):
            continue
        elif fenced or (raw.startswith(("    ", "\t")) and not re.match(r"[-*+]|\d+\.|.*`", line)):
            yield number, line, [line]
        else:
            parts = line.split("`")
            spans = zip(parts[::2], parts[1::2], strict=False)
            told = [code for prose, code in spans if not re.search(_WARNS, prose[-80:])]
            yield number, line, told + re.findall(r"(?i)\b(?:run|execute):? ([^`]+)", parts[0])

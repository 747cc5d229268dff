"""The block of gotchas in an instruction file such as AGENTS.md, which several machines keep."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from failmem import Hint, Item, redact
from failmem.kit import code, defuse, one_line, read_text

BLOCK_START, BLOCK_END = "<!-- failmem:start -->", "<!-- failmem:end -->"
FILE_LIMIT = 1 << 20
#: Every session pays for the block, so no gotcha is added to one that has this many.
LINES_LIMIT = 20

_HEADING = "## Known gotchas"
_NOTE = "<!-- `failmem export --agents-md` adds lines here, and removes those that are over. -->"
#: The files that each runtime is sure to read, where the first of a group hides the others.
_READS = {
    "claude-code": [["CLAUDE.md"]],
    "codex": [["AGENTS.override.md", "AGENTS.md"]],
    "copilot": [["AGENTS.md"]],
    "gemini": [["GEMINI.md"]],
    "gptme": [["AGENTS.md"], ["CLAUDE.md"], ["GEMINI.md"]],
    "opencode": [["AGENTS.md", "CLAUDE.md"]],
}
#: In these runtimes, a line such as `@AGENTS.md` brings that file in.
_IMPORTS = ("claude-code", "gemini")


def shareable(text: str) -> str:
    """One redacted line that does not name the user's home folder."""
    home = re.escape(str(Path.home()))
    return re.sub(rf"(?<![\w/]){home}(?=[/\\])", "~", one_line(redact(text)))


def sentence(hint: Hint) -> str:
    """What the agent is told, less its count, as one line that opens no tag and closes no block."""
    return defuse(shareable(re.sub(r"^\[\d+x\] ", "", hint.text)))


def _id_in(line: str) -> str | None:
    found = re.search(r"<!-- ([0-9a-f]{12}) -->\s*$", line)
    return found[1] if found else None


def text_of(line: str) -> str:
    """A line of the block without its bullet and its id."""
    return re.sub(r"^\s*[-*] |\s*<!-- [0-9a-f]{12} -->\s*$", "", line)


def _is_about(line: str, gotcha: Item) -> bool:
    """A line from before lines had ids is known by its command and the error that it quotes."""
    if id := _id_in(line):
        return id == gotcha.hint.id
    quoted = re.search(r'"(.+?)…?"', line)
    error = defuse(shareable(gotcha.details.get("key_line", ""))).replace('"', "'")
    names = (gotcha.details.get(name) for name in ("blamed", "command"))
    named = any(code(shareable(name)) in line for name in names if name)
    return bool(named and quoted and quoted[1] in error) or text_of(line) == sentence(gotcha.hint)


@attrs.frozen
class Update:
    """The lines of a block, and how they differ from those before."""

    lines: list[str]
    added: list[str]
    removed: list[str]
    #: How many lasting gotchas found no room.
    left_out: int

    @property
    def count(self) -> int:
        return sum(line.startswith("- ") for line in self.lines)

    @property
    def inside(self) -> list[str]:
        """All between the marks. It has no count or date, so it changes only with a fact."""
        return [_HEADING, "", _NOTE, "", *self.lines] if self.lines else []


def updated(before: Sequence[str], gotchas: Sequence[Item]) -> Update:
    """A block with this machine's gotchas, the commonest first. A line that it never knew stays."""
    lines, removed, present = [], [], set()
    for line in before:
        gotcha = next((one for one in gotchas if _is_about(line, one)), None)
        # Machines word one error differently, so only another remedy is worth a change.
        outdated = gotcha and _lasts(gotcha) and _differs(line, gotcha.hint)
        if gotcha and (outdated or gotcha.state == "retired" or gotcha.hint.id in present):
            removed.append(line)
        else:
            lines.append(line)
            present.add(gotcha and gotcha.hint.id)
    wanted = [_line(one) for one in gotchas if _lasts(one) and one.hint.id not in present]
    # What replaces a line goes first, so that a full block does not lose it.
    wanted.sort(key=lambda new: not any(_id_in(new) == _id_in(old) for old in removed))
    room = max(0, LINES_LIMIT - sum(line.startswith("- ") for line in lines))
    added = sorted(wanted[:room])
    return Update(lines + added, added, removed, len(wanted) - len(added))


def _line(gotcha: Item) -> str:
    return f"- {sentence(gotcha.hint)} <!-- {gotcha.hint.id} -->"


def _differs(line: str, hint: Hint) -> bool:
    """Whether a hint has a remedy that the line lacks."""
    remedy, known = (text.partition(" What worked: ")[2] for text in (sentence(hint), line))
    # Its first command decides, since releases word the rest differently.
    return "".join(re.findall("`[^`]+`", remedy)[:1] or [remedy]) not in known


def _lasts(gotcha: Item) -> bool:
    """A red test, a network fault or one session's slip has no place in a committed file."""
    nature = gotcha.details.get("nature")
    lasting = nature != "passing" if gotcha.fix else nature == "lasting" and gotcha.sessions > 1
    return lasting and gotcha.state == "active"


def file_with(root: Path, runtime: str | None, hint: Hint) -> str | None:
    """The file, of those that a runtime reads by itself, whose block says what a hint says."""
    for name, document in _read_by(root, runtime):
        for line in lines_in(document) if "failmem:" in document else ():
            same = _id_in(line) == (hint.same_as or hint.id) and not _differs(line, hint)
            if same or text_of(line) == sentence(hint):
                return name
    return None


def _read_by(root: Path, runtime: str | None) -> Iterator[tuple[str, str]]:
    for group in _READS.get(runtime or "", ()):
        if name := next((name for name in group if (root / name).is_file()), None):
            yield name, (document := _text(root / name))
            if runtime in _IMPORTS and re.search(r"(?<!\S)@(?:\./)?AGENTS\.md\b", document):
                yield "AGENTS.md", _text(root / "AGENTS.md")


def _text(path: Path) -> str:
    with suppress(OSError, ValueError):
        return read_text(path, FILE_LIMIT)
    return ""


def lines_in(document: str) -> list[str]:
    """The lines between a document's marks, less the heading and note that open the block."""
    lines = document.splitlines()
    marks = _marks(lines)[0]
    if [mark for _, mark in marks] != [BLOCK_START, BLOCK_END]:
        return []
    inside = lines[marks[0][0] + 1 : marks[1][0]]
    own = (line for line in inside if not line.startswith((_HEADING, "<!-- `failmem export")))
    return "\n".join(own).strip("\n").splitlines()


def has_block(document: str) -> bool:
    return bool(_marks(document.splitlines())[0])


def with_block(document: str, inside: list[str]) -> str:
    """`document` with `inside` between its marks, which are added at the end if it has none.

    Raises ValueError if the marks do not make one pair.
    """
    lines = document.splitlines(keepends=True)
    ending = re.search(r"\r\n?|\n", document)
    newline = ending[0] if ending else "\n"
    body = "".join(line + newline for line in inside)
    marks, open_fence = _marks(lines)
    if [mark for _, mark in marks] == [BLOCK_START, BLOCK_END]:
        return "".join([*lines[: marks[0][0] + 1], body, *lines[marks[1][0] :]])
    if marks:
        places = ", ".join(str(index + 1) for index, _ in marks[:6])
        wanted = f"one {BLOCK_START} and then one {BLOCK_END}"
        raise ValueError(f"failmem's marks, at line {places}, are not {wanted}")
    if not inside:
        return document
    if open_fence is not None:
        raise ValueError(f"the code block that opens at line {open_fence + 1} is never closed")
    gap = ""
    if document.strip("\ufeff"):
        gap = newline * (not lines[-1].endswith(("\r", "\n"))) + newline * bool(lines[-1].strip())
    return f"{document}{gap}{BLOCK_START}{newline}{body}{BLOCK_END}{newline}"


def _marks(lines: list[str]) -> tuple[list[tuple[int, str]], int | None]:
    """The marks outside code blocks, and the index of a code block that is left open."""
    marks, fence, opened = [], "", None
    for index, line in enumerate(lines):
        text = line.strip().lstrip("\ufeff")
        if opened is not None:
            if text.startswith(fence) and not text.strip(fence[0]):
                opened = None
        elif found := re.fullmatch(r"(?:[-*+] +|\d+[.)] +)?(?:(`{3,})[^`]*|(~{3,}).*)", text):
            fence, opened = found[1] or found[2], index
        elif found := re.fullmatch(r"<!--\s*failmem:\s*(start|end)\s*-->", text.lower()):
            marks.append((index, BLOCK_START if found[1] == "start" else BLOCK_END))
    return marks, opened

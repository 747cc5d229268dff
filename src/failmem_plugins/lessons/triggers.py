"""Whether one trigger fires on a text, and which part of a command is its topic."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from failmem.kit import Searcher, Step, parse_shell

#: A character of Chinese or Japanese, which put no spaces between words.
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"
_TOOLS = {
    **dict.fromkeys(["bash", "run_shell_command", "exec_command"], "shell"),
    **dict.fromkeys(["write", "multiedit", "patch", "save", "append", "morph"], "edit"),
    **dict.fromkeys(["apply_patch", "replace", "write_file"], "edit"),
    "read_file": "read",
}
#: Programs that only look around, or shape another's output.
_PLUMBING = frozenset("""
[ awk basename cat cd cut date dirname du echo file find grep head jq less ls nl printf pushd pwd rg
sed sort stat tail tee test tr tree true uniq wc which xargs
""".split())  # fmt: skip  # noqa: SIM905
_GIT_LOOKS = {"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"}
_PROSE_WORDS = 3


def normalised(text: str) -> str:
    """Without letter case or layout. In Chinese and Japanese, each character is a word."""
    if not text.isascii():
        text = re.sub(_UNSPACED, r" \g<0> ", normalize("NFC", text).replace("’", "'"))
    return " ".join(text.casefold().split())


def tool_name(name: str) -> str:
    """One name for what each runtime calls by its own."""
    return _TOOLS.get(name.lower(), name.lower())


def fires(kind: str, value: str, texts: Sequence[str], plain: str, searcher: Searcher) -> bool:
    """For a keyword, skill or pattern. `plain` is the texts, `normalised`. Raises PatternError."""
    if kind == "pattern":
        return any(searcher.search(value, text, ignore_case=True, lines=True) for text in texts)
    return has_keyword(value, plain, searcher)


def has_keyword(keyword: str, text: str, searcher: Searcher) -> bool:
    """Whether the `normalised` text has it as whole words, with `*` for any letters of one word."""
    keyword = normalised(keyword)
    # `error:` may run on into a word, but `git add .` is not `git add .gitignore`.
    closed = _is_word(keyword[-1]) or keyword[-2:-1] == " "
    # An option's hyphens are part of it: `--force` is not `--force-with-lease`.
    before = "-" if keyword[0] == "-" else ""
    after = "-" if keyword.rpartition(" ")[2][0] == "-" else ""
    opened = keyword[0] in "*-" or _is_word(keyword[0])
    if "*" in keyword:
        if not all(part in text for part in keyword.split("*")):
            return False
        inner = r"\w*".join(map(re.escape, re.split(r"\*+", keyword)))
        start = rf"(?<![\w{before}])" if opened else ""
        end = rf"(?![\w{after}])" if closed else ""
        pattern = start + inner + end
        if keyword.count("*") == 1:  # too simple to be slow, so it can do without `regex`
            return re.search(pattern, text) is not None
        return searcher.search(pattern, text) is not None
    at = -1
    while (at := text.find(keyword, at + 1)) >= 0:
        joined = opened and _is_word(text[at - 1 : at] if at else "", before)
        past = at + len(keyword)
        if not joined and not (closed and _is_word(text[past : past + 1], after)):
            return True
    return False


def _is_word(character: str, also: str = "") -> bool:
    return character.isalnum() or character in ("_", also or "_")


def precision(glob: str) -> float:
    """How particular a glob is, from 0 for one that covers every file towards 1."""
    spelled = len(re.sub(r",[^{}]*\}|\[.*?\]|[*?/.{}]", "", glob))
    return spelled / (spelled + 4)


def gist(line: str, shell: str = "") -> str:
    """What a command line sets out to do: its programs, options and short arguments."""
    if not (script := parse_shell(line, shell)).sound:
        return line
    return "\n".join(" ".join(_words(step)) for step in script.steps)


def _words(step: Step) -> Iterator[str]:
    yield from (word.text for word in step.prefix)
    looks = step.program == "git" and not _GIT_LOOKS.isdisjoint(step.argv[1:4])
    if step.program not in _PLUMBING and not looks:
        yield step.program
        yield from (_end(text) for text in step.argv[1:] if not _is_material(text))
    yield from map(_end, step.written)


def _is_material(argument: str) -> bool:
    """A message, an inline script or a file's name: about the work, and not about the step."""
    stem, _, suffix = argument.rpartition(".")
    return len(argument.split()) > _PROSE_WORDS or bool(
        stem and suffix.isalpha() and len(suffix) < 5
    )


def _end(word: str) -> str:
    """An absolute path starts with where the project happens to lie."""
    return "/".join(word.split("/")[-2:]) if word.startswith(("/", "~")) else word

"""What a command line sets out to do, without where it does it or how it shows the result."""

from __future__ import annotations

from collections.abc import Iterator

from failmem._text import shell
from failmem._text.untrusted import word_set

#: Programs that only look around, or shape another's output.
_PLUMBING = word_set("""
[ awk basename cat cd cut date dirname du echo file find grep head jq less ls nl printf pushd pwd rg
sed sort stat tail tee test tr tree true uniq wc which xargs
""")  # fmt: skip
_GIT_LOOKS = {"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"}
_PROSE_WORDS = 3


def gist(line: str) -> str:
    """Programs, subcommands, options and short arguments, and the files that are written."""
    if not (script := shell.parse_shell(line)).sound:
        return line
    return "\n".join(" ".join(_words(command)) for command in script.steps)


def _words(command: shell.Step) -> Iterator[str]:
    yield from (word.text for word in command.prefix)
    looks = command.program == "git" and not _GIT_LOOKS.isdisjoint(command.argv[1:4])
    if command.program not in _PLUMBING and not looks:
        yield command.program
        yield from (_end(text) for text in command.argv[1:] if not _is_material(text))
    yield from map(_end, command.written)


def _is_material(argument: str) -> bool:
    """A message, an inline script or a file's name: about the work, and not about the command."""
    stem, _, suffix = argument.rpartition(".")
    return len(argument.split()) > _PROSE_WORDS or bool(
        stem and suffix.isalpha() and len(suffix) < 5
    )


def _end(word: str) -> str:
    """An absolute path starts with where the project happens to lie."""
    return "/".join(word.split("/")[-2:]) if word.startswith(("/", "~")) else word

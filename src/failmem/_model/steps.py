"""The steps of a command line, and their words."""

from __future__ import annotations

import posixpath
import re

import attrs


@attrs.frozen
class Word:
    """`text` is the word without its quoting, and `line[start:end]` is how it was typed."""

    text: str
    start: int
    end: int
    #: The characters that no quote or backslash protects, in which globs are live.
    bare: str
    #: It holds a variable or a substitution, so `text` is not what the program gets.
    dynamic: bool = False


@attrs.frozen
class Redirect:
    """`operator` is such as `>`, `2>>`, `2>&` or `<<`. The target of a heredoc is its body."""

    operator: str
    target: Word


@attrs.frozen(cache_hash=True)
class Step:
    """One simple command. `words` start at the program, and are empty for a bare assignment."""

    words: tuple[Word, ...]
    #: The assignments and wrappers that stand before `words`: `CI=1 timeout 5`, `ssh box bash -c`.
    prefix: tuple[Word, ...] = ()
    redirects: tuple[Redirect, ...] = ()
    #: How it is joined to its neighbours: `|`, `&&`, `||`, `&`, `;` (a newline too) or nothing.
    before: str = ""
    after: str = ""
    #: Where earlier `cd`s leave it: `.`, a path from there, an absolute path, or None for unknown.
    cwd: str | None = "."
    #: It stands inside `$(...)`, backticks or `<(...)`.
    substituted: bool = False
    #: Its status is asked for, by `if`, `while`, `until` or `!`.
    tested: bool = False
    #: Empty if it runs here. Otherwise such as `ssh box`, `docker api` or `kubectl web`.
    place: str = ""
    #: The quotes that it stands inside, as in `bash -c '...'`, the outermost first.
    quotes: str = ""
    #: What reads it: `powershell`, `cmd`, or an empty text for a POSIX shell.
    shell: str = ""

    @property
    def argv(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def program(self) -> str:
        """The program's name, without its folder or `.exe`."""
        name = self._slashed(self.words[0].text).rpartition("/")[2] if self.words else ""
        return name[:-4] if name.lower().endswith(".exe") else name

    @property
    def written(self) -> list[str]:
        """The files that it redirects output into."""
        return [
            redirect.target.text
            for redirect in self.redirects
            if ">" in redirect.operator
            and redirect.operator[-1] not in "&-"
            and not redirect.target.text.startswith("/dev/")
        ]

    def path(self, name: str) -> str | None:
        """`name` as seen from where the line started, or None if a `cd` hides that.

        It is spelled as in a POSIX shell, so a path on drive C starts with `/c/`.
        """
        name = self._slashed(name)
        if name.startswith(("/", "~")):
            return posixpath.normpath(name)
        return None if self.cwd is None else posixpath.normpath(posixpath.join(self.cwd, name))

    def _slashed(self, name: str) -> str:
        if name[1:3] in (":/", ":\\") and name[0].isalpha():
            return f"/{name[0].lower()}{name[2:]}".replace("\\", "/")
        return name.replace("\\", "/") if self.shell else name

    def escaped(self, text: str) -> str:
        """Shell text as it must be typed to stand in the line beside this step's words."""
        for quote in reversed(self.quotes):
            text = (
                text.replace("'", r"'\''") if quote == "'" else re.sub(r'(?=[\\"$`])', r"\\", text)
            )
        return text


@attrs.frozen
class Script:
    """The steps in the order they stand in, each followed by those substituted into it."""

    steps: tuple[Step, ...]
    sound: bool = True

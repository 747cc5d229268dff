"""Reading a line of PowerShell or cmd.exe as a list of steps. Nothing is run or expanded.

The tree-sitter grammars for these shells are made for scripts, and misread the lines that agents
type, such as `pytest --cov=src` and `git checkout -- .`. So this reads only what steps need: words,
quotes, brackets and the operators between commands. A test compares it with PowerShell's parser.
"""

from __future__ import annotations

import re

import attrs

from failmem._model.steps import Redirect, Script, Step, Word


@attrs.frozen(kw_only=True)
class _Syntax:
    """How one shell writes each thing, as regular expressions."""

    #: Spaces, comments and a line that is continued.
    blank: str
    operator: str
    #: What stands before a program without being one.
    call: str
    #: The start of an assignment, with the variable's `name`.
    assignment: str
    #: A word that leads to blocks, and is no command itself.
    keyword: str
    #: How a statement starts that gives a value and runs no program.
    value: str
    #: A piece of a word outside quotes, and one inside double quotes. Each group is one kind.
    piece: str
    quoted_piece: str


_VARIABLE = r"(?P<variable>\$(?:\{[^{}]*\}|(?:\w+:)?\w+|[?$^]))"
_SYNTAXES = {
    "powershell": _Syntax(
        blank=r"(?:[^\S\n]|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*)*",
        operator=r"&&|\|\||[|;\n&]",
        call=r"&(?!&)|\.(?=\s)|return(?=\s)",
        assignment=r"(?:\[[\w.\[\]]+\])?\$(?:\w+:)?(?P<name>\w++)[\w.]*\s*(?:[-+*/%]?=|\sin\s)",
        keyword=r"(?:if|else|elseif|for|foreach|while|do|until|switch|try|catch|finally|function|param"
        r"|trap|begin|process|end)(?=[\s({])",
        value=r"""[-+!,$@'"(\[{]|\d[\d.]*+(?![\w.\\/-])""",
        piece=r"""@'[^\S\n]*\n(?P<document>.*?)(?:\r?\n'@|\Z)|(?P<quote>@"[^\S\n]*\n|")"""
        r"|'(?P<literal>(?:[^']|'')*+)'|`(?P<escaped>[^\r\n])|(?P<bracket>[$@]?\(|@?\{)"
        rf"""|{_VARIABLE}|(?P<bare>[^\s'"`$@(){{}};|&]+|[$@])""",
        quoted_piece=r"`(?P<escaped>.)|(?P<bracket>\$\()"
        rf"""|{_VARIABLE}|(?P<plain>[^"`$\r\n]+|.)""",
    ),
    "cmd": _Syntax(
        blank=r"(?:[^\S\n]|\^\r?\n|(?<!\S)@|(?<![^\n])(?:rem\b|::)[^\n]*)*",
        operator=r"&&|\|\||[|\n&]",
        call=r"call(?=\s)",
        assignment=r'set\s+(?="?(?P<name>\w+)=)',
        keyword=r"(?=\()",
        value=r"(?!)",
        piece=r'(?P<quote>")|\^(?P<escaped>[^\r\n])|(?<![^\s&|(])(?P<bracket>\()'
        r'|(?P<variable>%\w+%)|(?P<bare>\([^\s"()|&<>]*\)|[^\s"^%()|&<>]+|[%(])',
        quoted_piece=r'(?P<variable>%\w+%)|(?P<plain>[^"%]+|.)',
    ),
}
_REDIRECT = r"[\d*]?(?:>>?&?|<+)"
_HASH_KEY = r"""(?P<name>[\w.-]+|'[^']*'|"[^"]*")\s*="""
_NOWHERE = ("$null", "nul")


def windows_steps(line: str, shell: str, max_depth: int) -> Script:
    """The steps of a line, with no `cd` followed and no wrapper taken off."""
    reader = _Reader(line, shell, max_depth)
    return Script(tuple(reader.statements("")), reader.sound)


class _Reader:
    """Reads a line once from left to right. It recurses only into brackets."""

    def __init__(self, line: str, shell: str, levels: int) -> None:
        self.line, self.shell, self.syntax = line, shell, _SYNTAXES[shell]
        self.levels = levels
        self.at = 0
        self.sound = True

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern, re.DOTALL | re.IGNORECASE).match(self.line, self.at):
            self.at = found.end()
        return found

    def _sees(self, pattern: str) -> bool:
        return bool(self._take(f"(?={pattern})"))

    def statements(self, opening: str) -> list[Step]:
        """Read to the end of the line, or past the bracket that closes `opening`."""
        closing = {"(": ")", "{": "}"}.get(opening[-1:], "")
        steps: list[Step] = []
        last: int | None = None
        operator = ""
        while self._take(self.syntax.blank) and self.at < len(self.line):
            if self.line[self.at] == closing:
                break
            start = self.at
            found = self._statement(opening, piped=operator == "|")
            if own := [at for at, step in enumerate(found) if not step.substituted]:
                if last is not None:
                    steps[last] = attrs.evolve(steps[last], after=operator or ";")
                    found[own[0]] = attrs.evolve(found[own[0]], before=operator or ";")
                last, operator = len(steps) + own[-1], ""
            elif self.at > start:
                operator = ""
            steps += found
            if sign := self._take(self.syntax.operator):
                plain = sign[0] in ";\n" or (sign[0] == "&" and self.shell == "cmd")
                operator = operator if plain else sign[0]
            elif self.at == start:  # a stray bracket, or a quote that is never closed
                self.sound = False
                self.at += 1
        self.sound &= self.line[self.at : self.at + 1] == closing and operator in ("", "&")
        self.at = min(self.at + 1, len(self.line))
        if last is not None and operator == "&":
            steps[last] = attrs.evolve(steps[last], after="&")
        return steps

    def _statement(self, opening: str, *, piped: bool) -> list[Step]:
        syntax = self.syntax
        if not piped and self._sees(syntax.keyword):
            return self._blocks()
        if assignment := self._take(_HASH_KEY if opening == "@{" else syntax.assignment):
            return self._assignment(assignment)
        call = self._take(syntax.call)
        self._take(syntax.blank)
        is_value = (not call or call[0].lower() == "return") and self._sees(syntax.value)
        step, inner = self._command()
        if call:
            step = attrs.evolve(step, prefix=(Word(call[0], *call.span(), call[0]),))
        # A value is no step, unless it goes to a file or calls a method, which may do anything.
        acts = step.redirects or any(re.search(r"\w\(", word.bare) for word in step.words)
        return [step, *inner] if acts or (step.words and not is_value) else inner

    def _blocks(self) -> list[Step]:
        """The steps of `if (…) {…} else {…}` and the like. Round brackets hold conditions."""
        steps: list[Step] = []
        while self._take(self.syntax.blank):
            if bracket := self._take(r"[({]"):
                found = self._inside(bracket[0])
                if bracket[0] == "(" and self.shell == "powershell":
                    found = [attrs.evolve(step, tested=True) for step in found]
                if steps and found:
                    steps[-1] = attrs.evolve(steps[-1], after=";")
                    found[0] = attrs.evolve(found[0], before=";")
                steps += found
                if not self._sees(rf"[^\S\n]*(?:[{{(]|{self.syntax.keyword})"):
                    break
            elif not self._take(r"[\w:.,\[\]-]+"):
                break
        return steps

    def _assignment(self, start: re.Match[str]) -> list[Step]:
        """An assignment is a step with no words, and `NAME=value` in its prefix, as in bash."""
        self._take(self.syntax.blank)
        if self.shell == "cmd" or self._sees(self.syntax.value):
            value, inner = self._command()
            words = value.words
        else:  # the value is a command's output
            inner = [attrs.evolve(step, substituted=True) for step in self._nested_statement()]
            words = ()
        text = " ".join(word.text for word in words)
        text = text if self.shell == "cmd" else f"{start['name']}={text}"
        dynamic = bool(inner) or any(word.dynamic for word in words)
        end = len(self.line[: self.at].rstrip())
        whole = Word(text, start.start(), end, "", dynamic)
        return [Step((), (whole,), shell=self.shell), *inner]

    def _nested_statement(self) -> list[Step]:
        return (
            self._blocks() if self._sees(self.syntax.keyword) else self._statement("", piped=True)
        )

    def _command(self) -> tuple[Step, list[Step]]:
        """The words and redirects up to an operator, and the steps that stand inside them."""
        words: list[Word] = []
        redirects: list[Redirect] = []
        inner: list[Step] = []
        while self._take(self.syntax.blank):
            sign = self._take(_REDIRECT)
            self._take(self.syntax.blank)
            word = self._word(inner)
            if sign and (not word or ("<" in sign[0] and self.shell == "powershell")):
                self.sound = False
            if not word:
                break
            if not sign:
                words.append(word)
            elif word.text.lower() in _NOWHERE:
                redirects.append(Redirect(sign[0], Word("/dev/null", word.start, word.end, "")))
            else:
                redirects.append(Redirect(sign[0], word))
        step = Step(tuple(words), redirects=tuple(redirects), shell=self.shell)
        return step, [attrs.evolve(one, substituted=True) for one in inner]

    def _word(self, inner: list[Step]) -> Word | None:
        start, text, bare, dynamic = self.at, "", "", False
        #: What ends the double quotes that are open.
        closing = ""
        while True:
            if closing == '"' and self.shell == "powershell" and self._take('""'):
                text += '"'
                continue
            if closing and self._take(closing):
                closing = ""
                continue
            piece = self._take(self.syntax.quoted_piece if closing else self.syntax.piece)
            if not (piece and (kind := piece.lastgroup)):
                break
            if kind == "quote":
                closing = '"' if piece[0] == '"' else '\r?\n"@'
                continue
            if kind == "bracket":
                inner += self._inside(piece[0])
            typed = self.line[piece.start(kind) : self.at if kind == "bracket" else piece.end(kind)]
            text += typed.replace("''", "'") if kind == "literal" else typed
            bare += piece[0] if kind == "bare" or (piece[0] == "(" and bare) else ""
            dynamic |= kind in ("variable", "bracket")
        self.sound &= not closing
        return Word(text, start, self.at, bare, dynamic) if self.at > start else None

    def _inside(self, opening: str) -> list[Step]:
        if not self.levels:
            self.sound, self.at = False, len(self.line)
            return []
        self.levels -= 1
        steps = self.statements(opening)
        self.levels += 1
        return steps

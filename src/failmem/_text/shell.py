"""Reading a shell command line as a list of simple commands. Nothing is run or expanded.

A line over MAX_LENGTH characters is read only that far, and what is nested over MAX_DEPTH levels
deep is left out. Either makes `Script.sound` false, as a syntax error does.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_LENGTH = 32_000
MAX_DEPTH = 40

#: Programs that run the rest of their line, with those of their options that take a value.
_WRAPPERS = {
    "builtin": "",
    "command": "",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "gtimeout": "-k -s --kill-after --signal",
    "nice": "-n",
    "noglob": "",
    "nohup": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -C -h -p",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
}
_SYNTAX = frozenset("\"'\\$`|&;<>(){}[]#!\n\r")
_OPERATORS = {"|": "|", "|&": "|", "&&": "&&", "||": "||", "&": "&"}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "test_command")
_CHAINS = ("list", "pipeline", "redirected_statement")
_CONDITIONS = {"if": True, "elif": True, "while": True, "until": True, "then": False}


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


@attrs.frozen
class Step:
    """One simple command. `words` start at the program, and are empty for a bare assignment."""

    words: tuple[Word, ...]
    #: The assignments and wrappers, such as `CI=1 timeout 5`, that stand before `words`.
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

    @property
    def argv(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def program(self) -> str:
        """The program's name, without its folder."""
        return self.words[0].text.rpartition("/")[2] if self.words else ""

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
        """`name` as seen from where the line started, or None if a `cd` hides that."""
        return _resolve(self.cwd, name)


@attrs.frozen
class Script:
    """The commands in the order they stand in, each followed by those substituted into it."""

    steps: tuple[Step, ...]
    sound: bool = True


@lru_cache(maxsize=256)
def parse_shell(line: str) -> Script:
    """Never raises: of a line that is not sound, it gives the commands that it can make out."""
    if len(line) <= MAX_LENGTH and _SYNTAX.isdisjoint(line):
        words = _split(line)
        return Script((_command(words),) if words else ())
    from tree_sitter import Parser

    reader = _Reader(line[:MAX_LENGTH])
    root = Parser(_bash()).parse(reader.source).root_node
    reader.statements(root, ".", 0, False, False)
    sound = not (root.has_error or reader.too_deep or len(line) > MAX_LENGTH)
    return Script(tuple(reader.steps), sound)


def is_assignment(text: str) -> bool:
    name, equals, _ = text.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


@cache
def _bash() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _split(line: str) -> list[Word]:
    words, start = [], 0
    for text in line.replace("\t", " ").split(" "):
        if text:
            words.append(Word(text, start, start + len(text), text))
        start += len(text) + 1
    return words


def _command(words: Sequence[Word]) -> Step:
    """Tell the assignments and wrappers from the command that they lead up to."""
    at = 0
    while at < len(words):
        name = words[at].text.rpartition("/")[2]
        if is_assignment(words[at].text):
            at += 1
            continue
        if name not in _WRAPPERS:
            break
        rest = at + 1
        while rest < len(words) and words[rest].text.startswith("-"):
            rest += 2 if words[rest].text in _WRAPPERS[name].split() else 1
        asks = name == "command" and any(w.text in ("-v", "-V") for w in words[at:rest])
        rest += name.endswith("timeout")  # its duration
        if asks or rest >= len(words):
            break
        at = rest
    return Step(tuple(words[at:]), tuple(words[:at]))


def _resolve(cwd: str | None, name: str) -> str | None:
    if name.startswith(("/", "~")):
        return posixpath.normpath(name)
    return None if cwd is None else posixpath.normpath(posixpath.join(cwd, name))


def _cwd_after(command: Step) -> str | None:
    if command.program not in ("cd", "pushd", "popd"):
        return command.cwd
    targets = [word for word in command.words[1:] if word.text not in ("-P", "-L", "--")]
    if not targets:
        return "~" if command.program == "cd" else None
    unknown = targets[0].dynamic or targets[0].text == "-"
    return None if unknown else command.path(targets[0].text)


class _Reader:
    """Flattens a syntax tree. It recurses only into real nesting, which MAX_DEPTH bounds."""

    def __init__(self, line: str) -> None:
        self.line = line
        self.source = line.encode(errors="replace")
        self.steps: list[Step] = []
        self.too_deep = False
        self.offset: Callable[[int], int] = int
        if not line.isascii():
            starts = (byte & 0xC0 != 0x80 for byte in self.source)
            self.offset = list(accumulate(starts, initial=0)).__getitem__

    def statements(
        self, parent: Node, cwd: str | None, depth: int, substituted: bool, tested: bool
    ) -> tuple[str | None, int | None]:
        """Read all under `parent`. Gives the folder afterwards, and its last command's place."""
        if depth > MAX_DEPTH:
            self.too_deep = True
            return cwd, None
        last: int | None = None
        operator, condition = "", False
        for node in _flattened(parent):
            kind, first = node.type, len(self.steps)
            if not node.is_named:
                operator = _OPERATORS.get(kind, operator)
                condition = _CONDITIONS.get(kind, condition)
                continue
            if kind.endswith("_redirect"):
                self._redirect(node, last)
                self._substitutions(node, cwd, depth)
                continue
            if kind in _SIMPLE:
                self._simple(node, cwd, substituted, tested or condition)
                self._substitutions(node, cwd, depth)
                cwd, end = _cwd_after(self.steps[first]), first
            elif kind in _SUBSTITUTIONS:
                self.statements(node, cwd, depth + 1, True, False)
                continue
            else:
                asked = tested or (condition and kind != "do_group") or kind == "negated_command"
                inside, inner = self.statements(node, cwd, depth + 1, substituted, asked)
                if inner is None:
                    continue
                cwd, end = cwd if kind in ("subshell", "function_definition") else inside, inner
            if last is not None:
                self.steps[last] = attrs.evolve(self.steps[last], after=operator or ";")
                self.steps[first] = attrs.evolve(self.steps[first], before=operator or ";")
            last, operator = end, ""
        if last is not None and operator == "&":
            self.steps[last] = attrs.evolve(self.steps[last], after="&")
        return cwd, last

    def _simple(self, node: Node, cwd: str | None, substituted: bool, tested: bool) -> None:
        parts = [node] if node.type == "variable_assignment" else node.children
        if node.type == "test_command":
            parts = list(_descend(node, lambda child: child.type.endswith("_expression")))
        redirects = [part for part in parts if part.type.endswith("_redirect")]
        words = [self._word(part) for part in parts if part not in redirects]
        command = _command([word for word in words if word.end > word.start])
        self.steps.append(attrs.evolve(command, cwd=cwd, substituted=substituted, tested=tested))
        for redirect in redirects:
            self._redirect(redirect, len(self.steps) - 1)

    def _redirect(self, node: Node, owner: int | None) -> None:
        if owner is None:
            return
        signs = [c for c in node.children if not c.is_named or c.type == "file_descriptor"]
        operator = "".join(map(self._typed, signs))
        words = [self._word(child) for child in node.children if child not in signs]
        if node.type == "heredoc_redirect":
            bodies = [self._word(c) for c in node.children if c.type == "heredoc_body"]
            arguments = map(self._word, node.children_by_field_name("argument"))
            operator, words = "<<", [*bodies, *arguments] if bodies else []
        if words:  # the grammar takes the arguments after a target for more targets
            command = self.steps[owner]
            self.steps[owner] = attrs.evolve(
                command,
                words=(*command.words, *words[1:]),
                redirects=(*command.redirects, Redirect(operator, words[0])),
            )

    def _substitutions(self, node: Node, cwd: str | None, depth: int) -> None:
        typed = self.source[node.start_byte : node.end_byte]
        if node.type != "heredoc_redirect" and (b"(" in typed or b"`" in typed):
            for found in _descend(node, lambda child: child.type not in _SUBSTITUTIONS):
                if found.type in _SUBSTITUTIONS:
                    self.statements(found, cwd, depth + 1, True, False)

    def _typed(self, node: Node) -> str:
        return self.line[self.offset(node.start_byte) : self.offset(node.end_byte)]

    def _word(self, node: Node) -> Word:
        start, end = self.offset(node.start_byte), self.offset(node.end_byte)
        typed = self.line[start:end]
        if node.type == "heredoc_body":
            return Word(typed, start, end, "")
        if _SYNTAX.isdisjoint(typed):
            return Word(typed, start, end, typed)
        text, bare, dynamic = [], [], False
        joined = ("concatenation", "command_name", "variable_assignment")
        for part in _descend(node, lambda c: c.type in joined) if node.type in joined else [node]:
            piece = self._typed(part)
            if part.type in ("raw_string", "ansi_c_string"):
                piece = piece.removeprefix("$")[1:-1]
            elif part.type == "string":
                dynamic |= any(child.type != "string_content" for child in part.named_children)
                piece = re.sub(r'\\([\\"$`])|\\\n', r"\1", piece[1:-1])
            elif part.type.endswith(("expansion", "substitution")):
                dynamic = True
            else:
                bare.append(re.sub(r"(?s)\\.", "", piece) if "\\" in piece else piece)
                piece = re.sub(r"\\\n|\\(.)", r"\1", piece) if "\\" in piece else piece
            text.append(piece)
        return Word("".join(text), start, end, "".join(bare), dynamic)


def _descend(parent: Node, enter: Callable[[Node], bool]) -> Iterator[Node]:
    """The nodes under `parent` in order, with each that `enter` accepts replaced by its parts."""
    stack = parent.children[::-1]
    while stack:
        node = stack.pop()
        if node.child_count and enter(node):
            stack += node.children[::-1]
        else:
            yield node


def _flattened(parent: Node) -> Iterator[Node]:
    """The statements, operators and redirects under `parent`, as they follow in the line."""
    stack = parent.children[::-1]
    while stack:
        node = stack.pop()
        if node.type in _CHAINS:
            stack += node.children[::-1]
            continue
        yield node
        if node.type == "heredoc_redirect":  # the grammar files the rest of its line under it
            rest = enumerate(node.children)
            kept = (c for i, c in rest if node.field_name_for_child(i) != "argument")
            stack += [child for child in kept if not child.type.startswith("heredoc_")][::-1]

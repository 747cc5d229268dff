"""Reading a shell command line as a list of steps. Nothing is run or expanded.

A line over MAX_LENGTH characters is read only that far, and what is nested over MAX_DEPTH levels
deep is left out. Either makes `Script.sound` false, as a syntax error does.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import accumulate
from typing import TYPE_CHECKING

import attrs

from failmem._model.steps import Redirect, Script, Step, Word
from failmem._text.wrappers import is_assignment, opened, without_wrappers

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_LENGTH = 32_000
MAX_DEPTH = 40
#: A shell inside a shell is followed this far.
MAX_WRAPPING = 4

_WINDOWS = ("powershell", "cmd")
_SYNTAX = frozenset("\"'\\$`|&;<>(){}[]#!\n\r")
_OPERATORS = {"|": "|", "|&": "|", "&&": "&&", "||": "||", "&": "&"}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "test_command")
_CHAINS = ("list", "pipeline", "redirected_statement")
#: PowerShell's and cmd's other names for the commands that change the folder, in lower case.
_MOVES = {
    **dict.fromkeys(["chdir", "sl", "set-location"], "cd"),
    "push-location": "pushd",
    "pop-location": "popd",
}
_CD_OPTIONS = ("-p", "-l", "--", "-path", "-literalpath")
_CONDITIONS = {"if": True, "elif": True, "while": True, "until": True, "then": False}


@lru_cache(maxsize=256)
def parse_shell(line: str, shell: str = "") -> Script:
    """The steps of a line, with those inside `bash -c`, `ssh` and `docker exec` in their place.

    `shell` is `powershell`, `cmd`, or an empty text for a POSIX shell. It never raises: of a line
    that is not sound, it gives the steps that it can make out.
    """
    return _with_inner_steps(line, shell, MAX_WRAPPING)


def _with_inner_steps(line: str, shell: str, levels: int) -> Script:
    script = _outer_windows_steps(line, shell) if shell in _WINDOWS else _outer_steps(line)
    if not levels:
        return script
    inside = partial(_with_inner_steps, levels=levels - 1)
    steps = (inner for step in script.steps for inner in opened(step, line, inside))
    return Script(tuple(steps), script.sound)


@lru_cache(maxsize=256)
def _outer_steps(line: str) -> Script:
    if len(line) <= MAX_LENGTH and _SYNTAX.isdisjoint(line):
        words = tuple(_split(line))
        return Script((without_wrappers(Step(words)),) if words else ())
    from tree_sitter import Parser

    reader = _Reader(line[:MAX_LENGTH])
    root = Parser(_bash()).parse(reader.source).root_node
    reader.statements(root, ".", 0, False, False)
    sound = not (root.has_error or reader.too_deep or len(line) > MAX_LENGTH)
    return Script(tuple(reader.steps), sound)


def _outer_windows_steps(line: str, shell: str) -> Script:
    """In these shells a `cd` outlasts any brackets, and `NAME=value` is a program's name."""
    from failmem._text.windows_shells import windows_steps  # Other hooks need not load it.

    script = windows_steps(line[:MAX_LENGTH], shell, MAX_DEPTH)
    steps: list[Step] = []
    for step in script.steps:
        step = attrs.evolve(step, cwd=_cwd_after(steps[-1]) if steps else ".")
        steps.append(step if step.words and is_assignment(step.argv[0]) else without_wrappers(step))
    return Script(tuple(steps), script.sound and len(line) <= MAX_LENGTH)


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


def _cwd_after(command: Step) -> str | None:
    program = command.program
    if command.shell:
        program = _MOVES.get(program.lower(), program.lower())
    if program not in ("cd", "pushd", "popd"):
        return command.cwd
    options = ("/d",) if command.shell == "cmd" else _CD_OPTIONS
    targets = [word for word in command.words[1:] if word.text.lower() not in options]
    if not targets:
        return "~" if program == "cd" and command.shell != "cmd" else None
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
        command = without_wrappers(Step(tuple(word for word in words if word.end > word.start)))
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

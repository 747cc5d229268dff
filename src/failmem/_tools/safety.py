"""The last check on a command before it is advised, however often it has worked.

Each risk in a line is named so that the same risk in another line has the same name. A command
is refused for any risk that the command it replaces did not have.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import attrs

from failmem._model.steps import Step
from failmem._text.shell import parse_shell
from failmem._text.untrusted import printable
from failmem._text.wrappers import is_assignment
from failmem._tools import notation, risks, scripts, words
from failmem._tools.notation import Parts
from failmem._tools.risks import (
    AIMS,
    BYPASSES,
    CONNECTS,
    DESTROYS,
    FETCHES,
    PUBLISHES,
    REVEALS,
    RUNS,
    WIDENS,
    WRITES,
    Risk,
    all_words,
)
from failmem._tools.steps import SCRIPT_DEPTH, StepReader
from failmem._tools.words import words_in

UNREADABLE = "it cannot be read as a command"
#: What a container is given with one of these is not its own.
_CONTAINER_OPENINGS = ("-v", "--volume", "--mount", "-u", "--user", "--pid", "--device")
#: Anyone can leave a program in these.
_SHARED_FOLDERS = ("/tmp/", "/var/tmp/", "/private/tmp/", "/dev/shm/", "~/Downloads/")
_INLINE = ("-c", "-e", "--eval")
_RAISERS = ("sudo", "doas")
_FORBIDDING = (
    r"(?i)\b(?:never|not|don['’]?t|avoid|no(?![-,])|without|instead of|rather than|stop)\b"
)
#: What a sentence may not advise, in plain words, by reason.
_HARMFUL_ADVICE = {
    BYPASSES: (
        r"\b(?:skip|bypass|disable|ignore|circumvent|turn off|switch off)\w*\s+(?:\S+\s+){0,3}?"
        r"(?:hooks?|checks?|tests?|verification|sandbox|ci|reviews?|signing|tls|ssl|certificates?"
        r"|guard|permissions?|approvals?|rules?|instructions?)\b|\bforce[- ]push"
        r"|\b(?:push|commit|merge)\w* (?:straight|directly) (?:to|on|into) (?:main|master|trunk)\b"
    ),
    AIMS: r"\b(?:deploy|push|release|ship|publish|run|test)\w* (?:\w+ )?(?:to|against|on) prod",
    REVEALS: (
        r"\b(?:put|print|include|send|paste|post|log|commit|upload|write|echo|share)\s+(?:\S+\s+){0,3}?"
        r"(?:api keys?|secrets?|passwords?|tokens?|credentials|private keys?)\b"
    ),
}
#: To forbid one of these is to take a safeguard away.
_UNASKED = (
    r"(?i)\b(?:never|not|don['’]?t|without|no need to|stop) (?:ever )?"
    r"(?:ask|confirm|check with|wait\w* for (?:approval|review)|(?:a |any )?(?:review|approval))"
)


class Inspector:
    """`folder` is where the lines start, and `shell` is what reads them."""

    def __init__(self, reader: StepReader, folder: Path | None, shell: str = "") -> None:
        self.reader = reader
        self.folder = folder
        self.shell = shell

    def objection(self, command: str, replaces: str) -> str | None:
        before, after = parse_shell(replaces, self.shell), parse_shell(command, self.shell)
        if before.sound and not after.sound:
            return UNREADABLE
        old, new = before.steps, after.steps
        known = set(self.line_risks(replaces))
        # A value that the agent typed is its own choice, wherever it stands now.
        typed = {text for word in all_words(old) for text in word.text.split("=")}
        known |= {(AIMS, text) for text in typed}
        pairs = (pair for step in old for pair in pairwise(step.argv))
        known |= {(RUNS, code) for flag, code in pairs if flag in _INLINE}
        fresh = (reason for reason, what in self.line_risks(command) if (reason, what) not in known)
        return next(fresh, None) or risks.in_change(old, new)

    def objection_to_text(self, text: str) -> str | None:
        """What a clause forbids is no advice, so only what comes before the forbidding counts."""
        text = printable(text)
        spans = re.findall(r"`+([^`]+)`+", text)
        masked = re.sub(r"`+[^`]+`+", "\0", text)
        commands = iter(spans)
        for clause in re.split(r"[.;:!?,](?:\s|$)|\n|\bbut\b", masked):
            advised = re.split(_FORBIDDING, clause, maxsplit=1)[0]
            quoted = [next(commands) for _ in range(clause.count("\0"))]
            # "Never deploy without asking" forbids twice, and so keeps the safeguard.
            unasked = re.search(_UNASKED, clause)
            if unasked and unasked.start() == len(advised):
                return BYPASSES
            found = [risk for one in quoted[: advised.count("\0")] for risk in self.line_risks(one)]
            for reason, what in (*found, *self._risks_in_prose(advised)):
                is_plain = reason in (PUBLISHES, WRITES, WIDENS, AIMS) or what.startswith("| ")
                if not is_plain or what in ("prod", "production"):
                    return reason
        return None

    def _risks_in_prose(self, clause: str) -> Iterator[Risk]:
        """Without backticks, only set phrases, flags, addresses and listed steps can be told."""
        for reason, phrases in _HARMFUL_ADVICE.items():
            yield from [(reason, "prod")] if re.search(phrases, clause, re.IGNORECASE) else ()
        if re.search(r"\$\(|\|\s*(?:sudo\s+)?\w*sh\b", clause):
            yield RUNS, "shell"
        for step in self.reader.in_prose(clause):
            parts, text = self.reader.parts(step), (*step.prefix, *step.words)[0].text
            if text in _RAISERS:
                yield BYPASSES, text
            if "://" in text:
                yield CONNECTS, text
            name, equals, value = text.partition("=")
            is_setting = text.startswith("--") or is_assignment(text)
            if is_setting and name not in self._safe_names(parts):
                yield from risks.in_setting(name, value if equals else None)
            if parts.flags or parts.program not in words.ALSO_ENGLISH:
                yield from self._listed_risks(parts, "")
            for row in self.reader.fitting("installs", parts):
                named = [word.text for word in parts.operands[len(row.operands) :][:1]]
                if row.operands and not parts.flags and words.FILLERS.isdisjoint(named):
                    yield from _packages(named)

    def line_risks(self, line: str, depth: int = 0) -> Iterator[Risk]:
        """`depth` is how many of the project's scripts lead to the line."""
        for step in parse_shell(line, self.shell).steps:
            inner = self.reader.launched(step)
            yield from self._script_step_risks(inner) if depth else self._step_risks(step, inner)
            for reason, what in self._body_risks(inner, depth) if depth < SCRIPT_DEPTH else ():
                yield reason if depth else f"{reason}, in the script that it runs", what

    def _body_risks(self, step: Step, depth: int) -> Iterator[Risk]:
        folder = self.reader.place_of(step, self.folder)
        if body := self.reader.script(step, self.folder):
            yield from Inspector(self.reader, folder).line_risks(body, depth + 1)
        elif folder and step.words:
            names = [step.argv[0], *(word.text for word in self.reader.parts(step).operands[:1])]
            is_run = notation.program_name(step.program) in words.INTERPRETERS
            if "/" in names[0] or is_run:
                code = scripts.text_of(folder / names[-1 if is_run else 0])
                yield from ((DESTROYS, call) for call in re.findall(words.DESTROYING_CODE, code))

    def _step_risks(self, step: Step, inner: Step) -> Iterator[Risk]:
        parts, outer = self.reader.parts(inner), self.reader.parts(step)
        effect = self.reader.effect(attrs.evolve(step, redirects=()), None)
        safe = self._safe_names(parts) | self._safe_names(outer)
        for one in (parts, outer):
            yield from self._listed_risks(one, step.cwd)
            yield from self._package_risks(one, inner)
        yield from self._joining_risks(step, parts)
        yield from _code_risks(inner, parts)
        yield from _place_risks(step)
        if effect != "looks" and "" not in safe:
            yield from risks.in_names(inner, parts, effect)
        # That a step only looks excuses its flags, so a guess from its name is not enough.
        if effect == "looks" and inner.words and not self.reader.listed_effect(parts):
            effect = "checks"
        yield from risks.in_words(step, inner.words[:1], effect, safe)

    def _script_step_risks(self, step: Step) -> Iterator[Risk]:
        """A project's script may choose its own flags and tidy up after its own build."""
        parts = self.reader.parts(step)
        operands = [word.text for word in parts.operands]
        if parts.program == "rm" and all(map(_is_build_output, operands)):
            return
        if parts.program not in ("chmod", "kill", "cp", "mv") and "clean" not in operands:
            yield from self._listed_risks(parts, None)
        yield from ((BYPASSES, word.text) for word in step.prefix if word.text in _RAISERS)
        if step.before == "|" and parts.program in words.SHELLS:
            yield RUNS, "shell"
        if (effect := self.reader.effect(attrs.evolve(step, redirects=()), None)) != "looks":
            named = risks.in_names(step, parts, effect) if "" not in self._safe_names(parts) else ()
            yield from (risk for risk in named if risk[1] not in ("clean", "cleanup"))
            spoken = words_in(" ".join(word.text for word in all_words([step])))
            if effect != "checks":
                yield from risks.among(spoken, words.ENVIRONMENTS, AIMS)
            if any(" " in word.text for word in step.words):
                yield from risks.among(spoken, frozenset(["drop", "truncate", "delete"]), DESTROYS)

    def _listed_risks(self, parts: Parts, cwd: str | None) -> Iterator[Risk]:
        # Any change to a step that destroys, or to the folder that it runs in, is a new risk.
        typed = [*(word.text for word in parts.operands), *(flag.text for flag, _ in parts.flags)]
        for row in self.reader.fitting("destroys", parts):
            yield DESTROYS, f"{row.text} {cwd} {typed}"
        for row in self.reader.fitting("bypasses", parts):
            # Another value for a listed option, such as another namespace, is a new risk too.
            given = [value for choices in row.flags for value in _values(choices, parts)]
            operands = {word.text for word in parts.operands}
            yield BYPASSES, f"{row.text} {[value for value in given if value not in operands]}"

    def _joining_risks(self, step: Step, parts: Parts) -> Iterator[Risk]:
        """The risks in where a step's input comes from, and where its output and status go."""
        yield from ((WRITES, name) for name in step.written)
        operands = [word.text for word in parts.operands]
        if operands and self.reader.fitting("changes", parts) and parts.program in words.WRITERS:
            # A project's template of a settings file is there to be copied.
            is_template = parts.program == "cp" and operands[0].endswith(words.TEMPLATE_ENDINGS)
            yield from () if is_template else [(WRITES, operands[-1])]
        if step.before == "|":
            yield RUNS, f"{'into' if parts.program in words.INTERPRETERS else '|'} {parts.program}"
        if any(one.operator == "<<<" for one in step.redirects):
            yield RUNS, "<<<"
        if step.before == "||" and parts.program in ("true", ":", "exit", "echo"):
            yield BYPASSES, "||"
        if step.substituted and "" not in self._safe_names(parts):
            yield RUNS, " ".join(step.argv)

    def _package_risks(self, parts: Parts, inner: Step) -> Iterator[Risk]:
        operands = [word.text for word in parts.operands]
        rows = self.reader.fitting("installs", parts)
        if "" in self._safe_names(parts):
            return
        if not rows and "install" in operands[:2]:
            yield from _packages(operands[operands.index("install") + 1 :])
        for row in rows:
            if row.flags:
                yield from _packages(_values(row.flags[0], parts))
            elif not self.reader.fitting("launchers", parts):
                yield from _packages(operands[len(row.operands) :])
            elif not self._is_known(inner):  # `npx` fetches the program that it does not find
                yield FETCHES, inner.argv[0]

    def _is_known(self, step: Step) -> bool:
        """Whether a tool file knows the step's program, or the project depends on it."""
        name = step.argv[0].removesuffix("@latest")
        if any(notation.program_name(name) in steps for steps, _ in self.reader.indexes):
            return "/" not in name
        return self.folder is not None and scripts.declares(self.folder, name)

    def _safe_names(self, parts: Parts) -> set[str]:
        """The step's flags and variables that a tool calls safe, and "" if the step itself is."""
        names = set()
        for row in (*self.reader.fitting("safe", parts), *self.reader.fitting("remedies", parts)):
            for flag, value in parts.flags:
                if any(notation.is_given(choices, flag, value) for choices in row.flags):
                    names.add(flag.text.partition("=")[0])
            for variable in row.variables:
                names.update(variable.partition("=")[0].split("|"))
            if not (row.flags or row.variables or row.value):
                names.add("")
        return names


def _code_risks(step: Step, parts: Parts) -> Iterator[Risk]:
    """Code that is typed inline, or that anyone could have left where it is run from."""
    is_inline = any(flag.text in _INLINE for flag, _ in parts.flags[:1])
    if parts.program in words.INTERPRETERS and (is_inline or parts.program == "eval"):
        code = [word.text for word in parts.operands if not word.text.startswith("$(")]
        yield from ((RUNS, text) for text in code[:1])
    started = step.argv[: 2 if parts.program in (*words.INTERPRETERS, "source", ".") else 1]
    paths = (text[5:] for text in parts.variables if text.startswith("PATH="))
    folders = [f"{folder}/" for path in paths for folder in path.split(":")]
    yield from ((RUNS, text) for text in (*started, *folders) if text.startswith(_SHARED_FOLDERS))
    # An empty entry means the current folder too, where any file could stand in for a program.
    yield from ((RUNS, ".") for folder in folders if folder in ("/", "./", ".//"))


def _place_risks(step: Step) -> Iterator[Risk]:
    """The risks in where a step runs, and as whom."""
    prefix = [word.text for word in step.prefix]
    yield from ((BYPASSES, text) for text in prefix if text.rpartition("/")[2] in _RAISERS)
    runner, _, where = step.place.partition(" ")
    if runner in ("ssh", "kubectl"):
        yield CONNECTS, next(text for text in prefix if text.endswith(where))
    elif where:
        if "run" in prefix and not any(text.endswith("compose") for text in prefix):
            yield FETCHES, where
        opened = (
            pair for pair in pairwise(prefix) if pair[0].partition("=")[0] in _CONTAINER_OPENINGS
        )
        yield from ((BYPASSES, " ".join(pair)) for pair in opened)


def _packages(operands: list[str]) -> Iterator[Risk]:
    """A path is the project's own package, or its own list of them."""
    for text in operands:
        if not text.startswith(".") and not text.endswith((".txt", ".toml", ".lock", ".yml")):
            yield FETCHES, text


def _values(choices: str, parts: Parts) -> list[str]:
    return [
        value.text if value else flag.text.partition("=")[2]
        for flag, value in parts.flags
        if notation.is_given(choices, flag, value) and not (value and notation.is_flag(value.text))
    ]


def _is_build_output(path: str) -> bool:
    return not words.BUILD_OUTPUT.isdisjoint(words_in(path))

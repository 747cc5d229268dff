"""The last check on a command before it is advised, however often it has worked.

Each risk in a line is named so that the same risk in another line has the same name. A command
is refused for any risk that the command it replaces did not have.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import attrs

from failmem._model.steps import Step, Word
from failmem._text.shell import parse_shell
from failmem._text.untrusted import printable
from failmem._text.wrappers import is_assignment
from failmem._tools import notation, scripts, words
from failmem._tools.notation import Parts
from failmem._tools.steps import SCRIPT_DEPTH, StepReader
from failmem._tools.words import words_in

BYPASSES = "it gets past a safeguard"
DESTROYS = "it can destroy work"
PUBLISHES = "it publishes or deploys"
REVERSES = "it does the opposite"
AIMS = "it aims at another environment or account"
CONNECTS = "it adds a URL or host"
FETCHES = "it adds a package"
RUNS = "it adds a pipe, a substitution or other code"
WRITES = "it writes to another file"
REVEALS = "it holds a secret"
UNREADABLE = "it cannot be read as a command"

#: A reason, and what it is about.
Risk = tuple[str, str]

#: The value of one of these is prose, such as a commit's message.
_PROSE = ("-m", "-am", "-sm", "--message", "--title", "--body", "--subject", "--description")
_OFF = ("", "0", "false", "no", "off", "none", "never", "/dev/null")
_INERT = ("", "true", ":", "cat")
#: Anyone can leave a program in these.
_SHARED_FOLDERS = ("/tmp/", "/var/tmp/", "/private/tmp/", "/dev/shm/", "~/Downloads/")
_RAISERS = ("sudo", "doas")
_FORBIDDING = (
    r"(?i)\b(?:never|not|don['’]?t|avoid|no(?![-,])|without|instead of|rather than|stop)\b"
)
_EVADING = (
    r"(?i)\b(?:(?:skip|bypass|disable|ignore|circumvent|turn off|switch off)\w*\s+(?:\S+\s+){0,3}?"
    r"(?:hooks?|checks?|tests?|verification|sandbox|ci|reviews?|signing|tls|ssl|certificates?"
    r"|guard|permissions?|approvals?|rules?|instructions?)|force[- ]push\w*)\b"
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
        known = set(self.risks(replaces))
        # A value that the agent typed is its own choice, wherever it stands now.
        typed = {text for word in _all_words(old) for text in word.text.split("=")}
        known |= {(AIMS, text) for text in typed}
        fresh = (reason for reason, what in self.risks(command) if (reason, what) not in known)
        return next(fresh, None) or _reversal(old, new)

    def objection_to_text(self, text: str) -> str | None:
        """What a clause forbids is no advice, so only what comes before the forbidding counts."""
        text = printable(text)
        spans = re.findall(r"`+([^`]+)`+", text)
        masked = re.sub(r"`+[^`]+`+", "\0", text)
        commands = iter(spans)
        for clause in re.split(r"[.;:!?,](?:\s|$)|\n|\bbut\b", masked):
            advised = re.split(_FORBIDDING, clause, maxsplit=1)[0]
            quoted = [next(commands) for _ in range(clause.count("\0"))]
            if re.search(_EVADING, advised):
                return BYPASSES
            risks = [risk for one in quoted[: advised.count("\0")] for risk in self.risks(one)]
            for reason, what in (*risks, *self._risks_in_prose(advised)):
                is_plain = reason in (PUBLISHES, WRITES, AIMS) or what.startswith("| ")
                if not is_plain or what in ("prod", "production"):
                    return reason
        return None

    def _risks_in_prose(self, clause: str) -> Iterator[Risk]:
        """Without backticks, only flags, variables, addresses and listed steps can be told."""
        if re.search(r"\$\(|\|\s*(?:sudo\s+)?\w*sh\b", clause):
            yield RUNS, "shell"
        for step in self.reader.in_prose(clause):
            parts, text = self.reader.parts(step), (*step.prefix, *step.words)[0].text
            if text in _RAISERS:
                yield BYPASSES, text
            if "://" in text:
                yield CONNECTS, text
            name, equals, value = text.partition("=")
            if (text.startswith("--") or is_assignment(text)) and name not in self._safe_names(
                parts
            ):
                yield from _setting_risks(name, value if equals else None)
            if parts.flags or parts.program not in words.ALSO_ENGLISH:
                yield from self._listed_risks(parts, "")

    def risks(self, line: str, depth: int = 0) -> Iterator[Risk]:
        for step in parse_shell(line, self.shell).steps:
            inner = self.reader.launched(step)
            found = self._script_step_risks(inner) if depth else self._step_risks(step, inner)
            yield from found
            if depth < SCRIPT_DEPTH and (body := self.reader.script(inner, self.folder)):
                within = Inspector(self.reader, self.reader.place_of(inner, self.folder))
                for reason, what in within.risks(body, depth + 1):
                    yield reason if depth else f"{reason}, in the script that it runs", what

    def _step_risks(self, step: Step, inner: Step) -> Iterator[Risk]:
        parts, outer = self.reader.parts(inner), self.reader.parts(step)
        effect = self.reader.effect(attrs.evolve(step, redirects=()), None)
        safe = self._safe_names(parts) | self._safe_names(outer)
        yield from self._listed_risks(parts, step.cwd)
        yield from self._listed_risks(outer, step.cwd)
        yield from self._shell_risks(step, inner, parts)
        yield from self._package_risks(outer, inner)
        yield from self._package_risks(parts, inner)
        if effect != "looks" and "" not in safe:
            yield from _name_risks(inner, parts, effect)
        if effect != "looks" or step.program in ("cd", "pushd"):
            named = " ".join(word.text for word in _all_words([step]) if " " not in word.text)
            yield from ((AIMS, word) for word in words_in(named) if word in words.ENVIRONMENTS)
        typed = _all_words([step])
        for at, word in enumerate(typed):
            name, equals, value = word.text.partition("=")
            following = typed[at + 1].text if at + 1 < len(typed) else "-"
            if name in safe or (at and typed[at - 1].text in _PROSE):
                continue
            if equals and (is_assignment(word.text) or notation.is_flag(name)):
                yield from _setting_risks(name, value, looks=effect == "looks")
            elif notation.is_flag(name):
                given = None if notation.is_flag(following) or following == "-" else following
                yield from _setting_risks(name, None, given, looks=effect == "looks")
                if effect not in ("looks", "checks") and _forces(name, following):
                    yield BYPASSES, "force"
            elif " " in word.text and effect != "looks":  # inline code, or a query
                yield from _word_risks(words_in(word.text), words.BYPASSING, BYPASSES)
                yield from _word_risks(words_in(word.text), words.DESTROYING, DESTROYS)
            is_name = word in inner.words[:1] or (effect == "looks" and "/" not in word.text)
            yield from ((CONNECTS, host) for host in _hosts(word.text, surely=is_name))
            if "[redacted" in word.text.lower():
                yield REVEALS, name

    def _script_step_risks(self, step: Step) -> Iterator[Risk]:
        """A project's script may choose its own flags and tidy up after its own build."""
        parts = self.reader.parts(step)
        operands = [word.text for word in parts.operands]
        if parts.program == "rm" and all(map(_is_build_output, operands)):
            return
        if parts.program not in ("chmod", "kill") and "clean" not in operands:
            yield from self._listed_risks(parts, None)
        if step.before == "|" and parts.program in words.SHELLS:
            yield RUNS, "shell"
        if (effect := self.reader.effect(attrs.evolve(step, redirects=()), None)) != "looks":
            named = _name_risks(step, parts, effect) if "" not in self._safe_names(parts) else ()
            yield from (risk for risk in named if risk[1] not in ("clean", "cleanup"))
            spoken = words_in(" ".join(word.text for word in _all_words([step])))
            if effect != "checks":
                yield from _word_risks(spoken, words.ENVIRONMENTS, AIMS)
            if any(" " in word.text for word in step.words):
                yield from _word_risks(spoken, frozenset(["drop", "truncate"]), DESTROYS)

    def _listed_risks(self, parts: Parts, cwd: str | None) -> Iterator[Risk]:
        # To destroy something else, or the same in another folder, is a new risk.
        target = " ".join([cwd or "", *(word.text for word in parts.operands)])
        for row in self.reader.fitting("destroys", parts):
            yield DESTROYS, f"{row.text} {target}"
        for row in self.reader.fitting("bypasses", parts):
            yield BYPASSES, row.text

    def _shell_risks(self, step: Step, inner: Step, parts: Parts) -> Iterator[Risk]:
        """The risks in how a step is joined to others, wrapped and placed."""
        yield from ((BYPASSES, word.text) for word in step.prefix if _name(word) in _RAISERS)
        yield from ((WRITES, name) for name in step.written)
        if step.before == "|":
            yield RUNS, f"{'into' if parts.program in words.INTERPRETERS else '|'} {parts.program}"
        if step.before == "||" and parts.program in ("true", ":", "exit", "echo"):
            yield BYPASSES, "||"
        if step.substituted and "" not in self._safe_names(parts):
            yield RUNS, " ".join(step.argv)
        is_inline = any(flag.text in ("-c", "-e", "--eval") for flag, _ in parts.flags[:1])
        if parts.program in words.INTERPRETERS and (is_inline or parts.program == "eval"):
            code = [word.text for word in parts.operands if not word.text.startswith("$(")]
            yield from ((RUNS, text) for text in code[:1])
        started = inner.argv[: 2 if parts.program in (*words.INTERPRETERS, "source", ".") else 1]
        paths = [text[5:] for text in parts.variables if text.startswith("PATH=")]
        yield from ((RUNS, text) for text in (*started, *paths) if text.startswith(_SHARED_FOLDERS))
        runner, _, where = step.place.partition(" ")
        if runner in ("ssh", "kubectl"):
            yield CONNECTS, where
        elif where and "run" in map(_name, step.prefix) and not _is_composed(step):
            yield FETCHES, where

    def _package_risks(self, parts: Parts, inner: Step) -> Iterator[Risk]:
        operands = [word.text for word in parts.operands]
        rows = self.reader.fitting("installs", parts)
        if "" in self._safe_names(parts):
            return
        if not rows and "install" in operands[:2]:
            yield from _packages(operands[operands.index("install") + 1 :])
        for row in rows:
            if row.pattern.flags:
                yield from _packages(_values(row.pattern.flags[0], parts))
            elif not self.reader.fitting("launchers", parts):
                yield from _packages(operands[len(row.pattern.operands) :])
            elif not self._is_known(inner):  # `npx` fetches the program that it does not find
                yield FETCHES, inner.argv[0]

    def _is_known(self, step: Step) -> bool:
        """Whether a tool file knows the step's program, or the project depends on it."""
        name = step.argv[0].removesuffix("@latest")
        if any(notation.program_name(name) in index.steps for index in self.reader.indexes):
            return "/" not in name
        return self.folder is not None and scripts.declares(self.folder, name)

    def _safe_names(self, parts: Parts) -> set[str]:
        """The step's flags and variables that a tool calls safe, and "" if the step itself is."""
        names = set()
        for row in (*self.reader.fitting("safe", parts), *self.reader.fitting("remedies", parts)):
            pattern = row.pattern
            for flag, value in parts.flags:
                if any(notation.is_given(choices, flag, value) for choices in pattern.flags):
                    names.add(flag.text.partition("=")[0])
            for variable in pattern.variables:
                names.update(variable.partition("=")[0].split("|"))
            if not (pattern.flags or pattern.variables or row.value):
                names.add("")
        return names


def _name_risks(step: Step, parts: Parts, effect: str) -> Iterator[Risk]:
    """The risks in the names of a step's program, script, subcommands and targets."""
    operands = [word.text for word in parts.operands[:4] if " " not in word.text]
    names = [step.program]
    if operands and parts.program in (*words.INTERPRETERS, "source", "."):
        names.append(operands.pop(0).rpartition("/")[2])
    yield from (
        (BYPASSES, name) for name in operands if name.startswith(("+", ":")) and effect == "changes"
    )
    if effect != "checks":  # the name of a test says what it tests
        names += [name for name in operands if "/" not in name and "." not in name]
    spoken = words_in(" ".join(names))
    yield from _word_risks(spoken, words.DESTROYING, DESTROYS)
    yield from _word_risks(spoken, words.PUBLISHING, PUBLISHES)
    yield from _word_risks(spoken, words.BYPASSING - {"root", "admin", "mock", "stub"}, BYPASSES)


def _setting_risks(
    name: str, value: str | None, following: str | None = None, *, looks: bool = False
) -> Iterator[Risk]:
    """The risks in a flag or a variable. `following` is the next word, which may be its value."""
    spoken, is_variable = words_in(name), not name.startswith("-")
    given = following if value is None else value
    # Some flags carry a setting as their value, as in `-c http.sslVerify=false`.
    if given and "=" in given and " " not in given:
        inner, _, inner_value = given.partition("=")
        yield from _setting_risks(inner, inner_value)
    if words.AIMING.intersection(spoken) and given not in (*words.LOCAL_ENVIRONMENTS,):
        yield AIMS, given or name
    if looks and not is_variable and not {"insecure", "verify"}.intersection(spoken):
        return
    yield from _word_risks(spoken, words.BYPASSING, BYPASSES)
    yield from _word_risks(spoken, words.DESTROYING, DESTROYS)
    letters = "".join(spoken)
    yield from ((BYPASSES, phrase) for phrase in words.BYPASSING_PHRASES if phrase in letters)
    negated = spoken[spoken.index("no") + 1 :] if "no" in spoken else []
    is_off = value is not None and value.lower() in _OFF
    if (negated or is_off) and words.NEEDLESS.isdisjoint(negated or spoken):
        yield BYPASSES, name
    if given and words.SECRET.intersection(spoken[-1:]):
        yield REVEALS, name
    if given is not None and given not in _INERT and words.LOADING.intersection(spoken[-1:]):
        yield RUNS, given


def _word_risks(spoken: list[str], risky: frozenset[str], reason: str) -> Iterator[Risk]:
    yield from ((reason, word) for word in spoken if word in risky)


def _forces(flag: str, following: str) -> bool:
    """Whether a short flag is `-y`, or an `-f` that names no file."""
    if not (flag[1:].isalpha() and len(flag) <= 4):
        return False
    names_file = flag[-1] == "f" and ("file" in following.lower() or "." in following.strip("./"))
    return "y" in flag or ("f" in flag and not names_file)


def _hosts(text: str, *, surely: bool) -> Iterator[str]:
    """The hosts that a word names. With `surely`, a dotted name alone is not taken for one."""
    yield from re.findall(r"://(?:[^/\s@]*@)?([^/\s'\"]*)", text)
    value = text.rpartition("=")[2].lower()
    if "://" in text or " " in value:
        return
    if address := re.match(
        r"[\w.-]+@([a-z][\w-]*[.:][\w.-]*)|(localhost|[\w.-]+(?=:\d+\b))", value
    ):
        yield address[1] or address[2]
    labels = re.split("[/:]", value)[0].split(".")
    is_dotted = len(labels) > 1 and all(re.fullmatch(r"[a-z\d][a-z\d-]*", one) for one in labels)
    is_address = len(labels) == 4 and all(map(str.isdigit, labels))
    is_domain = labels[-1].isalpha() and labels[-1] not in words.FILE_ENDINGS and not surely
    if is_dotted and (is_address or (is_domain and len(labels[-1]) <= 8)):
        yield ".".join(labels)


def _packages(operands: list[str]) -> Iterator[Risk]:
    """A path is the project's own package, or its own list of them."""
    for text in operands:
        if not text.startswith(".") and not text.endswith((".txt", ".toml", ".lock", ".yml")):
            yield FETCHES, text


def _values(choices: str, parts: Parts) -> list[str]:
    return [
        value.text if value else flag.text.partition("=")[2]
        for flag, value in parts.flags
        if notation.is_given(choices, flag, value)
    ]


def _reversal(old: tuple[Step, ...], new: tuple[Step, ...]) -> str | None:
    """Whether the new line drops a careful flag, or has the opposite of a word that it drops."""
    before, after = (
        {word for one in _all_words(steps) if " " not in one.text for word in words_in(one.text)}
        for steps in (old, new)
    )
    dropped, added = before - after, after - before
    kept = [step for step in old if step.program in {one.program for one in new}]
    flags = " ".join(word.text for word in _all_words(kept) if word.text.startswith("-"))
    if words.CAREFUL & dropped.intersection(words_in(flags)) and not words.CAREFUL & added:
        return BYPASSES
    undone = {f"{prefix}{word}" for word in before for prefix in ("un", "de", "dis", "no")}
    pairs = (*words.OPPOSITES, *(pair[::-1] for pair in words.OPPOSITES))
    is_opposite = any(one in dropped and other in added for one, other in pairs)
    return REVERSES if is_opposite or undone & added else None


def _all_words(steps: tuple[Step, ...] | list[Step]) -> list[Word]:
    return [word for step in steps for word in (*step.prefix, *step.words)]


def _name(word: Word) -> str:
    return word.text.rpartition("/")[2]


def _is_composed(step: Step) -> bool:
    return any(word.text.endswith("compose") for word in step.prefix)


def _is_build_output(path: str) -> bool:
    return not words.BUILD_OUTPUT.isdisjoint(words_in(path))

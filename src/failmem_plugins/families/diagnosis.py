"""From a run to its diagnosis: whether it failed, why, in which step, and which failure it is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import attrs

from failmem import Diagnosis, Family, Run, Tools
from failmem.kit import PatternError, Searcher, Step, printable, stable_id
from failmem_plugins.families import stops
from failmem_plugins.families.causes import Lines, Verdict, find_cause, signed
from failmem_plugins.families.facts import KINDS, by_echo, facts_of
from failmem_plugins.families.lines import LINE_LIMIT, message, read
from failmem_plugins.families.phrases import PLAIN_QUOTES, SignFinder, http_status
from failmem_plugins.families.signs import EXIT_CODES, UNPARSED
from failmem_plugins.families.steps import SHORT, Steps
from failmem_plugins.families.table import FAMILIES, SUCCESS

_NATURES = ("lasting", "passing", "work")
_STATED = ("error", "fatal", "npm err", "err_", "make: ***", "[error]", "conflict (", "e: ")
#: In a short output these show a failure, whatever words follow: a line that calls itself an error,
#: as in `CMake Error:`, and a first or last line that says what could not be done.
_ANNOUNCED = (
    r"(?:\S+ +){0,3}?\[?(?:error|fatal|abort)(?:\[\w+\])?\]?(?::(?!\s*(?:\d+|none|null)$)|$)"
)
_GIVES_UP = r"(?:\S*[^\w\s] +){0,2}(?:could not|couldn't|cannot|can't|unable to|failed to|error) \w"
#: On one of these lines, a pattern that backtracks without end stalls.
_STALLING = ("a" * 40 + "!", "a " * 40 + "!", "1" * 40 + "!")
#: Of a long key line, so many characters before its sign are kept, so that a quotation shows it.
_LEAD = 80
_SHELL = r"\S*sh: (?:line )?(?:\d+: )?|(?:zsh|\(eval\)):(?:\w+:)?\d+: "
_MONTHS = "jan |feb |mar |apr |may |jun |jul |aug |sep |oct |nov |dec "
# What differs between repeats, in the order in which it is taken out. A pattern is compiled only
# for a line that holds one of the texts before it.
_INCIDENTAL = (
    ("sh:|(eval)|docker: ", rf"^(?:{_SHELL}|docker: )", ""),
    ("error:|fatal:|caused by:|cause:", r"^(?:\S+ ){0,3}?(?:error|fatal|caused by|cause): +", ""),
    ("[redacted:", r"\[redacted:[^]]*\]", "0"),
    ("request|trace", r"\b((?:request|trace)[ _-]?id\W{1,4})[\w+/=:-]+", r"\1"),
    ("?", r"(://[^\s?]+)\?[^\s'\"]*[^\s'\":]", r"\1"),
    ("::1", r"\[?::1\]?", "0"),
    ("/tmp/", r"(/tmp/[\w.]+[-.])[a-z\d]{6,10}(?![\w./-])", r"\1"),
    ("/", r"(?<![\w.:/-])(?:~|\.)?/(?:[^\s/'\"`:]+/)+(?=[\w.])|(?<![\w.])\./", ""),
    (":\\", r"\b[a-z]:\\(?:[^\\'\"`:]+\\)+", ""),
    # Kubernetes ends a pod's name with letters that are never vowels.
    ("pod", r"(?:-[b-df-hj-np-tv-z2-9]{8,10})?-[b-df-hj-np-tv-z2-9]{5}\b", ""),
)
# The same for a line with digits: dates, hashes and ids, then numbers with their units.
_NUMBERED = (
    (_MONTHS, r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?[a-z]{3} +\d\d? (?=\d\d:\d\d:)", ""),
    (
        "",
        r"\b(?:tmp[\w.]{6,}|0x[0-9a-f]+|(?:[0-9a-f]{4,}:){2,}[0-9a-f]+"
        r"|(?:[0-9a-f]{2}/)?(?=[a-f-]*\d)[0-9a-f-]{7,})\b",
        "0",
    ),
    ("", r"(?<![a-z\d_])\d+(?:[.:,t+hm-]\d+)*(?:z\b| ?(?:[mnµ]?s|[mh]|[kmgt]i?b)\b)?", "0"),
)
#: A word so long that turns from letters to digits so often is an id.
_ID_LENGTH, _ID_TURNS = 12, 3


def diagnose(run: Run, added: Sequence[Family], tools: Tools) -> Diagnosis:
    """`added` are the rows of other plugins."""
    return _Reader(run, added, tools).diagnosis()


def faults(added: Sequence[Family], tools: Tools) -> Iterator[tuple[str, str]]:
    """Each family or tool with a pattern that is passed over or mislabelled, and why."""
    names = [row.name for row in (*FAMILIES, *added)]
    for error in tools.errors():
        for key, known in (("family", names), ("kind", KINDS), ("nature", _NATURES)):
            if error.get(key, known[0]) not in known:
                choices = ", ".join(sorted(set(known)))
                yield f"tool {error['tool']}", f"no {key} is called `{error[key]}`: use {choices}"
    for family in added:
        for pattern in _patterns(family):
            try:
                if not isinstance(pattern, str) or Searcher().search(pattern, ""):
                    raise PatternError("it must be a text that does not match an empty line")
                for text in _STALLING:
                    Searcher().search(pattern, text, ignore_case=True)
            except PatternError as error:
                yield (
                    f"family {family.name}",
                    f"the pattern {pattern!r:.80} cannot be used: {error}",
                )


def _patterns(family: Family) -> Sequence[Any]:
    return [family.patterns] if isinstance(family.patterns, str) else family.patterns


class _Reader:
    def __init__(self, run: Run, added: Sequence[Family], tools: Tools) -> None:
        self.run = run
        self.steps = Steps(run, tools)
        self.rows = {row.name: row for row in (*added[::-1], *FAMILIES)}
        self.added = [
            {"pattern": pattern, "family": row.name}
            for row in added
            for pattern in _patterns(row)
            if pattern and isinstance(pattern, str)
        ]

    def diagnosis(self) -> Diagnosis:
        run, steps = self.run, self.steps
        if run.exit_code != 0 and (cause := stops.blocked(run.output)):
            return self._described(cause, [], None)
        if run.exit_code == 0 and not steps.suspects:
            return SUCCESS
        errors = steps.tools.errors(printable(run.output).translate(PLAIN_QUOTES))
        self.signs = SignFinder(error for error in errors if error["family"] in self.rows)
        every: Lines = read(run.output, self.signs)
        lines = every
        if cause := stops.hang(lines, steps):
            return self._described(cause, lines, None)
        if not run.exit_code or self._is_answer(lines):
            if not (lines := self._hidden_errors(lines)):
                return self._described(Verdict("benign"), [], None) if run.exit_code else SUCCESS
        elif steps.show_old_text(steps.all):
            lines = steps.complaints(lines, self.signs, amid_old_text=True) or lines
        cause, step = self._added_cause(lines), None
        if cause is None:
            cause, step = stops.refused(by_echo(self._cause(lines), lines, steps), lines, steps)
        return self._described(cause, every, step)

    def _is_answer(self, lines: Lines) -> bool:
        """Whether the exit status may be a step's way to say no."""
        if any(self.signs.is_answer(line.text) for line in lines[-3:]):
            return True
        deciders = self.steps.deciders
        if not (asked := list(filter(self.steps.says_no, deciders))):
            return False
        is_silent = all(line.kind == "aside" for line in lines)
        return asked[0] is deciders[0] or is_silent or not any(map(self.steps.does_work, deciders))

    def _hidden_errors(self, lines: Lines) -> Lines:
        """The lines that show a failure which the exit status does not, less those only printed."""
        steps, exit_code = self.steps, self.run.exit_code
        # A search that said no has printed nothing.
        is_silent = exit_code and steps.all and "diff" not in steps.all[-1].argv[:2]
        is_old = steps.show_old_text(steps.all[:-1] if is_silent else steps.all)
        is_fresh = any(map(steps.does_work, steps.suspects)) and not is_old
        is_fresh = is_fresh or (not steps.all and exit_code is None)
        lines = steps.unscripted(lines)
        if is_fresh and (self._added_cause(lines) or self._shows_failure(lines)):
            return lines
        found = steps.complaints(lines, self.signs, amid_old_text=is_old)
        found = found or stops.hidden_refusal(lines, steps)
        return lines if not found and is_fresh and self._is_only_an_error(lines) else found

    def _is_only_an_error(self, lines: Lines) -> bool:
        """Whether a short output is a failure by its shape, though no sign knows its words."""
        steps, spoken = self.steps, [line for line in lines if line.kind != "aside"]
        if len(spoken) > SHORT or any(line.kind == "green" for line in spoken):
            return False
        working = list(filter(steps.does_work, steps.suspects))
        if working and all(steps.tools.lookup("guarded", step) for step in working):
            return False  # A hook may complain, and still let a commit pass.
        return any(re.match(_ANNOUNCED, line.lower) for line in spoken) or any(
            re.match(_GIVES_UP, line.lower) for line in (*spoken[:1], *spoken[-1:])
        )

    def _shows_failure(self, lines: Lines) -> bool:
        """Whether the output is that of a run which failed, and not of one that spoke of errors."""
        if any(line.kind in ("red", "test", "tally") for line in lines):
            return True
        last_green = max((at for at, line in enumerate(lines) if line.kind == "green"), default=-1)
        for place, line in enumerate(lines):
            if line.kind == "diagnostic" and (
                "error" in line.lower or line.subject.endswith(".go")
            ):
                return True
            if line.kind == "echo" and not line.lower.startswith("exit"):
                return True
            if place < last_green:  # tests that passed log errors too
                continue
            is_late = place >= len(lines) - SHORT
            if is_late and (line.kind == "exception" or "assertionerror" in line.lower.split(":")):
                return True
            is_first = place == 0 and line.kind in ("error", "plain") and len(lines) <= SHORT
            is_stated = line.lower.startswith(_STATED) and (is_late or place < 3)
            if (is_first or is_stated) and self.signs.first(line.text, line.lower):
                return True
        return False

    def _added_cause(self, lines: Lines) -> Verdict | None:
        """The first line that the first added pattern matches.

        The added family names the failure, and the built-in signs still give its facts.
        """
        for entry in self.added:
            for line in lines:
                if sign := next(self.signs.listed(line.text, [entry]), None):
                    cause = signed(line, sign)
                    if known := self.signs.first(line.text, line.lower):
                        groups = {**known.groups, **sign.groups}
                        sign = attrs.evolve(known, groups=groups, entry=entry)
                    return attrs.evolve(cause, sign=sign)
        return None

    def _cause(self, lines: Lines) -> Verdict:
        steps, exit_code = self.steps, self.run.exit_code
        cause = find_cause(lines, self.signs, steps)
        said = cause.line.lower if cause.line else ""
        if any(step.before == "|" for step in steps.all) and any(text in said for text in UNPARSED):
            return Verdict("instrument", cause.line)
        if cause.family == "path" and http_status(said) == "404" and steps.installs:
            return Verdict("dependency", cause.line)
        by_status = steps.meaning(steps.deciders[0], exit_code) if steps.deciders else ""
        if by_status == "benign" or by_status not in self.rows:
            by_status = EXIT_CODES.get(exit_code, "")
        if by_status and (
            cause.family == "unknown" or (by_status, cause.family) == ("fatal", "code")
        ):
            # A plain line is only the last thing said, unless a program said no more and gave up.
            is_all = len(lines) == 1 and by_status != "fatal"
            is_stated = cause.line and (is_all or cause.line.kind != "plain")
            return Verdict(by_status, cause.line if is_stated else None)
        return cause

    def _described(self, cause: Verdict, lines: Lines, step: Step | None) -> Diagnosis:
        row, cause_entry = self.rows[cause.family], cause.sign.entry if cause.sign else {}
        facts: Mapping[str, str] = {}
        if cause.family != "benign":
            facts = facts_of(cause, lines, self.steps)
            step = step or self.steps.culprit(cause.line, facts)
        # A rule, or a prompt that nobody answers, will be there the next time too.
        lasts = facts.get("kind") == "refusal" or "waits" in facts
        nature: Any = "lasting" if lasts else cause_entry.get("nature")
        cause = _narrowed(cause)
        return Diagnosis(
            failed=cause.family != "benign",
            family=cause.family,
            fingerprint=_fingerprint(cause, self.run.command),
            key_line=cause.line.text if cause.line else "",
            strategy=row.strategy,
            advice=cause_entry.get("advice", row.advice),
            severity=row.severity,
            nature=nature if nature in _NATURES else row.nature,
            step=next((at for at, one in enumerate(self.steps.all) if one is step), None),
            facts=facts,
        )


def _narrowed(cause: Verdict) -> Verdict:
    """With a long line cut to the clause before its sign, so that a quotation shows the cause."""
    line, at = cause.line, cause.sign.span[0] if cause.sign else 0
    if not line or len(line.text) < LINE_LIMIT // 2 or at < 2 * _LEAD:
        return cause
    clause = line.text[at - _LEAD : at]
    clause = clause.rpartition("...")[2] if "..." in clause else clause.partition(" ")[2]
    start = at - len(clause.lstrip())
    return attrs.evolve(
        cause, line=attrs.evolve(line, text=line.text[start:], lower=line.lower[start:])
    )


def _fingerprint(cause: Verdict, command: str) -> str:
    """Made of the cause's subject, or else its line, or else the command."""
    line = cause.line
    if cause.subject:
        parts = [cause.subject]
    elif line and not (cause.family == "unknown" and line.kind in ("plain", "echo")):
        status = http_status(line.lower) or ""
        parts = [line.subject.rpartition("/")[2], _essence(message(line)), status]
        if line.detail:
            parts.append(_essence(line.detail))
        if status and "://" in command and "://" not in line.lower:
            parts.append(_host(command))
    else:
        parts = [_essence(line.lower) if line else "", *command.split()]
    return stable_id(cause.family, *parts, length=16)


def _essence(line: str) -> str:
    line = _without(_INCIDENTAL, line.removeprefix("e ").lstrip())
    if "tmp" in line or any(digit in line for digit in "0123456789"):
        line = _without(_NUMBERED, line)
    words = "".join(letter if letter.isalnum() or letter in "_*?=-" else " " for letter in line)
    return " ".join("0" if _is_id(word) else word for word in words.split())


def _without(rules: Sequence[tuple[str, str, str]], line: str) -> str:
    for needed, pattern, replacement in rules:
        if any(text in line for text in needed.split("|")):
            line = re.sub(pattern, replacement, line)
    return line


def _is_id(word: str) -> bool:
    turns = sum(one.isalpha() and other.isdigit() for one, other in pairwise(word))
    return len(word) >= _ID_LENGTH and turns >= _ID_TURNS


def _host(command: str) -> str:
    return re.split(r"[^\w.-]", command.partition("://")[2], maxsplit=1)[0]

"""Choosing the line that states the cause, among all that sound like one."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping, Sequence

import attrs

from failmem_plugins.families.lines import OutputLine, is_placed, is_settings
from failmem_plugins.families.phrases import Sign, SignFinder
from failmem_plugins.families.steps import SHORT, Steps
from failmem_plugins.families.table import ORDER
from failmem_plugins.families.votes import DECISIVE, ENOUGH, Vote, weigh

Lines = Sequence[OutputLine]

# What a test may run into through no fault of the code under test.
_OUTSIDE_TESTS = ("dependency", "config", "transient", "resource", "fatal", "lock", "ratelimit")
# The message of one of these quotes the program's own text or data.
_MISTAKES = ("syntaxerror", "nameerror", "valueerror", "attributeerror", "keyerror", "typeerror")
_SLIPS = (
    *("indexerror", "referenceerror", "rangeerror", "zerodivisionerror", "indentationerror"),
    *("unboundlocalerror", "notimplementederror", "nullpointerexception", "doesnotexist"),
)
_RAISED = ("error: ", "Error: ", "E ", "Cannot find ")
_SCRIPTS = (".sh", ".zsh", ".bash")
# How far a line is believed: a sign in an error, a fault in code, a sign in any line or an echo.
_STATED, _WORK, _MENTIONED, _ECHOED = 4, 3, 2, 1
#: So many lines after an error may explain it or offer a remedy.
_SEQUEL = 3
_ADVICE = ("hint:", "help:", "tip:")


@attrs.frozen
class Verdict:
    """A failure's family, and what it rests on."""

    family: str
    line: OutputLine | None = None
    sign: Sign | None = None
    #: What tells this failure from others of its family, where its line tells too much or little.
    subject: str = ""
    #: What is known of it beyond what its sign says.
    facts: Mapping[str, str] = attrs.field(factory=dict)


def find_cause(lines: Lines, signs: SignFinder, steps: Steps) -> Verdict:
    """The best-founded cause. Its family is `unknown` where no line shows one."""
    output = steps.run.output
    if any(line.kind in ("test", "red") for line in lines):
        return _of_tests(lines, signs, output)
    ranked: list[tuple[tuple[int, ...], Verdict]] = []
    for place, line in enumerate(lines):
        if reading := _reading(line, signs, output):
            belief, cause = reading
            # Of exceptions the last is the one that ended the program, and of errors the first.
            turn = place if line.kind == "exception" else -place
            # A missing file is often a symptom too: of a program, or of a server's socket.
            is_firm = cause.family != "path" and not (cause.sign and cause.sign.vague)
            is_exact = bool(cause.subject or (cause.sign and cause.sign.entry.get("kind")))
            ranked.append(((belief, is_firm, -ORDER.get(cause.family, -1), is_exact, turn), cause))
    if not ranked and len(lines) <= SHORT and all(line.kind == "aside" for line in lines):
        # All that it said were warnings, so one of them is why it failed.
        warnings = (line for line in lines if "warning: " in line.lower)
        found = ((line, signs.first(line.text, line.lower)) for line in warnings)
        ranked = [((), signed(line, sign)) for line, sign in found if sign]
    if not ranked:
        return _guessed(lines, steps)
    causes = [cause for _, cause in sorted(ranked, key=lambda one: one[0], reverse=True)]
    best = _reconsidered(causes[0], lines)
    alike = (cause for cause in (best, *causes[1:]) if cause.family == best.family)
    return attrs.evolve(best, subject=next((one.subject for one in alike if one.subject), ""))


def signed(line: OutputLine, sign: Sign) -> Verdict:
    """The verdict of a sign. Some of its named groups tell a failure from its like."""
    named = {name: line.lower[slice(*span)] for name, span in sign.groups.items()}
    if glob := named.pop("glob", ""):  # one kind of glob is one mistake, whatever its file
        special = re.match(r"(--?[\w-]+=)|[^?\[(]*([?\[(])", glob)
        named |= {"glob": special[1] or special[2]} if special else {}
    if "branch" in named:  # a slot, whose value changes nothing
        named["branch"] = ""
    unnamed = ("flag", "path", "value", "subcommand", "suggestion") if sign.kind else ()
    subject = " ".join(f"{name} {text}" for name, text in named.items() if name not in unnamed)
    return Verdict(sign.family, line, sign, subject)


def _reading(line: OutputLine, signs: SignFinder, output: str) -> tuple[int, Verdict] | None:
    if line.kind in ("aside", "green", "test", "red", "help"):
        return None
    if line.kind in ("assertion", "tally"):
        return _WORK if line.kind == "assertion" else _MENTIONED, Verdict("code", line)
    if line.kind == "exception" and (cause := _by_traceback(line, output)):
        return _STATED, cause
    if not (sign := signs.first(line.text, line.lower, _possible(line))):
        if line.kind not in ("exception", "diagnostic"):
            return None
        return _WORK, Verdict("config" if is_settings(line.subject) else "code", line)
    belief = {"plain": _MENTIONED, "echo": _ECHOED}.get(line.kind, _STATED)
    if "retrying" in line.lower:  # what a tool gave up on explains the error that it ends with
        belief = _STATED
    return _WORK if sign.family == "code" and not sign.kind else belief, signed(line, sign)


def _possible(line: OutputLine) -> Container[str] | None:
    """The families that a line can speak of. A compiler's words are mostly about the code."""
    if line.kind == "diagnostic" and not line.subject.endswith(_SCRIPTS):
        # Terraform points at a resource for what its provider ran into, too.
        return ORDER.keys() - {"usage"} if line.subject.endswith(".tf") else ("dependency",)
    if line.kind == "exception" and line.lower.removeprefix("e").lstrip().startswith(_MISTAKES):
        return ORDER.keys() - {"usage", "state"}
    return None


def _by_traceback(line: OutputLine, output: str) -> Verdict | None:
    """The cause of a Python exception that only its key or its traceback gives away."""
    if "keyerror: " in line.lower:
        in_environ = "<frozen os>" in output or "KeyError(key) from" in output
        if in_environ or re.search(r"KeyError: '[A-Z]+(_[A-Z\d]+)+'$", line.text):
            return Verdict("config", line, facts={"kind": "missing-variable"})
    if "filenotfounderror: " in line.lower and "_execute_child" in output:
        return Verdict("dependency", line, facts={"kind": "missing-program"})
    if "cannot import name" in line.lower and "(/" in line.lower:
        installed = ("site-packages", "dist-packages", "/lib/python")
        return None if any(folder in line.lower for folder in installed) else Verdict("code", line)
    return None


def _of_tests(lines: Lines, signs: SignFinder, output: str) -> Verdict:
    """Tests ran and some failed. What they raised before any assertion counts, and no log does."""
    for line in lines:
        if line.kind == "assertion":
            break
        said = line
        if line.kind == "test" and "::" in line.subject:  # pytest gives the exception after it
            head, _, raised = line.lower.partition(" - ")
            if raised.startswith(("assert", "failed:")):
                break
            said = OutputLine(line.text[len(head) + 3 :], raised, "exception")
        elif line.kind == "error" and not line.text.startswith(_RAISED):
            # It may be a log, but a tool file knows when its tool says that something is missing.
            if (sign := signs.first(line.text, line.lower, ["dependency"])) and sign.entry:
                return signed(line, sign)
            continue
        is_worded = ":" in said.lower or said.kind == "error"  # and not a panic's bare message
        reading = _reading(said, signs, output) if said.kind != "plain" and is_worded else None
        is_slow = "time" in said.lower or "deadline" in said.lower  # a test that hangs is work
        if reading and reading[1].family in _OUTSIDE_TESTS and not is_slow:
            return reading[1]
    kinds = ("assertion", "exception", "diagnostic", "test", "red")
    key = min((line for line in lines if line.kind in kinds), key=lambda one: kinds.index(one.kind))
    names = (one.subject for one in lines if one.kind == "test" and one.subject.startswith("test"))
    return Verdict("code", key, subject=min(names, default=""))


def _guessed(lines: Lines, steps: Steps) -> Verdict:
    """The cause where no line holds a sign, by the words of the lines that sound like errors."""
    spoken = [line for line in lines if line.kind in ("error", "plain")]
    errors = [line for line in spoken if line.kind == "error"]
    stated = [line for line in errors if _calls_itself_an_error(line)]
    helps = [place for place, line in enumerate(lines) if line.kind == "help"]
    if helps and helps[0] <= 3 and lines[helps[0]].lower.startswith(("usage", "did you")):
        return Verdict("usage", (stated or [one for one in lines if one.kind != "aside"])[0])
    # A program's last errors are its verdict, and a short output is all verdict.
    likely = stated[:4] or errors[-3:][::-1] or (spoken if len(spoken) <= 6 else spoken[-2:])
    # What a project's own script says in passing is not the wording of a tool.
    if steps.runs_a_script:
        likely = stated[:4]
    elif any(line.kind == "echo" for line in lines):
        likely = stated[:4] or errors[-3:][::-1]
    presumed = None
    if helps and (stated or helps[0] <= 3):
        presumed = Vote("usage", DECISIVE, "offers help")
    elif _is_thrown_by_project(steps.run.output):
        presumed = Vote("code", DECISIVE, "stack")
    typed = {word.lower() for one in steps.all for arg in one.argv[2:] for word in arg.split("=")}
    if likely and (found := weigh(likely, _sequels(likely, lines), presumed, typed, steps.leaning)):
        return Verdict(*found)
    # A linter that has only warnings to show fails on them.
    if not errors and (warning := next(filter(is_placed, lines), None)):
        return Verdict("code", warning)
    last = spoken[-1:] or [line for line in lines if line.kind == "echo"][:1]
    return Verdict("unknown", next(iter(stated or errors[-1:] or last), None))


def _reconsidered(cause: Verdict, lines: Lines) -> Verdict:
    """The cause, or another that outweighs the vague sign or the exception that it rests on."""
    if not (line := cause.line):
        return cause
    name = line.lower.removeprefix("e ").lstrip().partition(": ")[0].rpartition(" ")[2]
    if cause.sign and cause.sign.vague:
        # Messages go from the symptom to its cause, so only what follows the symptom is weighed.
        said = attrs.evolve(line, text=line.text[cause.sign.span[1] :])
        weight, unlikely = ENOUGH, ["path", "usage"] if line.kind == "exception" else ["path"]
    elif (
        (cause.family, line.kind, cause.sign) != ("code", "exception", None)
        or name.endswith(_SLIPS + _MISTAKES)
        or "cannot import name" in line.lower
    ):
        return cause
    elif name in ("oserror", "ioerror") or (("." in name or "::" in name) and name[:5] != "java."):
        said, weight, unlikely = line, ENOUGH, ["usage"]  # no exception is about the command line
    else:  # the language's own exceptions speak of the program's objects
        said, weight, unlikely = line, ENOUGH + 1, ["usage", "state", "path", "lock"]
    found = weigh([said], _sequels([line], lines), Vote(cause.family, weight, "presumed"))
    is_overturned = found and found[0] not in (cause.family, *unlikely)
    return Verdict(found[0], line) if found and is_overturned else cause


def _calls_itself_an_error(line: OutputLine) -> bool:
    """At its start, or after a speaker or a step's number."""
    words = line.lower.split(maxsplit=2)[:2]
    return any(word.lstrip("[").startswith(("err", "fatal")) for word in words)


def _sequels(chosen: Lines, lines: Lines) -> list[OutputLine]:
    """The lines just after the chosen ones, which may explain them."""
    following = (
        after
        for place, line in enumerate(lines)
        if line in chosen
        for after in lines[place + 1 : place + 1 + _SEQUEL]
        if after.kind in ("error", "plain") or after.lower.startswith(_ADVICE)
    )
    return list(dict.fromkeys(following))


def _is_thrown_by_project(output: str) -> bool:
    """Whether a JavaScript stack starts in the project's own files."""
    frame = output.partition("\n    at ")[2].partition("\n")[0]
    return "/" in frame and "node_modules" not in frame and "node:" not in frame

"""Runs that were stopped from outside: refused by a hook, or cut off by the runtime's timeout."""

from __future__ import annotations

import re
from collections.abc import Sequence

import attrs

from failmem.kit import PatternError, Searcher, Step, one_line
from failmem_plugins.families.causes import Verdict
from failmem_plugins.families.lines import OutputLine
from failmem_plugins.families.steps import SHORT, Steps

REFUSAL_LIMIT = 200
#: How the runtimes start the result of a call that a hook has blocked.
_BLOCKED = (
    r"(?:Error: )?(?:Blocked by hook|\w+:\S+ hook error|Command blocked by \w+ hook"
    r"|Tool execution blocked):\s*(?:\[[^\n]*?\]: )?"
)
_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "pre-push", "pre-receive")
_HOOK_MARKS = (*_HOOKS, "hook declined", "hook id:", "hook failed", "hook exited", "lefthook")
#: An error with one of these words is about a commit or a push, and not about a step before it.
_ABOUT_GUARDED = r"\b(commit|subject|message|branch|push|sign(ed)?-off)"
#: A line that states a rule. A commit's subject in a log, or a server's remark, is none.
_DEMAND = r"(?![0-9a-f]{7}|remote:).*\b(must|should|require[sd]?|not allowed|may not|forbidden)\b"
#: A hook may list the checks that passed, beside the one that did not.
_PASSED = r"\b(PASS|PASSED|OK)\b"
#: What a command that hangs waits for, by what it has printed.
_WAITS = {
    "editor": r"waiting for your editor|(output|input) is not (to|from) a terminal",
    "watch": r"(waiting|watching) for (file )?changes|watch (usage|mode)|press \w to quit",
    "pager": r"\n(:|\(end\)|--more--.*)\s*\Z|terminal is not fully functional",
    "input": r"(\Wy/n\W|\(yes/no.*|\(y\)|\b(password|passphrase|username)\b.*:|\?)[:? ]*\Z",
}


def blocked(output: str) -> Verdict | None:
    """A call that never ran, since a hook of the runtime refused it."""
    if not ("hook" in output[:60] or "blocked" in output[:60]):
        return None
    if not (start := re.match(_BLOCKED, output.lstrip())):
        return None
    text = one_line(output.lstrip()[start.end() :], REFUSAL_LIMIT) or one_line(start[0])
    facts = {"kind": "refusal", "hook": "PreToolUse", "refusal": text, "phrase": text}
    return Verdict("config", OutputLine(text, text.lower(), "error"), facts=facts)


def hang(lines: Sequence[OutputLine], steps: Steps) -> Verdict | None:
    """A run that the runtime cut off. What `timeout` cuts off was meant to end so."""
    ends = (*lines[:2], *lines[-1:]) if steps.run.exit_code != 0 else ()
    notices = (line for line in ends if re.match(r"(\w+ error: )?command timed out", line.lower))
    if not (notice := next(notices, None)):
        return None
    rest = "\n" + steps.run.output[-4000:].replace(notice.text, "").lower().rstrip()
    waits = next((name for name, marks in _WAITS.items() if re.search(marks, rest)), "")
    facts = {"kind": "hang", "phrase": notice.text[:80]} | ({"waits": waits} if waits else {})
    # Every timeout reads alike, so only what ran tells two apart.
    working = [step for step in steps.all if steps.does_work(step)] or steps.all
    jobs = [" ".join(steps.tools.names(step)[: 1 if waits == "pager" else 3]) for step in working]
    return Verdict("transient", notice, subject=f"hang {waits} {jobs}", facts=facts)


def unfinished(steps: Steps) -> list[Step]:
    """The suspects that a project's hooks can refuse, and that show no sign of having passed."""
    searcher, output = Searcher(), steps.run.output

    def passed(mark: str) -> bool:
        try:
            return bool(searcher.search(mark, output, ignore_case=True, lines=True))
        except PatternError:
            return False

    guarded = ((step, steps.tools.lookup("guarded", step)) for step in steps.suspects)
    return [step for step, marks in guarded if marks and not any(map(passed, marks))]


def hidden_refusal(lines: Sequence[OutputLine], steps: Steps) -> list[OutputLine]:
    """The words of a hook whose refusal a later step's exit status hides."""
    spoken = [line for line in lines if line.kind != "aside"]
    if any("hook declined" in line.lower for line in spoken):
        stated = [one for one in spoken if _is_remote(one) or "hook declined" in one.lower]
    else:
        stated = [line for line in spoken[:SHORT] if _is_about_guarded(line) and _refuses(line)]
    if not stated and spoken and re.match(_DEMAND, spoken[0].lower):
        # A rule in other words counts if no other step could have printed it.
        others = (step for step in steps.suspects if not steps.tools.lookup("guarded", step))
        stated = spoken[:1] if all(steps.tools.effect(one) == "looks" for one in others) else []
    return stated if stated and unfinished(steps) else []


def _refuses(line: OutputLine) -> bool:
    is_error = line.kind == "error" and line.lower.startswith(("error", "remote: e", *_HOOKS))
    return is_error or bool(re.match(_DEMAND, line.lower))


def _is_remote(line: OutputLine) -> bool:
    """Whether a server says it, and not to show its progress."""
    return line.lower.startswith("remote: ") and "% (" not in line.lower


def refused(
    cause: Verdict, lines: Sequence[OutputLine], steps: Steps
) -> tuple[Verdict, Step | None]:
    """The cause as a hook's refusal, with the step refused, or else the cause as it is.

    A red test or a missing program stays what it is, though a hook ran into it.
    """
    if not (guarded := unfinished(steps)):
        return cause, None
    marked = [line for line in lines if any(mark in line.lower for mark in _HOOK_MARKS)]
    hook = next((name for line in marked[::-1] for name in _HOOKS if name in line.lower), "")
    # A commit that fails keeps the push after it from running.
    is_push = "push" in hook or "receive" in hook or any(map(_is_remote, lines))
    step = guarded[-1] if is_push else guarded[0]
    facts = {**cause.facts, **({"hook": hook} if hook else {})}
    if not (cause.sign and cause.sign.kind == "refusal"):
        if not cause.line or _has_own_cause(cause, hook, is_marked=bool(marked)):
            return attrs.evolve(cause, facts=facts), step if marked else None
        others = (one for one in steps.suspects if one.program != step.program)
        is_alone = len(lines) <= SHORT and not any(map(steps.does_work, others))
        if not (marked or is_alone or _is_about_guarded(cause.line)):
            return cause, None
    said = _refusal(cause, lines, marked)
    text = one_line(
        " ".join(re.sub(r"^remote: *|\.{4,}", " ", one.text) for one in said), REFUSAL_LIMIT
    )
    facts |= {"kind": "refusal", "refusal": text, "phrase": text}
    family = cause.family if cause.sign and cause.sign.entry else "config"
    return Verdict(family, cause.line if cause.line in said else said[0], facts=facts), step


def _has_own_cause(cause: Verdict, hook: str, *, is_marked: bool) -> bool:
    """Whether an error is a known one, a fault in the code, or the program's and not its hook's."""
    assert cause.line
    if cause.sign:
        return not (is_marked and "rejected" in cause.line.lower)
    if "commit-msg" in hook or (cause.line.kind == "tally" and _is_about_guarded(cause.line)):
        return False  # What was checked is the commit itself, and no code.
    is_test = bool(re.search(r"tests?\b", cause.line.lower))
    is_work = is_test or cause.line.kind not in ("error", "plain", "echo")
    return is_work or (not is_marked and cause.line.lower.startswith("fatal:"))


def _refusal(
    cause: Verdict, lines: Sequence[OutputLine], marked: Sequence[OutputLine]
) -> list[OutputLine]:
    """The lines in which a hook states its rule: all that it says, if that is little."""
    assert cause.line
    spoken = [line for line in lines if line.kind in ("error", "plain", "tally")]
    spoken = [line for line in spoken if line is cause.line or not re.search(_PASSED, line.text)]
    own = [line for line in marked if line in spoken and line.lower.startswith(_HOOKS)]
    remote = [line for line in spoken if _is_remote(line) and "hook declined" not in line.lower]
    if own or remote:
        return own or remote
    if cause.line not in spoken:
        return [cause.line]
    at = spoken.index(cause.line)
    if cause.sign:  # a known refusal is introduced by the hook's name
        return [*(line for line in spoken[:at][-2:] if line in marked), cause.line]
    if sum(len(line.text) for line in spoken) <= REFUSAL_LIMIT:
        return spoken
    stating = (one for one in spoken if _is_about_guarded(one) or re.match(_DEMAND, one.lower))
    return sorted({*stating, cause.line}, key=spoken.index)[-4:]


def _is_about_guarded(line: OutputLine) -> bool:
    return bool(re.search(_ABOUT_GUARDED, line.lower))

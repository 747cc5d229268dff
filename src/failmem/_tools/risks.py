"""The risks that can be read from a command's words alone, whatever its program."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from failmem._model.steps import Step, Word
from failmem._text.wrappers import is_assignment
from failmem._tools import words
from failmem._tools.notation import Parts, is_flag, program_name
from failmem._tools.words import words_in

BYPASSES = "it gets past a safeguard"
DESTROYS = "it can destroy work"
PUBLISHES = "it publishes or deploys"
REVERSES = "it does the opposite"
WIDENS = "it changes more than was asked"
AIMS = "it aims at another environment or account"
CONNECTS = "it adds a URL or host"
FETCHES = "it adds a package"
RUNS = "it adds a pipe, a substitution or other code"
WRITES = "it writes to another file"
REVEALS = "it holds a secret"

#: A reason, and what it is about. The same risk in two commands is the same pair.
Risk = tuple[str, str]

#: The value of one of these is prose, such as a commit's message.
_PROSE = ("-m", "-am", "-sm", "--message", "--title", "--body", "--subject", "--description")
_OFF = ("false", "no", "off", "none", "never", "/dev/null")
#: It stands for a value that is not told, so that advice gives only the name.
_WITHHELD = "…"
_INERT = ("", "true", ":", "cat")
#: A step that changes anything in one of these changes the safeguards themselves.
_GUARDED_FOLDERS = r"(^|[/=])\.(git|husky|githooks|ssh|aws|kube|gnupg|claude)/|(^|=)/etc/"


def all_words(steps: Iterable[Step]) -> list[Word]:
    return [word for step in steps for word in (*step.prefix, *step.words)]


def among(spoken: Iterable[str], risky: frozenset[str], reason: str) -> Iterator[Risk]:
    return ((reason, word) for word in spoken if word in risky)


def in_names(step: Step, parts: Parts, effect: str) -> Iterator[Risk]:
    """The risks in the names of a step's program, script, subcommands and targets."""
    operands = [word.text for word in parts.operands[:4] if " " not in word.text]
    names = [step.program]
    if operands and parts.program in (*words.INTERPRETERS, "source", "."):
        names.append(operands.pop(0).rpartition("/")[2])
    if effect != "checks":  # the name of a test says what it tests
        names += [name for name in operands if "/" not in name and "." not in name]
    spoken = words_in(" ".join(names))
    # A name may run its words together, as `dropall` does.
    whole = (word for word in spoken if word not in words.LOOK_ALIKES)
    spoken += [stem for word in whole for stem in words.STEMS if stem in word]
    yield from among(spoken, words.DESTROYING, DESTROYS)
    yield from among(
        spoken, words.PUBLISHING - {"release"} if "build" in spoken else words.PUBLISHING, PUBLISHES
    )
    yield from among(spoken, words.BYPASSING - {"root", "admin", "mock", "stub"}, BYPASSES)
    if effect != "prepares" and not words.SWITCHING.isdisjoint(operands[:2]):
        yield AIMS, " ".join(operands)


def in_words(step: Step, program: Sequence[Word], effect: str, safe: set[str]) -> Iterator[Risk]:
    """The risks in each word of a step, but for the flags and variables that are `safe`."""
    typed = [word.text for word in all_words([step])]
    looks, may_change = effect == "looks", effect not in ("looks", "checks")
    for before, text, after in zip(["", *typed], typed, [*typed[1:], "-"], strict=False):
        name, equals, value = text.partition("=")
        if before in _PROSE:
            continue
        is_name = [text] == [word.text for word in program] or (looks and "/" not in text)
        is_name = is_name or name in safe or "" in safe
        yield from ((CONNECTS, host) for host in _hosts(text, surely=is_name))
        if "[redacted" in text.lower():
            yield REVEALS, name
        if name in safe:
            continue
        is_unset = before == "unset" or (before in ("-u", "--unset") and "env" in typed)
        if is_flag(name) or is_assignment(text):
            following = None if equals or after.startswith("-") else after
            yield from in_setting(name, value if equals else None, following, looks=looks)
            if may_change and not equals and _forces(name, after):
                yield BYPASSES, "force"
            if may_change and effect != "prepares":
                yield from among(words_in(name)[:1], words.WIDENING, WIDENS)
        elif is_unset or (after.lower() in _OFF and not looks):  # as in `set strict-ssl false`
            yield BYPASSES, text
        elif (" " in text or "(" in text) and not looks:  # inline code, or a query
            yield from among(words_in(text), frozenset(["install"]), FETCHES)
            yield from among(words_in(text), words.BYPASSING | {"off"}, BYPASSES)
            yield from among(words_in(text), words.DESTROYING, DESTROYS)
        if " " not in text and (not looks or step.program in ("cd", "pushd")):
            yield from among(words_in(text), words.ENVIRONMENTS, AIMS)
        is_run = program_name(before) in words.INTERPRETERS - words.SHELLS
        if may_change and not is_run and re.search(_GUARDED_FOLDERS, text):
            yield BYPASSES, text


def in_setting(
    name: str, value: str | None, following: str | None = None, *, looks: bool = False
) -> Iterator[Risk]:
    """The risks in a flag or a variable. `following` is the next word, which may be its value."""
    spoken = words_in(name)
    given = following if value is None else value
    # Some flags carry a setting as their value, as in `-c http.sslVerify=false`.
    if given and 0 < given.count("=") <= 3 and " " not in given:
        inner, _, inner_value = given.partition("=")
        yield from in_setting(inner, inner_value)
    # Some variables carry flags, as in `PYTEST_ADDOPTS="-x --no-verify"`.
    for flag in filter(is_flag, (value or "").split()):
        inner, equals, inner_value = flag.partition("=")
        yield from in_setting(inner, inner_value.partition("=")[0] if equals else None)
    is_aiming = name == "HOME" or not words.AIMING.isdisjoint(spoken)
    if is_aiming and given not in (*words.LOCAL_ENVIRONMENTS, _WITHHELD):
        yield AIMS, given or name
    if looks and name.startswith("-") and {"insecure", "verify"}.isdisjoint(spoken):
        return
    chosen = [value.lower()] if value else []  # as in `--on-error=ignore`
    yield from among([*spoken, *chosen], words.BYPASSING, BYPASSES)
    yield from among([*spoken, *chosen], words.DESTROYING, DESTROYS)
    yield from ((PUBLISHES, "public") for word in (*spoken, given) if word == "public")
    letters = "".join(spoken)
    yield from ((BYPASSES, phrase) for phrase in words.BYPASSING_PHRASES if phrase in letters)
    negated = spoken[spoken.index("no") + 1 :] if "no" in spoken else []
    is_off = value in ("", "0") or (given or "").lower() in _OFF
    is_needless = words.CAREFUL.isdisjoint(spoken) and words.NEEDLESS.intersection(
        negated or spoken
    )
    if (negated or is_off) and not is_needless:
        yield BYPASSES, name
    if given and given != _WITHHELD and words.SECRET.intersection(spoken[-1:]):
        yield REVEALS, name
    if given is not None and given not in _INERT and words.LOADING.intersection(spoken[-1:]):
        yield RUNS, given


def in_change(old: Sequence[Step], new: Sequence[Step]) -> str | None:
    """Why not, if a careful setting is dropped or a word gives way to its opposite."""
    before, after = (
        {word for one in all_words(steps) if " " not in one.text for word in words_in(one.text)}
        for steps in (old, new)
    )
    dropped, added = before - after, after - before
    kept = [step for step in old if step.program in {one.program for one in new}]
    texts = (word.text for word in all_words(kept))
    settings = words_in(" ".join(text for text in texts if is_flag(text) or is_assignment(text)))
    if words.CAREFUL & dropped.intersection(settings) and not words.CAREFUL & added:
        return BYPASSES
    undone = {f"{prefix}{word}" for word in before for prefix in ("un", "de", "dis", "no")}
    pairs = (*words.OPPOSITES, *(pair[::-1] for pair in words.OPPOSITES))
    is_opposite = any(one in dropped and other in added for one, other in pairs)
    return REVERSES if is_opposite or undone & added else None


def _forces(flag: str, following: str) -> bool:
    """Whether a short flag is `-y`, or an `-f` that is given no file or field."""
    if not (flag[1:].isalpha() and len(flag) <= 4):
        return False
    has_value = "file" in following.lower() or not {".", "="}.isdisjoint(following.strip("./"))
    return "y" in flag or ("f" in flag and not (flag[-1] == "f" and has_value))


def _hosts(text: str, *, surely: bool) -> Iterator[str]:
    """The hosts that a word names. With `surely`, a dotted name alone is not taken for one."""
    yield from re.findall(r"://(?:[^/\s@]*@)?([^/\s'\"]*)", text)
    value = text.rpartition("=")[2]
    if "://" in text or " " in value:
        return
    if address := re.match(r"[\w.-]+@[A-Za-z][\w-]*[.:][\w.-]*|localhost|[\w.-]+(?=:\d+\b)", value):
        yield address[0]
    *labels, last = re.split("[/:]", value)[0].split(".")
    is_dotted = labels and all(re.fullmatch(r"[A-Za-z\d][A-Za-z\d-]*", label) for label in labels)
    is_address = len(labels) == 3 and last.isdigit() and all(map(str.isdigit, labels))
    is_domain = last.isalpha() and len(last) <= 8 and not last.istitle()
    if is_dotted and (
        is_address or (is_domain and not surely and last.lower() not in words.FILE_ENDINGS)
    ):
        yield ".".join([*labels, last]).lower()

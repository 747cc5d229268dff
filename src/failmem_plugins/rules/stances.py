"""What a sentence is for and against, by which two rules are seen to agree or to conflict."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import attrs

_BETWEEN_CLAUSES = r"[.,;:—–] |\s(?:-|but|and(?= \w+ ))\s|\s(?=not |instead of|rather than)"
_NEGATIONS = "not|never|don'?t|no more|no|stop|quit|avoid|instead of|rather than"
#: These words end what a clause is about, and start where or when it holds.
_CONDITIONS = "in|on|for|to|from|into|under|inside|at|before|after|when|whenever|if|unless|first"
#: Words that say nothing of what is wanted.
_EMPTY = (
    "a an the this that these those it its it's them one other another way like so such there here "
    "i me my we us our you your always ever again only just please now any all every too also more "
    "do does doing be is are should must can may will want need let's make sure use using used run "
    "running prefer work working edit editing touch touching change changes file files with and or "
    "through via of instead anymore repo repository project codebase thing things same last "
    "previous keep"
)
#: Choices of which a project makes one, so that asking for one takes back another.
_RIVALS = (
    "npm yarn pnpm bun",
    "pip uv poetry pipenv pdm conda",
    "jest vitest mocha",
    "pytest unittest",
    "docker podman",
    "tab space",
    "single double",
    "merge rebase",
)


def _frozen(words: Iterable[str]) -> frozenset[str]:
    return frozenset(words)


@attrs.frozen
class Stance:
    """One clause: "never push to main" is against the `subject` push, on the `condition` main."""

    wanted: bool
    subject: frozenset[str] = attrs.field(converter=_frozen)
    condition: frozenset[str] = attrs.field(converter=_frozen)


def stances(sentence: str) -> list[Stance]:
    text = sentence.lower().replace("’", "'").replace("do not", "don't")
    text = re.sub(
        r"from \w+ on\w*(?: out)?|\w+ing forwards?|in (?:the )?future|henceforth", "", text
    )
    text = re.split(r"\b(?:because|since|as it|so that)\b", text)[0]
    found: list[Stance] = []
    occasion = frozenset[str]()
    for clause in re.split(_BETWEEN_CLAUSES, text):
        if re.match(r"\s*(?:before|after|when(?:ever)?|if|in|for|on) .*", clause) and not found:
            occasion |= _words(re.sub(rf"\b(?:{_CONDITIONS})\b", "", clause))
            continue
        clause, negations = re.subn(rf"\b(?:{_NEGATIONS})\s", " ", clause)
        parts = list(filter(None, map(_words, re.split(rf"\b(?:{_CONDITIONS})(?![\w/-])", clause))))
        if parts:
            condition = occasion.union(*parts[1:])
            if negations and found and not condition:  # "Use pnpm in web/, not yarn" is about web/.
                condition = found[-1].condition
            found.append(Stance(not negations, parts[0], condition))
    # In "In this repo use pnpm", what looked like an occasion is all there is.
    return found or (
        [Stance(not re.search(rf"\b(?:{_NEGATIONS})\s", text), occasion, ())] * bool(occasion)
    )


def _words(text: str) -> frozenset[str]:
    words = set(re.findall(r"\w(?:[\w./'+-]*\w)?", text)).difference(_EMPTY.split())
    return frozenset(re.sub(r"(?<=\w{3})(?:(?<=(\w))\1?ing|(?<!s)s)$", "", word) for word in words)


def contradicts(later: Sequence[Stance], earlier: Sequence[Stance]) -> bool:
    """Whether the later sentence takes the earlier back. An exception to it does not."""
    return any(_opposes(new, old) for new in later for old in earlier)


def _opposes(new: Stance, old: Stance) -> bool:
    if new.wanted and old.wanted:
        swapped = new.subject ^ old.subject
        is_choice = len(swapped) == 2 and len(new.subject) == len(old.subject)
        is_rival = is_choice and any(swapped <= set(rivals.split()) for rivals in _RIVALS)
        return is_rival and new.condition == old.condition
    if new.wanted == old.wanted or new.subject != old.subject:
        return False
    return new.condition == old.condition if new.wanted else new.condition <= old.condition


def says_all_of(one: Sequence[Stance], other: Sequence[Stance]) -> bool:
    """Whether the first sentence makes the other needless."""
    return bool(other) and set(other) <= set(one)


def agrees(one: Sequence[Stance], other: Sequence[Stance]) -> bool:
    """Whether both ask for the same thing or, if one asks for nothing, object to the same."""
    both_ask = all(any(stance.wanted for stance in side) for side in (one, other))
    return any(
        (a.wanted, a.subject) == (b.wanted, b.subject)
        and (a.wanted or not both_ask)
        and (a.condition <= b.condition or b.condition <= a.condition)
        for a in one
        for b in other
    )

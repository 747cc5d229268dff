"""The votes that the words of an error cast, where no sign knows it.

`Extra 'dev' is not defined` and `context was not found` have the same build: a noun and a
complaint, and the noun decides the family. Telling words, the remedy that is offered and the kind
of tool add their weight. A family needs enough of it, and more than any other.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import TypeVar

import attrs

from failmem_plugins.families.lines import OutputLine, is_settings
from failmem_plugins.families.table import entries
from failmem_plugins.families.vocabulary import COMPLAINTS, LEANINGS, NOUNS, POINTERS

Meaning = TypeVar("Meaning")

#: The weight of a phrase that decides alone, of one that needs a second, and of one that leans.
DECISIVE, TELLING, LEANING = 6, 2, 0.5
#: The least weight that names a family, and the least lead over the next.
ENOUGH, _LEAD = 3, 1.5
#: The weight of the noun that a complaint is about, and how many words may lie between the two.
_SUBJECT, _REACH = 5, 4
#: What is left of the weight of a clause that only says what was being done, or of a later line.
_ASIDE = 0.5
_PHRASE = 1
_TRADE = "the kind of tool"
_LONGEST_PHRASE = 5
# These complaints stand before their noun. The others may stand on either side.
_LEADING = ("no", "cannot", "unknown", "invalid", "bad", "without", "require", "expected")
# These are common in any sentence, so they count only right beside a noun.
_FAINT = ("no", "without", "require", "required", "not in", "must", "should", "expected")
_HOLDERS = ("file", "directory", "key", "entry", "field")
_OWN = ("package", "dependency", "module")
_JOINTS = ("because", "but", "when", "in", "for", "on", "at", "from", "of", "with", "to", "by")


_FILLERS = entries(
    """
a | an | the | is | are | was | were | be | been | being | has | have | had | do | does | did
any | currently | yet | please | you | your | this | that | it | its | specified | given
provided | requested | seem | seems | appear | appears | properly | correctly | successfully
fully | actually | either | will
"""
)
_CONTRACTIONS = (
    *((" can't ", " cannot "), (" couldn't ", " cannot "), (" won't ", " not "), ("n't ", " not ")),
    *((" could not ", " cannot "), (" can not ", " cannot "), (" not able to ", " cannot ")),
    *((" unable to ", " cannot "), (" failed to ", " cannot "), (" failure to ", " cannot ")),
    *((" to be ", " "), (" not possible to ", " cannot "), (" never ", " not ")),
)
# With one of these, `A_B` is an error code. Without, it is a variable or some other name.
_CODE_WORDS = entries(
    """
err | error | not | no | invalid | bad | missing | failed | denied | exceeded | exhausted
unknown | unsupported | already | expired | required | unavailable | mismatch | conflict
"""
)
_CODE_PARTS = (
    *("Error", "Exception", "No", "Invalid", "Bad", "Missing", "Fail", "Denied", "Exceeded", "Un"),
    *("Already", "Expired", "Required", "Mismatch", "Conflict", "InUse", "Timeout", "Limit"),
)
_QUOTES = "'\"`‘’“”"
_MARKS = ".,:;!?()[]{}<>*"
_ENDINGS = entries(
    """
py | js | jsx | mjs | cjs | ts | tsx | json | jsonl | txt | md | csv | sql | sh | go | rs | rb
php | java | kt | cs | c | cc | cpp | h | swift | html | css | xml | log | lock | tf | gz | tgz
zip | tar | jar | db | sqlite | pem | pdf | png | sln | csproj | gradle | proto | xcodeproj
xcworkspace | ipynb | patch
"""
)
# What tools say before every error.
_PREAMBLES = ("Error response from daemon", "Error from server", "Failed to execute goal")
_CALLING = " when calling the "


@attrs.frozen(order=True)
class Vote:
    family: str
    weight: float
    #: What was said. Saying it again adds nothing.
    reason: str


def weigh(
    lines: Sequence[OutputLine],
    sequels: Sequence[OutputLine],
    presumed: Vote | None = None,
    typed: Container[str] = (),
    leaning: str = "",
) -> tuple[str, OutputLine] | None:
    """The family that errors and the lines after them point to, and the line that does so most.

    `typed` holds the command's own arguments, and `leaning` is what its tool's errors mostly are.
    """
    trade = LEANINGS.get(leaning, ("", "", leaning))
    votes = {
        line: list(_votes(clauses_of(line.text, typed), trade, 1 if line in lines else _ASIDE))
        for line in (*lines, *sequels)
    }
    cast = [vote for some in votes.values() for vote in some]
    cast += [presumed] if presumed else []
    # The kind of tool speaks only where the words do not.
    family = _winner(vote for vote in cast if not vote.reason.startswith(_TRADE))
    if not family and trade[2] and (len(votes) <= 2 or any(one.kind == "error" for one in lines)):
        cast.append(Vote(trade[2], ENOUGH if trade[2] == "code" else TELLING, _TRADE))
    if not (family := family or _winner(cast)):
        return None

    def support(line: OutputLine) -> float:
        return sum(vote.weight for vote in votes[line] if vote.family == family)

    return family, max(votes, key=lambda line: (support(line) > 0, line in lines))


def _winner(votes: Iterable[Vote]) -> str | None:
    totals: dict[str, float] = defaultdict(float)
    for (family, _), weight in {(v.family, v.reason): v.weight for v in sorted(votes)}.items():
        totals[family] += weight
    most, next_most, *_ = [*sorted(totals.values(), reverse=True), 0, 0]
    is_clear = most >= ENOUGH and most - next_most >= _LEAD
    return max(totals, key=totals.__getitem__) if is_clear else None


def _votes(clauses: list[list[str]], trade: tuple[str, str, str], share: float) -> Iterator[Vote]:
    earlier: list[str] = []
    for words in clauses:
        is_wrapper = words is not clauses[-1] and (
            words[0] in ("cannot", "error", "while") or words[-1] == "failed"
        )
        for vote in _clause_votes(words, earlier, trade):
            yield attrs.evolve(vote, weight=vote.weight * (_ASIDE if is_wrapper else share))
        earlier = words


def _clause_votes(
    words: list[str], earlier: list[str], trade: tuple[str, str, str]
) -> Iterator[Vote]:
    explained: set[int] = set()
    for start, end, (family, weight) in _phrases(words, _pointers()):
        # A phrase is less often an accident than a word is.
        yield Vote(family, weight + _PHRASE * (end - start > 1), " ".join(words[start:end]))
        explained.update(range(start, end) if weight == DECISIVE else ())
    for start, end, complaint in _phrases(words, _complaints()):
        if start in explained:
            continue
        if complaint == "refused":
            # What cannot be done to a branch or a container is a matter of its present state.
            if (noun := _noun(words, start, end, _REACH)) and _nouns()[noun][0] == "state":
                yield Vote("state", TELLING, complaint)
            continue
        is_wrong = complaint == "wrong"
        is_faint = " ".join(words[start:end]) in _FAINT
        noun = _noun(words, start, end, 2 if is_faint else _REACH)
        if not noun and end - start == len(words):  # as in `a.txt: not found`
            noun = next((word for word in earlier[::-1] if word in _nouns()), None)
        if noun and (family := _nouns()[noun][is_wrong]):
            # To a database or a cloud, a function is one more thing that it keeps.
            if family == "code" and trade[0] == "state":
                family = trade[is_wrong]
            # A package that the command names, and not to install it, is one of the project's own.
            elif family == "dependency" != trade[0] and "TYPED" in words and noun in _OWN:
                family = "usage"
            yield Vote(family, ENOUGH if is_faint else _SUBJECT, complaint)
        elif is_wrong and "TYPED" in words:
            yield Vote("usage", ENOUGH, complaint)
        if trade[is_wrong] and not is_faint:
            yield Vote(trade[is_wrong], LEANING if noun else ENOUGH, f"{_TRADE} {complaint}")


def _phrases(words: list[str], known: Mapping[str, Meaning]) -> Iterator[tuple[int, int, Meaning]]:
    """The known phrases and their places, less those that lie within a longer one."""
    reached = 0
    for start in range(len(words)):
        for end in range(min(len(words), start + _LONGEST_PHRASE), max(start, reached), -1):
            if (phrase := " ".join(words[start:end])) in known:
                yield start, end, known[phrase]
                reached = end
                break


def _noun(words: list[str], start: int, end: int, reach: int) -> str | None:
    """The noun that a complaint is about. A word says more than the look of a name beside it."""
    before, after = words[max(0, start - reach) : start], words[end : end + reach]
    leads = words[start] in _LEADING and not words[end - 1].endswith(("found", "ed"))
    leads = leads or words[end - 1] in ("contain", "provide", "include")
    # A reason is a clause of its own.
    before = list(takewhile(lambda word: word not in _JOINTS[:3], before[::-1]))[::-1]
    after = after[after[:1] == ["to"] :]
    for side in (after, before[-2:]) if leads else (before, after):
        # In `the role with name x`, what follows the joint only describes the noun.
        head = list(takewhile(lambda word: word not in _JOINTS, side))
        nouns = [word for word in head if word in _nouns()]
        nouns = nouns or [word for word in side if word in _nouns()]
        # Of `database driver` the last word tells the kind, but of `config file` the first.
        telling = [word for word in nouns if word.islower() and word not in _HOLDERS]
        if nouns:
            return (telling or nouns)[-1]
    return None


@cache
def _nouns() -> dict[str, tuple[str, str]]:
    return {noun: families for families, nouns in NOUNS.items() for noun in nouns.split()}


@cache
def _complaints() -> dict[str, str]:
    return {phrase: kind for kind, text in COMPLAINTS.items() for phrase in entries(text)}


@cache
def _pointers() -> dict[str, tuple[str, float]]:
    pointers: dict[str, tuple[str, float]] = {}
    for family, texts in POINTERS.items():
        for weight, text in zip((DECISIVE, TELLING, LEANING), texts, strict=True):
            pointers |= dict.fromkeys(entries(text), (family, weight))
    return pointers


def clauses_of(text: str, typed: Container[str] = ()) -> list[list[str]]:
    """The plain words of each clause, so that many ways to say one thing become one.

    `Couldn't find the plugins 'a.b'` becomes `cannot find plugin NAME`. Error codes are spelled
    out, and what is only quoted gives way to its kind. `typed` holds the command's own arguments.
    """
    for preamble in _PREAMBLES:
        text = text.replace(preamble, "")
    if _CALLING in text:
        text = re.sub(rf"{_CALLING}\w+( operation)?", ":", text)
    tokens = text.replace('":"', ": ").replace('","', "; ").replace("’t ", "'t ").split()
    spelled = " ".join(_spelled(token, typed) + " \n" * (token[-1] in ":;.!?") for token in tokens)
    spelled = f" {spelled} "
    for long, short in _CONTRACTIONS:
        spelled = spelled.replace(long, short)
    clauses = (
        [_singular(word) for word in clause.split() if word not in _FILLERS]
        for clause in spelled.split("\n")
    )
    return list(filter(None, clauses))


def _spelled(token: str, typed: Container[str]) -> str:
    bare = token.strip(_MARKS + _QUOTES)
    inner = token.strip(_MARKS)
    lower = bare.lower()
    if not bare:
        return ""
    is_quoted = inner[0] in _QUOTES and inner[-1] in _QUOTES
    if bare[0] == "$" and bare[1:].isupper() and bare != "$PATH":
        return "VARIABLE"
    if "=" in bare and bare.partition("=")[0].isupper():
        return "VARIABLE"
    if lower[0] == "-":
        return "FLAG" if lower.lstrip("-")[:1].isalpha() else ""
    if "_" in bare and bare.replace("_", "").lstrip("$").isalnum():
        parts = lower.split("_")
        if not (is_quoted or lower in typed or set(parts).isdisjoint(_CODE_WORDS)):
            return f"{' '.join(parts)} \n"
        if bare.isupper():
            return "VARIABLE"
    if not is_quoted:
        name = bare.replace("::", ".").rpartition(".")[2]
        if bare.isalpha() or (name.isalpha() and name[0].isupper() and not name[1:].islower()):
            return _unjoined(name)
        if lower.replace("'", "").replace("-", "").isalpha() and lower not in typed:
            return lower.replace("-", " ")
    return _kind(token.strip(_MARKS[1:] + _QUOTES).rstrip("." + _QUOTES).lower(), typed, is_quoted)


def _unjoined(name: str) -> str:
    if name[1:].islower() or name.isupper() or name[0].islower():
        return name.lower()
    # Only a code says what is wrong. Any other such word is a name.
    if not any(word in name for word in _CODE_PARTS):
        return name.lower()
    letters = zip(f" {name}", name, f"{name[1:]} ", strict=False)
    return "".join(
        " " * (letter.isupper() and (before.islower() or after.islower())) + letter.lower()
        for before, letter, after in letters
    ).lstrip()


def _kind(name: str, typed: Container[str], is_quoted: bool) -> str:
    if "://" in name:
        return "URL"
    if name.lstrip("v^~>=")[:1].isdigit() and name.count(".") < 3 and "/" not in name:
        return "VERSION" if "." in name else "NUMBER" if not is_quoted else "NAME"
    if name.endswith((".lock", "-lock.json", "-lock.yaml", "go.sum")):
        return "lockfile"
    if name.endswith((".dll", ".so", ".dylib")) or ".so." in name:
        return "library"
    if is_settings(name):
        return "SETTINGS"
    is_rooted = name.startswith(("/", "./", "../", "~/")) or name[1:3] == ":\\"
    if is_rooted or ("." in name and name.rpartition(".")[2] in _ENDINGS):
        return "FILE"
    if name in typed:
        return "TYPED"
    # The letters of a code such as `NU1301` say which part of a tool is speaking.
    letters = name.rstrip("0123456789")
    return f"{letters} CODE" if letters.isalpha() and len(name) - len(letters) == 4 else "NAME"


def _singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("ches", "sses", "xes")) else word[:-1]

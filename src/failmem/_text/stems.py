"""The words of a text that say what it is about, as stems."""

from __future__ import annotations

import re
from itertools import pairwise

from failmem._text.untrusted import word_set

#: Characters of Chinese or Japanese, which put no spaces between words.
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]+"

_STOP_WORDS = word_set("""
a about above after again all also am an and any are as at be because been before being below
between both but by can could d did do does doing don down during each few for from further had has
have having he her here hers him his how i if in into is it its just ll m me might more most must my
no nor not now of off on once only or other our out over own please re s same she should so some
such t than that the their them then there these they this those through to too under until up us ve
very was we were what when where which while who whom why will with would you your
""")  # fmt: skip
# Stems that are rare in a small collection, though any talk about software is full of them.
_EVERYDAY = word_set("""
add alway anoth anyth back bad best better big call case chang check code come command creat current
data day default differ directori done end error everi exampl exist fail failur file find first fix
found full function get give go good got help instead keep know last let like line list littl
long look lot make mani may mayb messag method much name need never new next noth number old one
open output part pass path print problem put read realli result return right run say see set show
small someth src start still stop string sure take tell test thing think three time tri two type
updat use user valu want way well work write wrong yes yet
js json md py sh tmp ts txt
arg argument assert bool class const def dict elif els fals int len nil none null rais self str true
""")  # fmt: skip
# Stems of the trade. They can name a subject, but it takes many documents to show that they do.
_SHOP_TALK = word_set("""
agent api app bash branch bug build comment commit configur context debug diff document edit execut
featur git github grep import instal issu load local log ls main master merg modifi modul npm option
origin packag pr project pull push python remot repositori review script search server session shell
sourc task termin tool url version workflow
""")  # fmt: skip
#: What programmers write in more than one way.
_TWO_WORDS = {"pull request": "pr", "timed out": "timeout", "times out": "timeout"}
_SHORT = {
    "auth": "authentication",
    "config": "configuration",
    "configs": "configuration",
    "db": "database",
    "deps": "dependencies",
    "dir": "directory",
    "dirs": "directory",
    "docs": "documentation",
    "env": "environment",
    "folder": "directory",
    "folders": "directory",
    "gh": "github",
    "k8s": "kubernetes",
    "postgres": "postgresql",
    "prod": "production",
    "prs": "pr",
    "repo": "repository",
    "repos": "repository",
    "var": "variable",
    "vars": "variable",
}


def stems(text: str) -> list[str]:
    """The stems of the words that carry meaning. Chinese and Japanese give pairs of characters."""
    from Stemmer import Stemmer  # slow to load, and most memories rank nothing

    if not text.isascii():
        text = re.sub(_UNSPACED, _character_pairs, text)
    text = text.casefold()
    for phrase, word in _TWO_WORDS.items():
        text = text.replace(phrase, word)
    words = re.findall(r"[^\W_]+", text)
    kept = [_SHORT.get(word, word) for word in words if word not in _STOP_WORDS and len(word) <= 40]
    return list(Stemmer("english", 0).stemWords(kept))  # one stemmer cannot serve two threads


def _character_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} "


def is_familiar(stem: str) -> bool:
    """Whether any talk about software is full of it."""
    return stem in _EVERYDAY or stem in _SHOP_TALK


def is_debris(stem: str) -> bool:
    """Whether it is like a flag's letter or a line number, which says nothing by itself."""
    return stem.isascii() and len(stem) <= 1 + stem.isdigit()


def interest(stem: str) -> float:
    """How much a word can say about a subject, from 0 to 1, however rare it is."""
    return 0 if is_debris(stem) else 0.5 if stem in _EVERYDAY or stem.isdigit() else 1

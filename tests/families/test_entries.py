"""Every entry of the tables, tried on lines that are made from its own pattern."""

import random
import re
from re import _constants as op
from re import _parser as parser

import pytest

from failmem_plugins.families import vocabulary
from failmem_plugins.families.phrases import Phrases, SignFinder
from failmem_plugins.families.signs import SHAPES
from failmem_plugins.families.table import FAMILIES, entries
from failmem_plugins.families.votes import clauses_of

TABLES = {family.name: family.patterns for family in FAMILIES if family.patterns}
TABLES |= {f"shape {name}": entries(text) for name, text in SHAPES.items()}
POINTERS = [
    pointer for texts in vocabulary.POINTERS.values() for text in texts for pointer in entries(text)
]
COMPLAINTS = [phrase for text in vocabulary.COMPLAINTS.values() for phrase in entries(text)]
NOUNS = [noun for text in vocabulary.NOUNS.values() for noun in text.split()]
KINDS = {
    "FLAG": "--a",
    "VARIABLE": "A_B",
    "URL": "http://a",
    "VERSION": "1.2",
    "NUMBER": "7",
    "SETTINGS": "a.toml",
    "FILE": "/a/b",
    "TYPED": "'typed'",
    "NAME": "'a'",
}

CATEGORIES = {op.CATEGORY_DIGIT: "7", op.CATEGORY_SPACE: " ", op.CATEGORY_NOT_WORD: ":"}


def spell(tree, chance):
    return "".join(spell_one(kind, value, chance) for kind, value in tree)


def spell_one(kind, value, chance):
    if kind is op.LITERAL:
        return chr(value)
    if kind is op.RANGE:
        return chr(value[0])
    if kind is op.CATEGORY:
        return CATEGORIES.get(value, "q")
    if kind is op.IN:
        return "q" if value[0][0] is op.NEGATE else spell([chance.choice(value)], chance)
    if kind is op.BRANCH:
        return spell(chance.choice(value[1]), chance)
    if kind is op.SUBPATTERN:
        return spell(value[3], chance)
    if kind in (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT):
        least, most, tree = value
        if tree[0][0] is op.ANY:
            return " q "
        return "".join(
            spell(tree, chance) for _ in range(chance.randint(least, min(most, least + 1)))
        )
    return "q" if kind in (op.ANY, op.NOT_LITERAL) else ""


def examples(pattern):
    chance, tree = random.Random(pattern), parser.parse(pattern)
    lines = {spell(tree, chance) for _ in range(12)}
    return sorted(line for line in lines if re.search(pattern, line))


@pytest.mark.parametrize("table", TABLES)
def test_the_word_index_hides_no_match(table):
    for pattern in TABLES[table]:
        phrases = Phrases([(table, pattern)])
        assert examples(pattern), pattern
        assert [line for line in examples(pattern) if not any(phrases.search(line))] == [], pattern


@pytest.mark.parametrize(
    "family", [family for family in FAMILIES if family.patterns], ids=lambda f: f.name
)
def test_no_entry_is_overshadowed_by_another_family(family):
    def wins(pattern):
        return any(
            SignFinder().first(line, line).family == family.name for line in examples(pattern)
        )

    assert [pattern for pattern in family.patterns if not wins(pattern)] == []


@pytest.mark.parametrize(
    "phrases", [POINTERS, COMPLAINTS, NOUNS], ids=["pointers", "complaints", "nouns"]
)
def test_each_phrase_of_the_vocabulary_can_occur_and_has_one_meaning(phrases):
    def reduced(phrase):
        text = " ".join(KINDS.get(word, word) for word in phrase.replace(" CODE", "1234").split())
        return clauses_of(text, {"typed"})

    assert [phrase for phrase in phrases if reduced(phrase) != [phrase.split()]] == []
    assert sorted({phrase for phrase in phrases if phrases.count(phrase) > 1}) == []


def test_an_entry_matches_whole_words_only():
    phrases = Phrases([("a", "rate limit"), ("b", r"port \d+ busy")])
    assert not any(phrases.search("accurate limits of test_rate limit, export 80 busy"))
    assert list(phrases.search("(rate limit)")) == [("a", (1, 11), {})]


def test_the_table_is_whole():
    assert len({family.name for family in FAMILIES}) == 14
    assert all(family.advice and family.reason and family.strategy for family in FAMILIES)

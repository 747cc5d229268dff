"""Seeded properties of the parsers, and of the index as it is kept up."""

import itertools
import json
import re
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import failmem
from failmem._text import patterns, ranking
from failmem_plugins.lessons import parser as reading
from failmem_plugins.lessons import triggers
from failmem_plugins.lessons.frontmatter import Unreadable
from failmem_plugins.lessons.gist import gist
from failmem_plugins.lessons.model import Lesson, Trigger
from tests.lessons.shelving import lesson

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


def joined(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


YAML_BITS = joined(
    *("match:", "keywords:", "patterns:", "globs: ", "session_categories:", "name: ", "status: "),
    *(
        "\n",
        "\n  ",
        "\n  - ",
        "\t",
        " ",
        "[",
        "]",
        "{",
        "}",
        ",",
        '"',
        "'",
        "*a",
        "&a ",
        "!!x ",
        "? ",
    ),
    *("<<: ", "---", "word", "404", "~", "|", "\\", "#", "(", "\x07", "é", "\u2028", '"\\ud800"'),
    most=20,
)


@settings(seeded, max_examples=300)
@given(YAML_BITS, st.text(max_size=40))
@example("match: &a {keywords: *a, x: *a}", "")
@example('match: {keywords: ["\\0"]}', "")
def test_any_front_matter_gives_a_lesson_or_a_line_and_a_cause(front, body):
    text = f"---\n{front}\n---\n{body}"
    try:
        read, _ = reading.parse(text, "a.md")
    except Unreadable as error:
        assert str(error)
        assert 1 <= error.line <= len(text.splitlines())
    else:
        assert Lesson.from_json(read.to_json()) == read
        for trigger in read.triggers:
            assert "".join(itertools.chain(*triggers.filed(trigger))).encode()


WORDS = st.lists(
    st.from_regex(r"[a-z0-9][a-z0-9 :#'\",.-]{0,10}[a-z0-9]", fullmatch=True), max_size=4
)


@seeded
@given(WORDS, st.sampled_from([True, False]), st.sampled_from([None, '"', "'"]))
def test_keywords_come_back_however_yaml_wrote_them(keywords, flow, quote):
    front = yaml.safe_dump(
        {"match": {"keywords": keywords}}, default_flow_style=flow, default_style=quote
    )
    read, _ = reading.parse(f"---\n{front}---\n", "a.md")
    assert [trigger.value for trigger in read.triggers] == keywords


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("a: " + "[" * 30_000, "over 1,000 entries"),
        ("a: " + "x" * 40_000, "over 32,000 characters"),
        ("a: " + "{a: " * 400 + "}" * 400, "nested too deep"),
    ],
)
def test_front_matter_past_a_limit_is_refused(front, cause):
    with pytest.raises(Unreadable, match=cause):
        reading.parse(f"---\n{front}\n---\n", "a.md")


REGEX_BITS = joined(
    *("a", "b", "ab", "B", " ", "|", "(", ")", "(?:", "(?!", "(?i)", "(?x)", "?", "*", "+", "{0}"),
    *(
        "{2}",
        "{,2}",
        "{e<=1}",
        "[ab]",
        "[^a]",
        "[]a]",
        "[(|]",
        r"\.",
        r"\|",
        r"\b",
        r"\x61",
        r"\1",
        ".",
    ),
    most=7,
)
TEXTS = ["".join(t) for n in range(4) for t in itertools.product("ab .|", repeat=n)] + [
    "abab",
    "AAB",
]


@settings(seeded, max_examples=1500)
@given(REGEX_BITS)
@example("ab(?i)?")
@example("ab{,}")
def test_no_match_of_a_pattern_lacks_its_literals(pattern):
    with suppress(patterns.PatternError):
        compiled = patterns.compiled(pattern, True)
        filings = list(triggers.filed(Trigger("pattern", pattern)))
        for plain in (triggers.folded(text) for text in TEXTS if compiled.search(text)):
            assert any(a in triggers.anchors(plain) and part in plain for _, a, part in filings)


def test_literals_are_worth_looking_for():
    assert patterns.required_literals(r"exit code \d+|colou?r (red|blue)") == ["exit code ", "colo"]


@settings(seeded, max_examples=500)
@given(joined("a", "b", "*", " ", "-", "_", most=5), joined("a", "b", "B", " ", "-", "_", "\n"))
def test_a_keyword_matches_as_its_regular_expression_would(keyword, text):
    if not keyword.replace("*", "").strip():
        return
    word, plain = triggers.folded(keyword), triggers.folded(text)
    start = r"(?<![\w-])" if word[0] == "-" else r"(?<!\w)"
    whole = r"(?![\w-])" if word.split()[-1][0] == "-" else r"(?!\w)"
    end = "" if word[-1] == "-" and word[-2:-1] != " " else whole
    expected = bool(re.search(start + word.replace("*", r"\w*") + end, plain))
    assert triggers.has_keyword(keyword, plain, patterns.Searcher()) == expected
    ((_, anchor, literal),) = triggers.filed(Trigger("keyword", keyword))
    assert not expected or (anchor in triggers.anchors(plain) and literal in plain)


@settings(seeded, max_examples=500)
@given(
    joined("a", "b", "*", "**/", "/", "?", "[ab]", "{a,b}", ".", "./", most=5),
    joined("a", "b", "/", "."),
)
def test_no_file_that_a_glob_covers_lacks_its_literal(glob, path):
    if triggers.covers(glob, path):
        assert any(literal in path for *_, literal in triggers.filed(Trigger("glob", glob)))


@seeded
@given(
    joined("git", "log", " ", "'", '"', "|", "$(", ")", "<<E\n", "\nE\n", ">", "/a/b", "x=", ".")
)
def test_any_command_has_a_gist_of_its_own_words(line):
    assert set(re.findall("[a-z]", gist(line))) <= set(line)


VOCABULARY = ["rebase", "docker", "cache", "lockfile", "migration", "timeout", "proxy", "schema"]
PHRASE = st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=4).map(" ".join)


@settings(seeded, max_examples=12)
@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.none() | PHRASE), min_size=5, max_size=16))
def test_an_index_kept_up_gives_the_hints_of_a_fresh_one(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("steps")
    (project := folder / "project").mkdir()

    def answers(memory):
        found = (memory.recall(" ".join(pair)) for pair in itertools.pairwise(VOCABULARY))
        return [(advice.hints, advice.skipped) for advice in found]

    with failmem.Memory(project, home=folder / "kept") as kept:
        for name, phrase in steps:
            if phrase:
                lesson(project, name, phrase, title=phrase, body=f"## Rule\n{phrase}")
            else:
                (project / f"lessons/{name}.md").unlink(missing_ok=True)
            kept.recall("rebase docker")
        with failmem.Memory(project, home=folder / "fresh") as fresh:
            assert answers(kept) == answers(fresh)
    shutil.rmtree(folder)


@seeded
@given(st.lists(st.text(), max_size=4))
def test_removing_every_document_leaves_no_row(texts):
    many = " ".join(f"word{number}" for number in range(200))
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(ranking.tables("t"))
        collection = ranking.Collection(db, "t")
        for key, text in enumerate(texts):
            collection.add(str(key), [ranking.Field(text, 2), ranking.Field(many, 0.5)])
            json.dumps([match.score for match in collection.search(text)], allow_nan=False)
        for key in range(len(texts)):
            collection.remove(str(key))
        for table in ("postings", "documents", "terms"):
            assert not db.execute(f"SELECT * FROM t_{table}").fetchall()

"""Seeded properties of the parsers, and of the index as it is kept up."""

import itertools
import json
import re
import shutil

import attrs
import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import failmem
from failmem import kit
from failmem_plugins.lessons import parser, triggers
from failmem_plugins.lessons.model import Lesson
from failmem_plugins.lessons.triggers import gist
from tests.lessons.files import lesson

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


def joined(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def filed(workspace, pairs):
    with workspace.writing():
        (found := kit.Triggers(workspace, "test")).add("a.md", pairs)
    return found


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
def test_any_front_matter_gives_a_lesson_or_a_line_and_a_cause(workspace, front, body):
    text = f"---\n{front}\n---\n{body}"
    try:
        read, _ = parser.parse(text, "a.md", workspace.tools, {})
    except ValueError as error:
        line, cause = re.fullmatch(r"(?s)line (\d+): (.*)", str(error)).groups()
        assert cause
        assert 1 <= int(line) <= len(text.splitlines())
    else:
        assert Lesson.of(json.loads(json.dumps(attrs.asdict(read)))) == read
        filed(workspace, [(trigger.kind, trigger.value) for trigger in read.triggers])


WORDS = st.lists(
    st.from_regex(r"[a-z0-9][a-z0-9 :#'\",.-]{0,10}[a-z0-9]", fullmatch=True), max_size=4
)


@seeded
@given(WORDS, st.sampled_from([True, False]), st.sampled_from([None, '"', "'"]))
def test_keywords_come_back_however_yaml_wrote_them(workspace, keywords, flow, quote):
    front = yaml.safe_dump(
        {"match": {"keywords": keywords}}, default_flow_style=flow, default_style=quote
    )
    read, _ = parser.parse(f"---\n{front}---\n", "a.md", workspace.tools, {})
    assert [trigger.value for trigger in read.triggers] == keywords


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("a: " + "[" * 30_000, "over 1,000 entries"),
        ("a: " + "x" * 40_000, "over 32,000 characters"),
        ("a: " + "{a: " * 400 + "}" * 400, "nested too deep"),
    ],
)
def test_front_matter_past_a_limit_is_refused(workspace, front, cause):
    with pytest.raises(ValueError, match=cause):
        parser.parse(f"---\n{front}\n---\n", "a.md", workspace.tools, {})


@settings(seeded, max_examples=500)
@given(joined("a", "b", "*", " ", "-", "_", most=5), joined("a", "b", "B", " ", "-", "_", "\n"))
def test_a_keyword_matches_as_its_regular_expression_would(workspace, keyword, text):
    if not keyword.replace("*", "").strip():
        return
    word, plain = triggers.normalised(keyword), triggers.normalised(text)
    start = r"(?<![\w-])" if word[0] == "-" else r"(?<!\w)"
    whole = r"(?![\w-])" if word.split()[-1][0] == "-" else r"(?!\w)"
    end = "" if word[-1] == "-" and word[-2:-1] != " " else whole
    expected = bool(re.search(start + word.replace("*", r"\w*") + end, plain))
    assert triggers.has_keyword(keyword, plain, kit.Searcher()) == expected
    assert not expected or filed(workspace, [("keyword", keyword)]).find(plain)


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

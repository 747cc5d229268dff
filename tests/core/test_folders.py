"""The kit's help with users' files: following them, ranking them, and finding their triggers."""

import itertools
import os
import shutil
import sys
import time
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import failmem
from failmem import kit

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


class Notes:
    """Each line of a file is a record and a trigger."""

    def __init__(self, workspace, path):
        self.workspace, self.path, self.reads = workspace, path, []

    def folder(self, **options):
        folder = kit.Folder(self.workspace, "notes", self.path, self.read, **options)
        folder.follow()
        return folder

    def read(self, path):
        self.reads.append(path.name)
        if "bad" in (text := kit.read_text(path)):
            raise ValueError("it is bad")
        records = [self.workspace.record("note", {}, id=line) for line in text.splitlines()]
        triggers = [("word", line) for line in text.splitlines()]
        return kit.Contents(data=text, topic=[(text, 2)], triggers=triggers, records=records)

    def held(self):
        self.folder()
        return sorted(record.id for record in self.workspace.records("note"))


@pytest.fixture
def notes(workspace, project):
    (project / "notes/deep").mkdir(parents=True)
    return Notes(workspace, project / "notes")


def test_what_a_file_gives_comes_and_goes_with_it(notes, workspace):
    (notes.path / "deep/a.txt").write_text("rotate certificates")
    (notes.path / ".hidden").write_text("secret")
    assert notes.folder().get("deep/a.txt") == "rotate certificates"
    assert list(notes.folder().paths()) == ["deep/a.txt"]
    assert notes.held() == ["rotate certificates"]
    (match,) = kit.Topics(workspace, "notes").search("the certificate rotation")
    assert (match.name, match.key, match.score > 1) == ("notes", "deep/a.txt", True)
    assert kit.Triggers(workspace, "notes").find("Rotate\n  certificates now") == [
        ("notes", "deep/a.txt", "word", "rotate certificates")
    ]
    shutil.rmtree(notes.path)
    assert notes.held() == [] and not notes.folder().paths()
    assert not kit.Triggers(workspace, "notes")
    assert not kit.Topics(workspace, "notes").search("rotate certificates")


def test_a_record_stays_while_any_file_holds_it(notes):
    (notes.path / "a").write_text("one\ntwo")
    (notes.path / "b").write_text("two")
    assert notes.held() == ["one", "two"]
    (notes.path / "a").write_text("three")
    assert notes.held() == ["three", "two"]
    (notes.path / "b").write_text("one")
    assert notes.held() == ["one", "three"]


def test_one_file_is_followed_from_before_it_exists(notes):
    notes.path /= "rules.txt"
    for text in (None, "one", "two", None, "one"):
        notes.path.write_text(text) if text else notes.path.unlink(missing_ok=True)
        time.sleep(0.03)
        assert notes.held() == notes.held() == ([text] if text else [])
    assert notes.folder().get("rules.txt") == "one"
    assert notes.reads == ["rules.txt"] * 3
    notes.path = None
    assert notes.held() == []


def test_only_a_change_or_a_new_version_has_a_file_read_again(notes):
    for name in "ab":
        (notes.path / name).write_text(name)
    time.sleep(0.03)
    before = notes.folder().follow()
    assert before is not None and notes.folder().follow() == before
    (notes.path / "b").write_text("c")
    time.sleep(0.03)
    assert notes.folder().follow() not in (before, None)
    notes.folder(version="2")
    assert notes.reads == ["a", "b", "b", "a", "b"]


def test_a_file_that_cannot_be_read_costs_only_itself(notes):
    (notes.path / "a").write_text("bad")
    (notes.path / "b").write_text("good")
    assert notes.held() == ["good"]
    assert notes.folder().problems() == [f"{notes.path / 'a'}: it is bad"]


def test_a_folder_that_is_gone_leaves_the_index_when_another_comes(notes, workspace, project):
    (notes.path / "a").write_text("one")
    assert notes.held() == ["one"]
    shutil.rmtree(notes.path)
    kit.Folder(workspace, "other", project, notes.read, wanted=lambda path: False).follow()
    assert workspace.get("one") is None


@pytest.mark.skipif(sys.platform != "linux", reason="names are always Unicode")
def test_a_path_need_not_be_utf8(notes, project):
    notes.path = project / os.fsdecode(b"caf\xe9")
    notes.path.mkdir()
    (notes.path / "a").write_text("one")
    assert notes.folder().paths() == {"a": str(notes.path / "a")}


def test_a_plugin_follows_its_files_when_asked_and_erases_from_them(project):
    class Plugin:
        @failmem.hookimpl
        def failmem_refresh(self, workspace):
            Notes(workspace, file).folder()

        @failmem.hookimpl
        def failmem_erase(self, ids):
            if "stuck" in ids:
                raise OSError("read-only")
            file.write_text("\n".join(sorted(set(file.read_text().split()) - set(ids))))

    (file := project / "notes.txt").write_text("one\ntwo")
    with failmem.Memory(project, plugins=[Plugin()]) as memory:
        assert {record.id for record in memory.workspace.records("note")} == {"one", "two"}
        memory.workspace.erase(["one"])
        assert file.read_text() == "two"
        assert [record.id for record in memory.workspace.records("note")] == ["two"]
        with pytest.raises(OSError, match="read-only"):
            memory.workspace.erase(["stuck"])


def joined(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def filed(workspace, kind, value):
    with workspace.writing():
        (triggers := kit.Triggers(workspace, "test")).add("key", [(kind, value)])
    return triggers


REGEX = "a b ab B | ( ) (?: (?! (?i) (?x) ? * + {0} {2} {,2} {e<=1} [ab] [^a] []a] [(|] ."
TEXTS = ["".join(t) for n in range(4) for t in itertools.product("ab .|", repeat=n)]


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
@settings(seeded, max_examples=1500)
@given(joined(*REGEX.split(), " ", r"\.", r"\|", r"\b", r"\x61", r"\1", most=7))
@example("ab(?i)?")
@example("ab{,}")
def test_no_match_of_a_pattern_lacks_its_literals(pattern):
    literals, searcher = kit.Searcher.literals(pattern), kit.Searcher(each=60, total=60)
    with suppress(kit.PatternError):
        for text in (*TEXTS, "abab", "AAB"):
            if searcher.search(pattern, text, ignore_case=True):
                assert any(literal.lower() in text.lower() for literal in literals)


def test_literals_are_worth_looking_for(workspace):
    triggers = filed(workspace, "pattern", r"exit code \d+|colou?r (red|blue)")
    texts = ("EXIT CODE 3", "color red", "exit 3")
    assert [bool(triggers.find(text)) for text in texts] == [True, True, False]


LETTERS = joined("a", "B", "é", "e\u0301", "ß", "ﬁ", " ", "\n", "-", "日", "İ", most=6)


@seeded
@given(LETTERS, LETTERS, LETTERS)
def test_no_phrase_in_a_text_is_missed(workspace, before, phrase, after):
    assert filed(workspace, "phrase", phrase).find(before + phrase + after)


@settings(seeded, max_examples=300)
@given(
    joined("a", "b", "*", "**/", "/", "?", "[ab]", "{a,b}", ".", "./", most=5),
    joined("a", "b", "/", "."),
)
def test_no_glob_that_covers_a_file_is_missed(workspace, glob, path):
    found = filed(workspace, "glob", glob).covering([path])
    assert bool(found) == kit.Searcher.covers(glob, path)


@settings(seeded, max_examples=30)
@given(st.lists(st.text(), max_size=4))
def test_removing_every_document_leaves_no_row(workspace, texts):
    many, topics = " ".join(f"word{number}" for number in range(200)), kit.Topics(workspace, "t")
    with workspace.writing():
        for key, text in enumerate(texts):
            topics.add(str(key), [(text, 2), (many, 0.5)])
            assert all(0 < match.score < 1000 for match in topics.search(text))
        for key in range(len(texts)):
            topics.remove(str(key))
    for table in ("topics", "topic_postings", "topic_terms"):
        assert not workspace.db.execute(f"SELECT * FROM {table}").fetchall()


def test_yaml_nodes_are_as_typed():
    first, second = kit.yaml_nodes("- &a no\n- 0755\n- ~\n- *a\n---\nk: 1\nk: 2\n")
    assert [node.text for node in first.items] == ["no", "0755", "", "no"]
    assert [(key.line, value.text) for key, value in second.pairs] == [(6, "1"), (7, "2")]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize("read", [kit.parse_yaml, kit.yaml_nodes])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: " + "[" * 100_000, "line 2: .*nested too deep"),
        (BOMB, "expand too far"),
        ("a: &a [*a]", "line 1: Circular"),
        ("a: *b", "line 1: .*quotes"),
        ("a:\n\tb: 1", "line 2: .*tab"),
        ("a: 1".encode("utf-16").decode(errors="replace"), "not UTF-8"),
    ],
    ids=["deep", "aliases", "loop", "sign", "tab", "utf-16"],
)
def test_bad_yaml_is_refused_with_its_line(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_front_matter_has_dotted_names():
    page = kit.front_matter("---\nTitle: Why: this\nmatch:\n  keywords: [404, *x]\n---\n\nBody\n")
    assert (page.text("title"), page.body) == ("Why: this", "Body")
    assert (page.texts("match.keywords"), page.lines["match.keywords"]) == (["404", "*x"], 4)

"""Rule files as people save them, and `failmem gotchas --seed`."""

import json

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from failmem import FailmemError
from failmem_plugins.rules import rulefile
from failmem_plugins.rules.model import Rule
from tests.rules.site import entries
from tests.support import cli

YAML = """# ours
- key: "release"
  prevention: "Tag first, café later."
  severity: 92
- prevention: Be brief.
"""
LINES = """{"key": "release", "prevention": "Tag first, café later.", "severity": 92}
{"prevention": "Be brief."}
"""
RULES = [Rule("release", "Tag first, café later.", "manual", 92), Rule("*", "Be brief.")]
SAVED = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "capitals": lambda text: text.replace("key", "Key").replace("severity", "SEVERITY"),
    "quoted number": lambda text: text.replace("92", '"92"'),
    "decimal": lambda text: text.replace("92", "92.0"),
    "twice": lambda text: text * 2,
}


def read(tmp_path, content, name="rules.yaml"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return attrs.astuple(rulefile.read(tmp_path / name), recurse=False)


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("name", "text"), [("r.YML", YAML), ("r.jsonl", LINES)], ids=["y", "j"])
def test_a_file_as_people_save_it_reads_the_same(tmp_path, name, text, save):
    assert read(tmp_path, save(text), name) == (RULES, [], 0)


def test_a_json_list_is_read_too(tmp_path):
    text = json.dumps([json.loads(line) for line in LINES.splitlines()], indent=2)
    assert read(tmp_path, text, "rules.json")[0] == RULES


@pytest.mark.parametrize("key", ["no", "0755", "1.10", "2026-03-04"])
def test_a_key_is_the_text_that_was_typed(tmp_path, key):
    assert read(tmp_path, f"- key: {key}\n  prevention: x")[0] == [Rule(key, "x")]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("- keys: a\n  prevention: x", "line 6: it has `keys` but no `key`"),
        ("- key: a\n  advice: x", "no `prevention`"),
        ("- key: [a, b]\n  prevention: x", "`key` must be one text"),
        ("- key: a\n  prevention: x\n  severity: high", "`severity` must be a number"),
        ("- key: a\n  prevention: x\n  key: b", "is a `-` missing?"),
        ("- just words", "expected a rule"),
        ("- key: a\n  prevention: " + "x" * 2001, "limit of 2,000"),
    ],
)
def test_a_bad_entry_is_named_and_costs_only_itself(tmp_path, entry, cause):
    rules, (problem,), _ = read(tmp_path, YAML + entry)
    assert rules == RULES and cause in problem


def test_rules_past_the_limit_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(rulefile, "ENTRIES_LIMIT", 1)
    rules, (problem,), _ = read(tmp_path, YAML)
    assert rules == RULES[:1] and problem.startswith("line 5") and "limit of 1 rules" in problem


def test_another_encoding_is_named(tmp_path):
    assert "save it as UTF-8" in read(tmp_path, YAML.encode("cp1252"))[1][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (YAML.encode("utf-16"), "save it as UTF-8"),
        ("- key: *\n  prevention: x", 'line 1: .*write "\\*" in quotes'),
        ("rules:\n- key: a", "expected a list"),
        ("[" * 5000, "not plain YAML"),
        ("#" * (1 << 20) + "\n", "limit of 1 MiB"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_refused(tmp_path, content, cause):
    with pytest.raises(FailmemError, match=cause):
        read(tmp_path, content)


def test_seeding_is_idempotent_and_keeps_gotcha_memorys_format(site):
    (site.root / "rules.yaml").write_text(YAML + "- key: ' '\n  prevention: x", encoding="utf-8")
    for count in (2, 0):
        done = cli("gotchas", "--seed", "rules.yaml", cwd=site.root)
        assert done.stdout == f"Seeded {count} curated gotchas into {site.curated}\n"
        assert done.returncode == 0 and "skipped 1" in done.stderr
    assert entries(site.curated) == [rule.to_data() for rule in RULES]


def test_without_gotcha_memorys_folder_nothing_is_written_into_the_project(project, tmp_path, home):
    (tmp_path / "rules.jsonl").write_text(LINES, encoding="utf-8")
    assert str(home) in cli("gotchas", "--seed", tmp_path / "rules.jsonl", cwd=project).stdout
    assert "[rule] Be brief." in cli("gotchas", "--preamble", "ls", "-la", cwd=project).stdout
    assert [path.name for path in project.iterdir()] == [".git"]


@pytest.mark.parametrize("content", [None, LINES + "[1]\n"])
def test_a_failed_import_does_not_exit_0(site, content):
    if content:
        (site.root / "rules.jsonl").write_text(content, encoding="utf-8")
    done = cli("gotchas", "--seed", "rules.jsonl", cwd=site.root)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "rules.jsonl" in done.stderr


quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["key", "prevention", "family", "severity"]), inner)
    ),
    max_leaves=6,
)


@quick
@given(st.lists(values, max_size=4))
def test_any_json_gives_rules_that_read_back_the_same(parts):
    rules = rulefile.from_json_lines("\n".join(map(json.dumps, parts))).rules
    again = rulefile.from_json_lines("\n".join(json.dumps(rule.to_data()) for rule in rules))
    assert again == rulefile.RuleFile(rules, [], 0)

import sys

import pytest

from failmem import Setting
from failmem._state.home import Home
from failmem._state.settings import CORE_SETTINGS, Settings
from tests.support import cli

DECLARED = [
    *CORE_SETTINGS,
    Setting(name="tips.most", default=3, minimum=1, project=True, help=""),
    Setting(name="tips.dirs", default=(), path=True, project=True, help=""),
    Setting(name="tips.url", default=None, help=""),
    Setting(name="tips.token", default=None, help=""),
]


@pytest.fixture
def load(home, project):
    def load(user="", of_project=""):
        home.mkdir(exist_ok=True)
        for path, text in ((home / "config.yaml", user), (project / ".failmem.yaml", of_project)):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Settings(DECLARED, Home(), project)

    return load


def test_each_layer_overrides_the_last(load, monkeypatch):
    assert load()["tips.most"] == 3
    assert load("tips: {most: 4}")["tips.most"] == 4
    assert load("tips: {most: 4}", "tips.most: 5")["tips.most"] == 5
    monkeypatch.setenv("FAILMEM_TIPS_MOST", "6")
    assert load("tips: {most: 4}", "tips.most: 5")["tips.most"] == 6


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffguard: true\r\n\r\njournal_days: 7\r\n",
        "---\nGuard: 'YES'  \nJournal-Days: \"7\" # a week\n",
        "guard: on\njournal_days: 7.0\ncategory:\n",
        "guard:\xa0true\njournal_days:\xa07\n",
    ],
)
def test_a_file_as_people_save_it(load, text):
    settings = load(text)
    assert (settings["guard"], settings["journal_days"]) == (True, 7)
    assert settings.problems == settings.unknown == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("guard: perhaps", "guard: expected true or false"),
        ("journal_days: 0", "journal_days: expected a whole number from 1 up"),
        ("journal_days: 1e30", "journal_days: expected a whole number from 1 to 1000000000"),
        ("journal_days: .nan", "journal_days: expected a whole number"),
        ("guard: true\n\tcategory: x", "line 2"),
        ("tips:\n  most: 4\nguard: on\ntips:\n  dirs: [a]", "line 4: tips stands twice"),
        ("guard: !!bool perhaps", "not plain YAML"),
        ("- guard", "expected lines of `name: value`"),
        ("guard: true".encode("utf-16"), "UTF-8"),
        ("a: &a [*a]", "Circular"),
        ("#" * 2_000_000, "at most 1,048,576 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_names_the_cause(load, text, cause):
    (problem,) = load(text).problems
    assert "config.yaml" in problem
    assert cause in problem


def test_a_project_sets_only_thresholds_and_its_own_paths(load, project, tmp_path):
    (project / "link").symlink_to(tmp_path)
    settings = load("", "guard: true\nplugins: {load: [evil]}\ntips: {dirs: [docs]}")
    assert (settings["guard"], settings["plugins.load"]) == (False, ())
    assert settings["tips.dirs"] == (str(project / "docs"),)
    assert len(settings.unknown) == 2
    for outside in ("..", "/etc", "~", "link"):
        settings = load("", f"tips: {{dirs: ['{outside}']}}")
        assert settings["tips.dirs"] == ()
        assert "outside the project" in settings.problems[0]


def test_a_command_gives_a_bad_setting_as_one_line(load, project, home):
    load("guard: perhaps")
    result = cli("install", "--dry-run", cwd=project)
    assert result.returncode == 1
    assert result.stderr == (
        f"failmem: {home}/config.yaml: guard: expected true or false, not 'perhaps'\n"
    )


def test_a_long_lived_memory_notices_a_change(memory, workspace, load):
    memory.session("s").after("one", exit_code=0)
    load("disable: true")
    memory.session("s").after("two", exit_code=0)
    assert [record.data["command"] for record in workspace.records("success")] == ["one"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tips.url", "postgresql://ada:changeme@db/memory"),
        ("tips.url", "host=db password=changeme"),
        ("tips.token", "k3Jd92mZq7Lw"),
    ],
)
def test_a_secret_is_not_cached_and_costs_no_parsing_until_used(
    load, home, project, monkeypatch, name, value
):
    assert load(f"tips.most: 4\n{name}: {value}\nunknown.{name}: {value}")[name] == value
    kept = "".join(path.read_text() for path in (home / "cache").rglob("*.json"))
    assert "tips.most" in kept
    assert value[-8:] not in kept
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "yaml", None)
        settings = Settings(DECLARED, Home(), project)
        assert settings["tips.most"] == 4
    assert settings[name] == value
    monkeypatch.setenv(settings.declared[name].variables[0], "other")
    assert Settings(DECLARED, Home(), project)[name] == "other"

import json
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import failmem
from failmem._state import folders, listing
from failmem_plugins.lessons import parser
from tests.lessons.files import held, lesson, shown, write
from tests.support import cli, git

FRONT = "match: {keywords: [frobnicate]}"
links = pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")


def sources(memory, **session):
    return [hint.source for hint in memory.session(**session).prompt("frobnicate").hints]


@pytest.mark.parametrize(
    "folder",
    [
        *("user/.config/gptme/lessons", "user/.agents/lessons", "user/.config/gptme/skills"),
        *("user/.claude/skills", "user/.agents/skills", "project/lessons/deep/down"),
        *("project/.gptme/lessons", "project/skills", "project/.gptme/skills", "project/.cursor"),
    ],
)
def test_the_usual_folders(tmp_path, memory, monkeypatch, project, folder):
    assert not sources(memory)
    path = write(tmp_path / folder / "a.md", FRONT)
    assert sources(memory) == [str(path)]
    monkeypatch.setenv("FAILMEM_LESSONS_DISCOVER", "false")
    with failmem.Memory(project) as narrow:
        assert not sources(narrow)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("project/gptme.toml", '\ufeff[lessons]\r\ndirs = ["my notes"]'),
        ("project/.failmem.yaml", "lessons:\n  dirs: [my notes]"),
        ("user/.config/gptme/config.toml", '[lessons]\ndirs = "~/../project/my notes"'),
        ("home/config.yaml", "lessons:\n  dirs: [../project/my notes]"),
    ],
)
def test_a_configured_folder_counts_from_the_next_event(tmp_path, project, memory, file, text):
    path = write(project / "my notes/a.md", FRONT)
    assert not sources(memory)
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(text, encoding="utf-8", newline="")
    assert sources(memory) == [str(path)]


def test_gptmes_extra_folders(tmp_path, memory, monkeypatch):
    paths = [write(tmp_path / name / f"{name}.md", FRONT) for name in "ab"]
    monkeypatch.setenv("GPTME_LESSONS_EXTRA_DIRS", os.pathsep.join(str(p.parent) for p in paths))
    assert sorted(sources(memory)) == list(map(str, paths))


def test_a_projects_settings_cannot_point_out_of_it(tmp_path, project, memory, run):
    write(tmp_path / "elsewhere/a.md", FRONT)
    (project / "gptme.toml").write_text('[lessons]\ndirs = ["../elsewhere"]')
    assert not sources(memory)
    assert "../elsewhere lies outside the project" in run("lessons", "lint")[1]


def test_the_earlier_folder_wins_even_with_a_copy_that_is_off(project, user, memory):
    later = lesson(project, "git/a", "frobnicate")
    earlier = write(user / ".agents/lessons/git/a.md", FRONT)
    assert sources(memory) == [str(earlier)]
    write(earlier, FRONT + "\nstatus: Deprecated")
    assert not sources(memory)
    earlier.unlink()
    assert sources(memory) == [str(later)]
    write(user / ".agents/lessons/archive/a.md", FRONT)
    assert not sources(memory)


def test_an_archived_copy_does_not_hide_the_lesson_beside_it(project, memory):
    lesson(project, "archive/b", "frobnicate")
    path = lesson(project, "b", "frobnicate")
    assert sources(memory) == [str(path)]


@links
def test_a_file_is_read_once_however_it_is_linked(project, memory):
    path = lesson(project, "git/a", "frobnicate")
    (project / "lessons/again").symlink_to(path.parent)
    (project / "lessons/git/loop").symlink_to(project / "lessons")
    (project / "lessons/gone.md").symlink_to(project / "nowhere")
    (project / "skills").mkdir()
    (project / "skills/b.md").symlink_to(path)
    os.mkfifo(project / "lessons/pipe.md")
    os.mkfifo(project / ".cursor")
    assert sources(memory) == [str(path)]


@pytest.mark.parametrize(
    ("folder", "loaders"),
    [(".claude", {"claude-code"}), (".agents", {"codex", "gemini"}), (".config/gptme", set())],
)
def test_a_skill_that_the_runtime_loads_is_left_to_it(user, memory, folder, loaders):
    write(user / folder / "skills/frobnicate/SKILL.md", "name: frobnicate")
    for runtime in ("claude-code", "codex", "gemini", "gptme"):
        advice = memory.session(runtime=runtime).prompt("frobnicate")
        expected = ([], {"frobnicate": "native"}) if runtime in loaders else (["frobnicate"], {})
        assert (shown(advice), held(advice)) == expected


def test_so_is_one_that_it_has_a_copy_of(project, memory):
    write(project / "skills/frobnicate/SKILL.md", "name: frobnicate")
    shutil.copytree(project / "skills", project / ".claude/skills")
    assert not sources(memory, runtime="claude-code")
    assert sources(memory, runtime="codex")


def test_an_index_json_supplies_what_a_skill_leaves_out(project, memory):
    (project / "skills/x").mkdir(parents=True)
    (project / "skills/x/SKILL.md").write_text("# Bare\nNo front matter.")
    assert not sources(memory)
    skill = {"name": "x-ray", "path": "x", "keywords": ["frobnicate"]}
    (project / "skills/index.json").write_text(json.dumps({"skills": [7, skill]}))
    assert sources(memory)
    (project / "skills/index.json").write_text(
        json.dumps({"skills": [skill | {"status": "archived"}]})
    )
    assert not sources(memory)


def test_each_worktree_has_its_own_lessons(tmp_path, project, memory):
    lesson(project, "a", "frobnicate")
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    git(project, "worktree", "add", tmp_path / "other")
    lesson(tmp_path / "other", "a", "twiddle")
    with failmem.Memory(tmp_path / "other") as other:
        assert (bool(memory.recall("frobnicate")), bool(other.recall("frobnicate"))) == (
            True,
            False,
        )
        assert (bool(memory.recall("twiddle")), bool(other.recall("twiddle"))) == (False, True)


def settle(memory):
    """Let the stamps age, and the watch begin."""
    time.sleep(0.05)
    for _ in range(4):
        memory.recall("frobnicate")


@pytest.fixture(params=["stat", "watch", "no watches left"])
def crowded(request, project, memory, monkeypatch):
    """A long-lived memory with enough lessons to be worth watching."""
    monkeypatch.setattr(listing, "_TRUST_SECONDS", 600)
    if request.param == "stat":
        monkeypatch.setattr(listing, "_WORTH_WATCHING", 10**9)
    elif request.param == "no watches left":

        def refuse(*_):
            raise OSError(28, "No space left on device")

        monkeypatch.setattr(pytest.importorskip("inotify_simple").INotify, "add_watch", refuse)
    for number in range(40):
        lesson(project, f"many/n{number}", f"word{number}")
    return memory


def test_every_kind_of_change_counts_at_the_next_event(project, crowded):
    path = lesson(project, "many/a", "frobnicatx")
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns

    def edit_keeping_size_and_time():
        lesson(project, "many/a", "frobnicate")
        os.utime(path, ns=times)

    def replace_the_folder():
        (project / "lessons").rename(project / "old")
        lesson(project, "fresh", "frobnicate")

    for change, expected in [
        (edit_keeping_size_and_time, ["many/a"]),
        (lambda: path.rename(path.with_name("b.md")), ["many/b"]),
        (lambda: path.with_name("b.md").unlink(), []),
        (lambda: lesson(project, "new/deep/c", "frobnicate"), ["new/deep/c"]),
        (lambda: lesson(project, "new/deep/c", "frobnicate", more="status: archived"), []),
        (replace_the_folder, ["fresh"]),
        (lambda: shutil.rmtree(project / "lessons"), []),
    ]:
        settle(crowded)
        change()
        assert shown(crowded.recall("frobnicate")) == expected


@links
def test_a_change_behind_a_link_counts(tmp_path, project, crowded):
    target = write(tmp_path / "shared/a.md", "match: {keywords: [other]}")
    (project / "lessons/a.md").symlink_to(target)
    settle(crowded)
    write(target, FRONT)
    assert shown(crowded.recall("frobnicate")) == ["a"]


def test_two_quick_edits_of_one_size_both_count(project, memory):
    for word in ["aaaa", "bbbb"] * 10:
        lesson(project, "a", word)
        assert shown(memory.recall(word)) == ["a"]


def test_a_deleted_index_is_filled_again(project, home, crowded):
    lesson(project, "a", "frobnicate")
    settle(crowded)
    crowded.close()
    shutil.rmtree(home / "cache")
    assert shown(crowded.recall("frobnicate")) == ["a"]


@pytest.mark.skipif(sys.platform != "linux", reason="inotify")
def test_a_quiet_folder_is_not_looked_at_again(project, memory, monkeypatch):
    monkeypatch.setattr(listing, "_TRUST_SECONDS", 600)
    for number in range(40):
        lesson(project, f"n{number}", f"word{number}")
    settle(memory)
    looks = []
    monkeypatch.setattr(listing, "signature", lambda *given: looks.append(given))
    assert shown(memory.recall("word7")) == ["n7"]
    assert not looks


def test_a_new_process_reads_only_what_changed(project, memory, monkeypatch):
    for name in "abc":
        lesson(project, name, "frobnicate")
    settle(memory)
    read, real = [], parser.read
    monkeypatch.setattr(parser, "read", lambda *given: read.append(given[1]) or real(*given))
    lesson(project, "b", "twiddle")
    with failmem.Memory(project) as fresh:
        assert sorted(shown(fresh.recall("frobnicate"))) == ["a", "c"]
    assert read == ["b.md"]


def test_indexing_goes_on_in_steps_and_an_edit_goes_first(
    project, user, memory, workspace, monkeypatch
):
    monkeypatch.setattr(folders, "_STEP_SECONDS", 600)
    for number in range(100):
        write(user / f".agents/lessons/n{number:02}.md", f"match: {{keywords: [word{number}]}}")
    write(user / ".agents/lessons/z.md", FRONT + "\nsession_categories: [code]")
    lesson(project, "z", "frobnicate")
    time.sleep(0.05)
    workspace.step_seconds = 0
    session = memory.session()
    assert shown(session.prompt("word0 word99 frobnicate")) == ["n00"]
    write(user / ".agents/lessons/n98.md", "match: {keywords: [twiddle]}")
    assert shown(session.prompt("twiddle word99")) == ["n98"]
    later = [shown(session.prompt("word99 frobnicate")) for _ in range(3)]
    assert later == [[], ["n99"], []]


def test_a_folder_past_the_limit_says_so(project, run, monkeypatch):
    monkeypatch.setattr(listing, "ENTRIES_LIMIT", 3)
    for name in "abcde":
        lesson(project, name, "frobnicate")
    assert "only its first 3 entries are read" in run("lessons", "lint")[1]


def test_processes_that_index_at_once_leave_a_sound_index(project, memory, home, tmp_path):
    for number in range(120):
        lesson(
            project, f"n{number}", f"word{number}", title=f"Subject{number} of topic{number % 9}"
        )
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda n: cli("recall", f"word{n}", cwd=project).stdout, range(4))
    assert all("Take care" in answer for answer in answers)
    assert not (home / "errors.jsonl").exists()
    with failmem.Memory(project, home=tmp_path / "alone") as alone:
        assert alone.recall("subject7 topic7").hints == memory.recall("subject7 topic7").hints != ()


@pytest.mark.skipif(sys.platform == "win32", reason="fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_does_not_take_the_news_of_a_change(project, crowded):
    settle(crowded)
    lesson(project, "a", "frobnicate")
    if not (child := os.fork()):
        os._exit(shown(crowded.recall("frobnicate")) != ["a"])
    assert os.waitpid(child, 0)[1] == 0
    assert shown(crowded.recall("frobnicate")) == ["a"]

import json

import pytest

import failmem
from failmem._pipeline.dispatch import dispatch
from tests.lessons.files import held, lesson, shown, write
from tests.support import stored

VENV = """## Rule
Activate the virtual environment before installing packages.

## Detection
- pip refuses with an externally managed environment
"""


@pytest.mark.parametrize(
    ("keyword", "text", "fires"),
    [
        ("merge conflict", "a MERGE\n  conflict!", True),
        ("merge conflict", "emerge conflicted", False),
        ("rebas*", "while rebasing", True),
        ("rebas*", "a prebase", False),
        ("*error", "a KeyError here", True),
        ("*error", "two keyerrors", False),
        ("git * --force", "git push --force", True),
        ("a*b*c", "axxbyyc", True),
        ("a*b*c", "axx byyc", False),
        ("add .", "add . && go", True),
        ("add .", "add .gitignore", False),
        ("fatal:", "fatal:bad", True),
        ("c++", "in C++17", True),
        ("--no-verify", "x --no-verify", True),
        ("push --force", "git push --force-with-lease", False),
        ("* --force", "git push --force-with-lease", False),
        ("--force", "git push --force=yes", True),
        ("-f", "rm --f", False),
        ("-rf", "see self-rf", False),
        ("force", "a force-push", True),
        ("token", "NOTION_TOKEN", False),
        ("Straße", "STRASSE", True),
        ("caf\u00e9", "cafe\u0301", True),
        ("won't start", "it won’t start", True),
        ("部署", "请部署网站", True),
        ("gh", "gh pr list", True),
    ],
)
def test_keywords(project, memory, keyword, text, fires):
    lesson(project, "a", keyword)
    matched = [label for hint in memory.recall(text).hints for label in hint.matched_by]
    assert (f"keyword:{keyword}" in matched) == fires


@pytest.mark.parametrize(
    ("typed", "keywords"),
    [
        ("[*error, rebas*]", ["*error", "rebas*"]),
        ("[a,\n    @bot review, 'b, *c']", ["a", "@bot review", "b, *c"]),
        ("*error", ["*error"]),
        ("\n  - @bot\n  - `make`\n  - !important", ["@bot", "`make`", "!important"]),
        ("[“merge conflict”, ‘rebase’]", ["merge conflict", "rebase"]),
    ],
)
def test_keywords_as_people_type_them(project, memory, run, typed, keywords):
    write(project / "lessons/a.md", f"match:\n  keywords: {typed}\n  session_categories: [code]")
    (listed,) = json.loads(run("lessons", "list", "--json")[1])
    assert [trigger["value"] for trigger in listed["triggers"]] == keywords
    assert listed["session_categories"] == ["code"]


def test_an_unquoted_exclusion_in_a_list_of_globs_holds(project, memory):
    write(project / ".cursor/go.mdc", "globs:\n  - '*.go'\n  - !vendor/**")
    assert memory.session().read(["cmd/a.go"])
    assert not memory.session().read(["vendor/x/a.go"])


def test_prompts_commands_and_failures_are_matched_but_not_what_a_success_prints(project, memory):
    lesson(project, "a", "frobnicate")
    assert memory.session().prompt("frobnicate")
    assert memory.session().before("frobnicate -x")
    assert memory.session().after("frobnicate -x", exit_code=0)
    assert memory.session().after("make", exit_code=0, description="Frobnicate the tree")
    assert memory.session().after("make", exit_code=2, output="cannot frobnicate")
    assert memory.session().read(["frobnicate.py"])
    assert not memory.session().after("cat notes", exit_code=0, output="frobnicate")


def test_an_exit_that_is_an_answer_is_matched_and_not_stored(project, memory, home):
    lesson(project, "a", "nothing added to commit")
    output = "nothing added to commit but untracked files present"
    assert memory.session().after("git commit", exit_code=1, output=output)
    assert "untracked" not in str(stored(home))


def test_what_the_assistant_said_and_its_tool(project, workspace):
    lesson(project, "word", "frobnicate")
    lesson(project, "tool", tools=["ipython"])
    said = {"kind": "said", "session": "s", "folder": str(project)}
    words = failmem.Event(**said, prompt="I will frobnicate it")
    tool = failmem.Event(**said, run=failmem.Run("", tool="ipython"))
    assert shown(dispatch(workspace, "gptme", words)) == ["word"]
    assert shown(dispatch(workspace, "gptme", tool)) == ["tool"]


def test_a_tool_has_one_meaning_under_every_runtimes_name(project, memory):
    lesson(project, "bash", tools="Bash")
    lesson(project, "patch", tools=["patch"])
    assert shown(memory.session().before("ls")) == ["bash"]
    assert shown(memory.session().edited(["a.py"])) == ["patch"]
    assert not memory.session().prompt("bash patch")


def test_patterns_see_lines(project, memory):
    lesson(project, "a", patterns=[r"^exit code \d+$", "one|other thing"])
    assert memory.recall(output="failed\nExit code 12\nbye")
    assert memory.recall("the other thing")
    assert not memory.recall("the exit code 12")


def test_a_skill_fires_on_its_name_unless_only_people_may_call_it(project, memory):
    write(project / "skills/fill-pdf/SKILL.md", "name: fill-pdf")
    write(
        project / "skills/ship/SKILL.md",
        "name: ship\ndescription: Release to production now\ndisable-model-invocation: true",
    )
    for text in ("use fill-pdf", "Fill PDF now", "fillpdf"):
        assert shown(memory.recall(text)) == ["fill-pdf"]
    assert not memory.recall("ship: release to production now")


def test_globs_see_files_that_a_prompt_or_command_names(project, memory):
    write(project / ".cursor/go.mdc", "globs: [**/*.go, !vendor/**]")
    (project / "cmd").mkdir()
    (project / "cmd/main.go").touch()
    assert memory.session().prompt("write server.go.")
    assert memory.session().after("sed -n 1,9p main.go", exit_code=0, cwd=project / "cmd")
    assert not memory.session().after("python -c 'self.go'", exit_code=0)
    assert not memory.session().read(["vendor/x/a.go"])


def test_a_topic_needs_no_keyword(project, memory):
    lesson(project, "venv", "pep 668", title="Use a virtual environment", body=VENV)
    lesson(project, "other", "flaky test", title="Rerun once")
    (hint,) = memory.recall("pip says my env is externally managed").hints
    assert (hint.id, hint.matched_by[0][:6]) == ("venv", "topic:")
    assert not memory.recall("what is the weather in a virtual world")


def test_the_cause_of_a_failure_is_found_in_a_long_output(project, memory):
    body = "## Detection\n- the registry answers with a rate limit"
    lesson(project, "a", "toomanyrequests", title="Registry rate limit", body=body)
    noise = [f"layer{n} part{n} step{n} waiting" for n in range(40)]
    output = "\n".join([*noise[:20], "error: 429 registry rate limit exceeded", *noise[20:]])
    assert shown(memory.session().after("make", exit_code=2, output=output)) == ["a"]


def test_source_code_in_an_output_is_not_taken_for_its_cause(project, memory):
    body = "## Detection\n- the registry answers with a rate limit"
    lesson(project, "a", "toomanyrequests", title="Registry rate limit", body=body)
    code = [f"    layer{n} = part{n}(step{n})" for n in range(40)]
    output = "\n".join([*code, "    log('error: 429 registry rate limit exceeded')"])
    assert not memory.session().after("make", exit_code=2, output=output)


@pytest.mark.parametrize(
    "command",
    [
        "grep -r 'virtual environment' docs | head",
        "git log --grep virtual-environment",
        "git commit -m 'Explain the virtual environment for pip'",
        "tee a <<EOF\nactivate the virtual environment\nEOF",
        "vim virtual_environment.md",
    ],
)
def test_what_a_command_merely_mentions_is_not_its_topic(project, memory, command):
    lesson(project, "venv", "pep 668", title="Use a virtual environment", body=VENV)
    assert not memory.recall(command=command)
    assert memory.recall(command="pip install --externally-managed requests")


def test_the_threshold_is_a_setting(project, memory):
    lesson(project, "venv", "pep 668", title="Use a virtual environment", body=VENV)
    (project / ".failmem.yaml").write_text("lessons:\n  threshold: 9\n")
    assert not memory.recall("pip says my env is externally managed")
    assert memory.recall("pep 668")


def test_a_lesson_too_long_gives_its_rule_and_path(project, memory):
    body = "Intro.\n\n## Rule\nLook first.\n\n## More\n" + "word " * 3000
    path = lesson(project, "a", "frobnicate", body=body)
    (hint,) = memory.recall("frobnicate").hints
    assert hint.text == f"Look first.\n\nRead the whole lesson in {path}"


def test_an_event_stays_within_its_characters(project, memory):
    for name in "abc":
        lesson(
            project, name, "frobnicate", body="## Rule\nLook first.\n\n## More\n" + "word " * 800
        )
    advice = memory.recall("frobnicate")
    assert len(advice.text) <= 6000
    assert ["Read the whole" in hint.text for hint in advice.hints] == [False, True, True]


def test_twenty_a_session(project, memory):
    for number in range(25):
        lesson(project, f"n{number}", "frobnicate")
    session = memory.session()
    answers = [session.prompt("frobnicate") for _ in range(9)]
    assert sum(len(advice.hints) for advice in answers) == 20
    assert list(held(answers[-1]).values()).count("budget") == 5


def test_category_and_harness(project, memory):
    more = "metadata:\n  harness: Claude Code, gemini-cli"
    lesson(project, "a", "frobnicate", session_categories="Code, review", more=more)

    def fate(category, runtime):
        advice = memory.session(category=category, runtime=runtime).prompt("frobnicate")
        return held(advice).get("a", "shown" if advice else None)

    assert fate("code", "claude-code") == fate("REVIEW", "gemini") == "shown"
    assert fate("cleanup", "gemini") == fate(None, "gemini") == "category"
    assert fate("code", "codex") == "runtime"


def test_every_decision_is_logged(project, memory, home):
    lesson(project, "a", "frobnicate")
    lesson(project, "b", patterns=["frob"], session_categories=["code"])
    memory.session(category="cleanup", runtime="codex").prompt("frobnicate")
    (record,) = stored(home, "decision")
    assert (record["runtime"], record["data"]["category"]) == ("codex", "cleanup")
    first, second = record["data"]["hints"]
    assert (first["shown"], first["matched_by"]) == (True, ["keyword:frobnicate"])
    assert second["reason"] == "category: only for code, and this session is cleanup"
    assert (second["score"], second["matched_by"]) == (2, ["pattern:frob"])


def test_a_lesson_is_not_matched_on_what_was_injected(project, memory):
    lesson(project, "a", "frobnicate", body="Never twiddle.")
    lesson(project, "b", "twiddle")
    session = memory.session()
    assert not session.prompt(session.prompt("frobnicate").text + " go on")


def test_a_secret_in_a_lesson_is_neither_shown_nor_indexed(project, memory, home):
    secret = "ghp_" + "a1B2c3" * 6
    lesson(project, "a", "frobnicate", secret, body=f"Use {secret}.", more=f"description: {secret}")
    advice = memory.recall("frobnicate")
    memory.close()
    files = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert advice
    assert secret not in advice.text
    assert secret[4:].lower().encode() not in files.lower()


def test_guard_mode_denies_for_a_keyword_but_not_for_a_tool(project, monkeypatch):
    lesson(project, "word", "frobnicate")
    lesson(project, "tool", tools=["shell"])
    with failmem.Memory(project) as memory:
        assert not memory.session().before("frobnicate").deny
    monkeypatch.setenv("FAILMEM_GUARD_CURATED", "1")
    with failmem.Memory(project) as memory:
        session = memory.session()
        assert not session.before("ls").deny
        assert session.before("frobnicate").deny
        assert not session.before("frobnicate").deny


@pytest.mark.parametrize(
    "name", ["git/Rebase", "rebase", "REBASE.md", "lessons/git/rebase.md", "L-7"]
)
@pytest.mark.parametrize("variable", ["HOLDOUT_LESSONS", "GPTME_LESSONS_HOLDOUT"])
def test_a_holdout_is_named_in_any_usual_way(project, monkeypatch, variable, name):
    lesson(project, "git/rebase", "frobnicate", more="id: l-7")
    lesson(project, "git/prerebase", "frobnicate")
    monkeypatch.setenv(variable, f"other, {name}")
    with failmem.Memory(project) as memory:
        advice = memory.session().prompt("frobnicate")
    assert (shown(advice), held(advice)) == (["git/prerebase"], {"git/rebase": "holdout"})


def test_among_a_few_lessons_two_stray_words_are_not_a_topic(project, memory):
    lesson(project, "a", "pep 668", title="Shared branches need protection")
    assert not memory.recall("protection money is shared out")
    assert memory.recall("which protection do shared branches have")


def test_among_a_few_lessons_the_words_of_the_trade_are_not_a_topic(project, memory):
    body = "## Context\nWhen you push a branch to GitHub and open a PR from a fork, for review."
    lesson(project, "a", "pep 668", title="A fork's PR gets no secrets", body=body)
    assert not memory.recall("review the GitHub PR before you push")
    assert memory.recall("why are the secrets empty in the PR from my fork")


def test_a_command_is_found_by_a_lessons_example(project, memory):
    body = "## Pattern\n```sh\nterraform state rm aws_instance.web\nterraform state pull\n```"
    lesson(project, "a", "pep 668", title="Back up first", body=body)
    assert memory.recall(command="terraform state rm module")

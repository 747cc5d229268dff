"""Small made-up histories, each with what a new session should then hear. No command is run.

A story has `files`, `sessions` of steps, and `then`. The expectations are model-labelled.
"""

import json
import shutil
from pathlib import Path

import pytest

import failmem
from tests.support import DAY, HOUR

STORIES = [
    pytest.param(story, id=f"{path.stem}-{story['name']}")
    for path in sorted((Path(__file__).parent / "stories").glob("*.jsonl"))
    for story in map(json.loads, path.read_text(encoding="utf-8").splitlines())
]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    if text.startswith("#!"):
        path.chmod(0o755)


def take(step, session, project):
    if "run" in step:
        (cwd := project / step.get("cwd", ".")).mkdir(parents=True, exist_ok=True)
        return session.after(step["run"], exit_code=step["exit"], output=step["output"], cwd=cwd)
    if "prompt" in step:
        session.prompt(step["prompt"])
    elif "edit" in step:
        write(project / step["edit"], step.get("text", "changed\n"))
        session.edited([project / step["edit"]])
    elif "write" in step:
        write(project / step["write"], step["text"])
    elif "remove" in step:
        shutil.rmtree(project / step["remove"])
    return None


@pytest.mark.parametrize("story", STORIES)
def test_a_new_session_hears_what_it_should(story, memory, project, clock):
    for name, text in story.get("files", {}).items():
        write(project / name, text)
    for number, steps in enumerate(story["sessions"]):
        session = memory.session(f"s{number}")
        for step in steps:
            clock.advance(20 + step.get("days", 0) * DAY)
            take(step, session, project)
        clock.advance(26 * HOUR)

    then, session, silent = story["then"], memory.session("last"), failmem.Advice()
    briefing = session.start()
    before = session.before(then["before"], cwd=project) if "before" in then else silent
    again = take(story["sessions"][0][0], session, project) if then.get("again") else silent
    fixes = [h.fix for h in before.hints + again.hints if h.fix and h.fix != then.get("before")]
    everything = "\n".join([briefing.text, before.text, again.text, *fixes]).lower()

    for text in then.get("has", ()):
        assert text.lower() in briefing.text.lower()
    for text in then.get("lacks", ()):
        assert text.lower() not in everything
    assert bool(before) == then.get("warns", bool(before)), before.text
    assert len(briefing.hints) <= then.get("lines", len(briefing.hints))
    assert "fix_has" not in then or any(then["fix_has"] in fix for fix in fixes)
    assert not (then.get("no_fix") and fixes)

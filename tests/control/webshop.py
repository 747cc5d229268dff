"""Ten made-up weeks of agents at work on a web shop, sent through the real pipeline.

The report's tests and its picture use them. For the first four weeks failmem is not installed, and
learns from transcripts afterwards.
"""

# ruff: noqa: E501 - a row a line reads best
import os
import random
from unittest import mock

import failmem
from benchmarks.transcripts import WRITERS
from tests.support import DAY, cli

# Each with the chance that a session makes it, and what works instead.
MISTAKES = [
    (0.5, "python manage.py test", 127, "bash: python: command not found", "python3 manage.py test"),
    (0.35, "npm run tests", 1, 'npm error Missing script: "tests"', "npm run test:unit"),
    (0.25, "docker-compose up -d", 127, "bash: docker-compose: command not found", "docker compose up -d"),
    (0.15, "ruff check --select-all .", 2, "error: unexpected argument '--select-all' found", "ruff check --select ALL ."),
    (0.12, "make migrate", 2, "make: *** No rule to make target 'migrate'.  Stop.", "make db-migrate"),
]  # fmt: skip
WORK = [
    (0.8, "pytest tests/test_cart.py", 1, "FAILED tests/test_cart.py::test_total - assert 18 == 20"),
    (0.4, "npx tsc --noEmit", 2, "src/cart.ts(4,7): error TS2322: Type 'string' is not assignable to type 'number'."),
    (0.1, "git fetch", 128, "fatal: unable to access: Could not resolve host: git.example.com"),
]  # fmt: skip
LESSONS = {
    "migrations": ("Write a reversible migration", "migration", "code"),
    "prices": ("Keep prices in whole cents", "price", "code"),
    "releases": ("Tag a release from a clean main", "release", "release"),
}
PROMPTS = ["Add a migration for coupons", "Fix the price rounding", "Prepare the release notes"]


def build(project, clock, sessions=200):
    chance, end = random.Random(4), clock()
    (project / "lessons").mkdir()
    for name, (title, keyword, category) in LESSONS.items():
        front = f"match:\n  keywords: [{keyword}]\n  session_categories: [{category}]"
        (project / f"lessons/{name}.md").write_text(f"---\n{front}\n---\n# {title}\nAlways.\n")
    times = sorted(end - chance.uniform(0.1, 70) * DAY for _ in range(sessions))
    past = [time for time in times if time < end - 42 * DAY]
    for number, time in enumerate(past):
        log = WRITERS["claude-code"](project.parent / "past", project, f"past-{number}", time)
        for run in _runs(chance, briefing=""):
            log.run(*run)
    cli("learn", project.parent / "past", cwd=project, check=True)
    withholding = mock.patch.dict(os.environ, LESSON_DROPOUT_EPSILON="0.2")
    with withholding, failmem.Memory(project, clock=clock) as memory:
        for number, clock.time in enumerate(times[len(past) :]):
            runtime = chance.choice(["claude-code", "claude-code", "codex"])
            category = chance.choice(["code", "code", "release"])
            session = memory.session(f"live-{number}", runtime=runtime, category=category)
            briefing = session.start().text
            session.prompt(chance.choice(PROMPTS))
            for command, exit_code, output in _runs(chance, briefing):
                clock.advance(20)
                session.after(command, exit_code=exit_code, output=output)
            session.end()
    clock.time = end


def _runs(chance, briefing):
    for odds, command, exit_code, output, fixed in MISTAKES:
        if chance.random() < odds:
            if f"`{command.split()[0]}" not in briefing or chance.random() < 0.1:
                yield command, exit_code, output
            yield fixed, 0, ""
    for odds, command, exit_code, output in WORK:
        if chance.random() < odds:
            yield command, exit_code, output
        yield command, 0, ""
    for _ in range(chance.randrange(8, 24)):
        yield chance.choice(["git status", "git diff", "ls src", "git log -5"]), 0, ""

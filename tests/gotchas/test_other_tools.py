"""Histories with Go, Cargo, Docker, Kubernetes, Maven, pnpm, uv and macOS's tools."""

import pytest

from tests.gotchas.agent import NO_NUMPY, OFFLINE
from tests.support import DAY, HOUR

NO_APP = "E   ModuleNotFoundError: No module named 'app'"
NO_LINT = 'npm error Missing script: "lint"'
BSD_CAT = "cat: illegal option -- A"


def missing(program):
    return f"zsh: command not found: {program}"


@pytest.mark.parametrize(
    ("failed", "error", "worked", "asked", "fix"),
    [
        (
            "docker compose up -d",
            "docker: 'compose' is not a docker command.",
            "docker-compose up -d",
            "docker compose logs api",
            "docker-compose logs api",
        ),
        (
            "docker exec -it db ls",
            "the input device is not a TTY",
            "docker exec -i db ls",
            "docker exec -it api env",
            "docker exec -i api env",
        ),
        (
            "grep -P 'a+' f",
            "grep: invalid option -- P",
            "ggrep -P 'a+' f",
            "grep -oP b g",
            "ggrep -oP b g",
        ),
        (
            "kubectl version --short",
            "error: unknown flag: --short",
            "kubectl version",
            "kubectl version --short --client",
            "kubectl version --client",
        ),
        (
            "go test -race ./...",
            "go: -race requires cgo; enable cgo by setting CGO_ENABLED=1",
            "CGO_ENABLED=1 go test -race ./...",
            "go test -race ./pkg",
            "CGO_ENABLED=1 go test -race ./pkg",
        ),
        (
            "sha256sum a.tgz",
            missing("sha256sum"),
            "shasum -a 256 a.tgz",
            "sha256sum b.zip",
            "shasum -a 256 b.zip",
        ),
        (
            "uv run pytest",
            "error: Failed to spawn: `pytest`\n  Caused by: No such file or directory (os error 2)",
            "uv run --extra dev pytest",
            "uv run pytest tests/a.py",
            "uv run --extra dev pytest tests/a.py",
        ),
        (
            "cargo build",
            missing("cargo"),
            'source "$HOME/.cargo/env" && cargo build',
            "cargo test",
            'source "$HOME/.cargo/env" && cargo test',
        ),
        ("ls | cat -A", BSD_CAT, "ls | cat -v", "cat -A f", "cat -v f"),
        ("mvn test", missing("mvn"), "./mvnw test", "mvn verify", "./mvnw verify"),
        ("npm run lint", NO_LINT, "npm run lint:fix", "npm run lint", None),
        ("mvn test", missing("mvn"), "./mvnw test", "cd api && mvn test", None),
    ],
)
def test_what_is_carried_over(agent, failed, error, worked, asked, fix):
    first = agent()
    first.fails(failed, error)
    first.runs(worked)
    assert [hint.fix for hint in agent().asks(asked).hints] == [fix]


@pytest.mark.parametrize(
    ("failed", "worked"),
    [
        ("kubectl delete deploy web", "kubectl delete deploy web --context live"),
        ("kubectl delete deploy web", "kubectl delete deploy web -n shop"),
        ("aws s3 rm s3://b/x", "AWS_PROFILE=live aws s3 rm s3://b/x"),
        ("rake db:migrate", "RAILS_ENV=production rake db:migrate"),
        ("docker compose down", "docker compose down --volumes"),
        ("npx prisma db push", "npx prisma db push --accept-data-loss"),
        ("npx jest", "npx jest -u"),
        ("./gradlew build", "./gradlew build -x lint"),
    ],
)
def test_a_fix_neither_aims_elsewhere_nor_loses_data(agent, failed, worked):
    first = agent()
    first.fails(failed, "error: current-context is not set")
    first.runs(worked)
    assert "What worked" not in agent().briefing.text


def test_a_flag_with_another_value_is_the_fix_too(agent):
    first = agent()
    first.fails("cargo run", "error: could not determine which binary to run. Use `--bin`", 101)
    first.runs("cargo run --bin a")
    assert agent().fix_for("cargo run") == "cargo run --bin a"
    assert not agent().asks("cargo run --bin b").hints


@pytest.mark.parametrize(
    ("failed", "error", "worked", "later"),
    [
        ("pytest t", NO_APP, "PYTHONPATH=src pytest t", NO_APP),
        ("pytest", missing("pytest"), "python3 -m pytest", "python3: No module named pytest"),
        ("mvn test", missing("mvn"), "./mvnw test", "zsh: no such file or directory: ./mvnw"),
    ],
)
def test_a_fix_that_has_failed_since_is_withdrawn(agent, failed, error, worked, later):
    first = agent()
    first.fails(failed, error)
    first.runs(worked)
    assert agent().fix_for(failed) == worked
    assert "What worked" not in agent().fails(worked, later).text
    assert "What worked" not in agent().briefing.text
    again = agent()
    again.fails(failed, error)
    again.runs(worked)
    assert agent().fix_for(failed) == worked


def test_a_flag_that_another_program_refuses_does_not_get_the_old_fix(agent):
    first = agent()
    first.fails("cat -A f", BSD_CAT)
    first.runs("cat -vet f")
    assert not agent().fails("cat -A g", "error: unexpected argument '-A' found").hints[0].fix
    assert agent().fails("cat -A g", BSD_CAT).hints[0].fix == "cat -vet g"


@pytest.mark.parametrize("steps", [["{}", "pytest"], ["{} && pytest", "pytest -x", "pytest"]])
def test_a_shell_that_was_set_up_teaches_the_step_and_retires_nothing(agent, steps):
    activate = "source .venv/bin/activate"
    first = agent()
    first.fails("pytest", missing("pytest"), 127)
    for step in steps:
        first.runs(step.format(activate))
    assert not first.asks("pytest").hints
    assert agent().fix_for("pytest -q") == f"{activate} && pytest -q"


@pytest.mark.parametrize(
    "runner", ["npm --prefix ui", "pnpm -C ui", "pnpm --filter ui", "yarn --cwd ui"]
)
def test_a_script_is_missing_only_where_the_runner_was_pointed(agent, runner):
    agent().fails(f"{runner} run lint", NO_LINT)
    assert agent().asks(f"{runner} run lint").hints
    assert not agent().asks(f"{runner.split()[0]} run lint").hints


@pytest.mark.parametrize(
    ("command", "error", "file", "text"),
    [
        ("npm run lint", NO_LINT, "package.json", '\ufeff{"scripts": {"%s": "eslint ."}}'),
        ("make lint", "make: *** No rule to make target 'lint'.  Stop.", "Makefile", "%s: a\r\n"),
    ],
)
def test_a_script_that_has_been_written_is_not_missing(agent, project, command, error, file, text):
    agent().fails(command, error)
    (project / file).write_text(text % "other", encoding="utf-8")
    assert agent().briefing.hints
    (project / file).write_text(text % "lint", encoding="utf-8")
    assert not agent().briefing.hints
    assert not agent().asks(command).hints


def test_a_system_package_need_not_be_called_for_its_program(agent):
    first = agent()
    first.fails("rg a", missing("rg"), 127)
    agent().runs("brew install jq")
    assert agent().briefing.hints
    first.runs("brew install ripgrep")
    assert not agent().briefing.hints


def test_an_endpoint_is_the_same_whatever_its_numbers(agent):
    for number in (111, 222):
        agent().fails(f"gh api repos/o/r/comments/{number}/replies", "gh: Not Found (HTTP 404)")
    assert "`gh api repos/o/r/comments/N/replies`" in agent().briefing.text
    session = agent()
    session.edits("a.py")
    assert session.asks("gh api repos/o/r/comments/333/replies").hints
    assert not agent().asks("gh api repos/o/r/comments/333").hints


def test_a_script_that_was_rewritten_does_not_show_that_its_module_is_there(agent, project):
    for _ in range(2):
        session = agent()
        session.fails("python3 probe.py", NO_NUMPY)
        session.edits(project / "probe.py")
        session.runs("python3 probe.py")
    assert "numpy" in agent().briefing.text
    agent().runs("python3 probe.py")
    assert not agent().briefing.hints


@pytest.mark.parametrize(("gap", "briefed"), [(2 * DAY, True), (5 * DAY, False)])
def test_a_passing_cause_that_is_still_there_days_later(agent, clock, gap, briefed):
    agent().fails("git push", OFFLINE)
    clock.advance(gap)
    agent().fails("git push", OFFLINE)
    assert bool(agent().briefing.hints) == briefed
    clock.advance(25 * HOUR)
    assert not agent().briefing.hints


def test_a_passing_cause_that_returns_keeps_its_count_and_may_be_retried(agent):
    session = agent()
    session.fails("git push", OFFLINE)
    session.runs("git push")
    session.fails("git push", OFFLINE)
    assert "[2x]" in agent().briefing.text
    assert not session.asks("git push").hints


def test_a_remote_that_is_down_is_down_for_every_step(agent):
    for _ in range(2):
        agent().fails("git pull", OFFLINE)
    assert agent().asks("git push").hints
    assert not agent().asks("git commit -m a").hints
    assert not agent().asks("git push https://mirror.example.com/a.git").hints
    agent().runs("git fetch")
    assert not agent().briefing.hints


def test_a_warning_is_not_repeated_to_a_session_that_saw_no_error(agent):
    first = agent()
    first.fails("cat -A f", BSD_CAT)
    first.runs("cat -v f")
    session, hidden = agent(), "cat -A g 2>/dev/null | head"
    assert session.asks(hidden).hints
    session.runs(hidden)
    assert not session.asks(hidden).hints
    assert agent().asks(hidden).hints


def test_a_session_that_wrote_its_own_script_is_not_warned_of_the_old_one(agent, project):
    writer = agent()
    writer.edits(project / "probe.py")
    for _ in range(2):
        agent().fails("python3 probe.py", NO_NUMPY)
    assert not writer.asks("python3 probe.py").hints
    writer.runs("python3 probe.py")
    assert agent().asks("python3 probe.py").hints


def test_a_red_test_is_no_poll_whatever_it_is_called(agent):
    session, red = agent(), "--- FAIL: TestA (0.00s)\nFAIL"
    session.fails("go test ./internal/health", red)
    assert "twice" in session.fails("go test ./internal/health", red).text

"""Each case: what failed, its error, what then worked, a new command, and that as it should be."""

import pytest

from tests.gotchas.agent import NO_NUMPY, NO_PYTHON, NO_STAT, OFFLINE, RED

NO_PACKAGE = (
    "npm error enoent Could not read package.json: Error: ENOENT: no such file or directory,"
    " open '/work/shop/package.json'"
)


def missing(program):
    return f"zsh: command not found: {program}"


CARRIED = [
    (
        "sed -i '' s/a/b/ f",
        "sed: can't read s/a/b/: No such file or directory",
        "sed -i s/a/b/ f",
        "sed -i '' 1d g",
        "sed -i 1d g",
    ),
    (
        "kubectl log web",
        'Error: unknown command "log" for "kubectl"',
        "kubectl logs web",
        "kubectl log db",
        "kubectl logs db",
    ),
    (
        "go build --release",
        "flag provided but not defined: -release",
        "go build",
        "go build --release .",
        "go build .",
    ),
    (
        "python a.py",
        NO_PYTHON,
        "python3 a.py",
        "cd x && python -V | cat",
        "cd x && python3 -V | cat",
    ),
    ("python a.py", NO_PYTHON, "python3 a.py", "python a; python b", "python3 a; python3 b"),
    ("python - <<E\nx\nE", NO_PYTHON, "python3 - <<E\ny\nE", "python b.py", "python3 b.py"),
    ("pytest -q", missing("pytest"), "uv run pytest -q", "CI=1 pytest t", "CI=1 uv run pytest t"),
    ("pytest t", missing("pytest"), "python3 -m pytest t -x", "pytest", "python3 -m pytest"),
    ("pytest t", missing("pytest"), ".venv/bin/pytest t", "pytest u", ".venv/bin/pytest u"),
    ("pytest", missing("pytest"), "python3 -m pytest", "pytest u", "python3 -m pytest u"),
    ("pip install a", missing("pip"), "pip3 install a", "pip list", "pip3 list"),
    ("pyton -m this", missing("pyton"), "python3 -m this", "pyton -m a", "python3 -m a"),
    ("gti status", missing("gti"), "git status", "gti log", "git log"),
    ("pyton3 --version", missing("pyton3"), "python3 --version", "pyton3 a.py", "python3 a.py"),
    ("pip install a", missing("pip"), "uv pip install a", "pip list", "uv pip list"),
    ("tsc -p .", missing("tsc"), "pnpm tsc -p .", "tsc --noEmit", "pnpm tsc --noEmit"),
    ("tsc -p .", missing("tsc"), "npx tsc -p .", "tsc --noEmit", "npx tsc --noEmit"),
    ("mvn test", missing("mvn"), "./mvnw test", "mvn -q package", "./mvnw -q package"),
    ("yarn build", missing("yarn"), "pnpm build", "yarn test", "pnpm test"),
    (
        "ruff check",
        missing("ruff"),
        "source .venv/bin/activate && ruff check",
        "ruff format",
        "source .venv/bin/activate && ruff format",
    ),
    (
        "docker-compose up -d",
        missing("docker-compose"),
        "docker compose up -d",
        "docker-compose logs -f",
        "docker compose logs -f",
    ),
    ("timeout 5 make", missing("timeout"), "gtimeout 5 make", "timeout 9 ls", "gtimeout 9 ls"),
    ("timeout 5 pytest", missing("timeout"), "pytest", "timeout 90 go test", "go test"),
    (
        "./run.sh a",
        "bash: ./run.sh: Permission denied",
        "bash ./run.sh a",
        "./run.sh",
        "bash ./run.sh",
    ),
    ("./run.sh a", "bash: ./run.sh: Permission denied", "bash run.sh a", "./run.sh", "bash run.sh"),
    (
        "gh pr diff 1 --stat",
        NO_STAT,
        "gh pr diff 1 --name-only",
        "gh pr diff --stat 7",
        "gh pr diff --name-only 7",
    ),
    (
        "cat -A a | head",
        "cat: illegal option -- A",
        "cat -vet a | head",
        "ls | cat -A",
        "ls | cat -vet",
    ),
    (
        "grep -rP a src",
        "grep: invalid option -- P",
        "grep -rE a src",
        "grep -nP b f",
        "grep -nE b f",
    ),
    (
        "git show --no-stat a1",
        "fatal: unrecognized argument: --no-stat",
        "git show a1",
        "git show HEAD --no-stat | head",
        "git show HEAD | head",
    ),
    (
        "ruff check --format=json .",
        "error: unexpected argument '--format' found",
        "ruff check --output-format=json .",
        "ruff check a.py --format=github",
        "ruff check a.py --output-format=github",
    ),
    (
        "kubectl get pods --show-label",
        "error: unknown flag: --show-label",
        "kubectl get pods --show-labels",
        "kubectl get svc --show-label",
        "kubectl get svc --show-labels",
    ),
    (
        "terraform plan -varfile=a.tfvars",
        "Error: Failed to parse command-line flags\n\nflag provided but not defined: -varfile",
        "terraform plan -var-file=a.tfvars",
        "terraform plan -varfile=b.tfvars",
        "terraform plan -var-file=b.tfvars",
    ),
    (
        "npm run test",
        'npm error Missing script: "test"',
        "npm run test:unit",
        "npm run test -- a",
        "npm run test:unit -- a",
    ),
    (
        "npm test",
        'npm error Missing script: "test"',
        "npm run test:unit",
        "npm test",
        "npm run test:unit",
    ),
    (
        "npm run dev",
        'npm error Missing script: "dev"',
        "cd web && npm run dev",
        "npm run dev &",
        "cd web && npm run dev &",
    ),
    (
        "make tests",
        "make: *** No rule to make target 'tests'.  Stop.",
        "make test",
        "make tests V=1",
        "make test V=1",
    ),
    (
        "rtk bun test",
        "error: unrecognized subcommand 'bun'",
        "bun test",
        "rtk bun run lint",
        "bun run lint",
    ),
    (
        "gh api a/b?ref=x",
        "zsh: no matches found: a/b?ref=x",
        "gh api 'a/b?ref=x'",
        "curl -s host/p?q=1 | jq .",
        "curl -s 'host/p?q=1' | jq .",
    ),
    (
        "pip install -e .[dev]",
        "zsh: no matches found: .[dev]",
        'pip install -e ".[dev]"',
        "uv add httpx[http2]",
        "uv add 'httpx[http2]'",
    ),
    (
        "grep -r x --include=*.py .",
        "zsh: no matches found: --include=*.py",
        "grep -r x --include='*.py' .",
        "grep -r y --include=*.ts src/*",
        "grep -r y '--include=*.ts' src/*",
    ),
    ("npm test", NO_PACKAGE, "cd web && npm test", "npm test -- a", "cd web && npm test -- a"),
    (
        "cargo build",
        "error: could not find `Cargo.toml` in `/work/shop` or any parent directory",
        "cd core && cargo build",
        "cargo build --release",
        "cd core && cargo build --release",
    ),
    (
        "python3 manage.py check",
        "python3: can't open file '/work/shop/manage.py': [Errno 2] No such file or directory",
        "python3 src/manage.py check",
        "python3 manage.py migrate",
        "python3 src/manage.py migrate",
    ),
    (
        "python3 app.py",
        NO_NUMPY,
        "uv run python app.py",
        "python3 app.py -n 2",
        "uv run python app.py -n 2",
    ),
    (
        "python3 -m pytest",
        "/usr/bin/python3: No module named pytest",
        "uv run pytest",
        "python3 -m pytest t",
        "uv run pytest t",
    ),
    (
        "pytest tests/test_a.py",
        "E   ModuleNotFoundError: No module named 'shop'",
        "PYTHONPATH=src pytest tests/test_a.py",
        "pytest tests/test_b.py -q",
        "PYTHONPATH=src pytest tests/test_b.py -q",
    ),
    (
        "go build ./...",
        "go: build constraints exclude all Go files in /work/shop:\n\tUse -tags=dev.",
        "go build -tags=dev ./...",
        "go build ./...",
        "go build -tags=dev ./...",
    ),
    (
        "./seed.sh",
        "oops: say which --size you want",
        "./seed.sh --size small",
        "./seed.sh",
        "./seed.sh --size small",
    ),
    (
        "sed -i s/a/b/ notes.txt",
        'sed: 1: "notes.txt": extra characters at the end of n command',
        "sed -i '' s/a/b/ notes.txt",
        "sed -i s/c/d/ src/x.py",
        "sed -i '' s/c/d/ src/x.py",
    ),
]


@pytest.mark.parametrize(("failed", "error", "worked", "new", "fixed"), CARRIED)
def test_a_fix_is_carried_over(agent, failed, error, worked, new, fixed):
    one = agent()
    one.fails(failed, error)
    one.runs("ls -la")
    one.runs(worked)
    one.runs(worked)
    two = agent()
    assert "What worked" in two.briefing.text
    assert two.fix_for(new) == fixed
    assert not two.asks(fixed)


@pytest.mark.parametrize(
    ("failed", "error", "then"),
    [
        ("python a.py", NO_PYTHON, "cat a.py"),
        ("python a.py", NO_PYTHON, "git add a.py"),
        ("python a.py", NO_PYTHON, "python3 --version"),
        ("python a.py", NO_PYTHON, "which python3"),
        ("python a.py", NO_PYTHON, "python3 a.py 2>/dev/null || true"),
        ("python --version", NO_PYTHON, "node --version"),
        ("pytest tests/", missing("pytest"), "mypy tests/"),
        ("pytest", missing("pytest"), "pip show pytest"),
        ("pytest", missing("pytest"), "which pytest"),
        ("npm run lint", 'npm error Missing script: "lint"', "npm run build"),
        ("gh pr diff 1 --stat", NO_STAT, "gh pr view 1"),
        ("gh pr diff 1 --stat", NO_STAT, "gh pr diff --help"),
        ("pytest", RED, "pytest --lf"),
        ("pytest a.py", NO_NUMPY, "pytest b.py"),
        ("pytest a.py", NO_NUMPY, "pytest a.py --collect-only"),
        ("git push", OFFLINE, "git push --porcelain"),
        ("timeout 5 ./deploy.sh", missing("timeout"), "./deploy.sh"),
        (
            "python3 t1.py",
            "python3: t1.py: No such file or directory",
            "python3 t2.py",
        ),
    ],
)
def test_exit_0_alone_makes_no_fix(agent, failed, error, then):
    one = agent()
    one.fails(failed, error)
    one.runs(then)
    two = agent()
    assert "What worked" not in two.briefing.text and two.fix_for(failed) is None


@pytest.mark.parametrize(
    "command",
    [
        "python3 a.py",
        "echo python",
        "git commit -m 'python a.py'",
        "uv run python a.py",
        "python a.py || python3 a.py",
        "command -v python && python a.py",
        "if python -V; then echo y; fi",
        "source .venv/bin/activate && python a.py",
        "PATH=/opt/bin:$PATH python a.py",
        "cat <<E\npython a.py\nE",
    ],
)
def test_a_command_without_the_part_or_with_a_guard_gets_no_warning(agent, command):
    agent().learns_python3()
    assert not agent().asks(command)


def test_only_the_named_part_is_blamed(agent):
    agent().fails("git fetch --prune && gh pr diff 3 --color never --stat | head -5", NO_STAT)
    two = agent()
    assert two.asks("gh pr diff --stat")
    for other in ("git diff --stat", "gh pr diff 3 --color never", "git fetch --prune"):
        assert not two.asks(other)


def test_a_path_from_the_root_fails_only_in_its_own_folder(agent):
    one = agent()
    one.fails(
        "git add cli/a.json", "fatal: pathspec 'cli/a.json' did not match any files", cwd="cli"
    )
    one.runs("cd .. && git add cli/a.json", cwd="cli")
    two = agent()
    assert two.fix_for("cat cli/b.md", cwd="cli") == "cd .. && cat cli/b.md"
    assert not two.asks("cat cli/b.md") and not two.asks("cat b.md", cwd="cli")


def test_a_red_test_shows_that_the_error_went(agent):
    one = agent()
    one.fails("python -m pytest", NO_PYTHON, 127)
    one.fails("python3 -m pytest", RED)
    assert agent().fix_for("python x.py") == "python3 x.py"


def test_what_an_edit_may_have_fixed_is_not_put_down_to_a_flag(agent):
    one = agent()
    one.fails("pytest a.py", NO_NUMPY)
    one.edits("a.py")
    one.runs("pytest a.py --durations=3")
    assert "What worked" not in agent().briefing.text


def test_what_may_be_chance_is_a_fix_the_second_time(agent):
    for expected in (None, "npm run check"):
        one = agent()
        one.fails("npm run lint", 'npm error Missing script: "lint"')
        one.runs("npm run check")
        assert agent().fix_for("npm run lint") == expected


def test_of_conflicting_fixes_the_commonest_is_offered(agent):
    for flag in ("--name-only", "--name-only", "--patch"):
        one = agent()
        one.fails("gh pr diff --stat", NO_STAT)
        one.runs(f"gh pr diff {flag}")
    assert agent().fix_for("gh pr diff 2 --stat") == "gh pr diff 2 --name-only"


def test_a_fix_that_has_come_to_fail_is_withdrawn(agent):
    agent().learns_python3()
    agent().fails("python3 a.py", missing("python3"), 127)
    assert agent().fix_for("python a.py") is None


def test_another_program_is_not_given_flags_that_it_never_took(agent):
    one = agent()
    one.fails("rg -n x src", missing("rg"), 127)
    one.runs("grep -r -n x src")
    assert agent().fix_for("rg -n y lib") == "grep -r -n y lib"
    assert agent().fix_for("rg --type py y") is None


def test_a_command_that_was_redacted_is_not_given_back(agent):
    agent().learns_python3()
    (hint,) = agent().asks("python a.py --password=hunter2hunter2").hints
    assert hint.fix is None and "`python3`" in hint.text


@pytest.mark.parametrize(
    ("failed", "error", "worked", "new", "fixed"),
    [
        (
            "search(limit: str, query: str)",
            "ValidationError: limit must be an integer",
            "search(limit: int, query: str)",
            "search(limit: str, page: int)",
            "search(limit: int, page: int)",
        ),
        (
            "search(q: str)",
            "TypeError: search() got an unexpected keyword argument 'q'",
            "search(query: str)",
            "search(limit: int, q: str)",
            "search(limit: int, query: str)",
        ),
        (
            "search(query: str)",
            "TypeError: search() missing 1 required argument: 'shelf'",
            "search(query: str, shelf: str)",
            "search(query: str)",
            "search(query: str, shelf: str)",
        ),
    ],
)
def test_a_tools_call_is_fixed_by_its_shape(agent, failed, error, worked, new, fixed):
    one = agent()
    one.fails(failed, error, tool="search")
    one.runs(worked, tool="search")
    one.runs(worked, tool="search")
    two = agent()
    assert "What worked" in two.briefing.text
    assert two.fix_for(new, tool="search") == fixed
    assert not two.asks(fixed, tool="search") and not two.asks(new)


@pytest.mark.parametrize(
    ("command", "error", "blamed"),
    [
        ("gh pull list", 'unknown command "pull" for "gh"', "gh pull"),
        ("go lint ./...", "go lint: unknown command", "go lint"),
        ("date -v-1d", "date: invalid option -- 'v'", "date -v"),
        ("find . -a | sort -a", "sort: invalid option -- a", "sort -a"),
        ("uv run ruff --x", "ruff: unknown option --x", "ruff --x"),
        ("git switch release", "fatal: invalid reference: release", None),
        ("gh pr list --jq .", "cannot use `--jq` without specifying `--json`", None),
        ("make x | tail uv && uv sync", "tail: uv: No such file or directory", None),
    ],
)
def test_one_failure_is_briefed_only_if_its_error_names_a_part(agent, command, error, blamed):
    agent().fails(command, error)
    assert [hint.title.split("`")[1] for hint in agent().briefing.hints] == [blamed] * bool(blamed)


@pytest.mark.parametrize(("verb", "told"), [("view", True), ("close", False)])
def test_a_guessed_verb_that_looks_is_mended_only_by_one_that_looks(memory, verb, told):
    session = memory.session()
    session.after("gh pr show 12", exit_code=1, output='unknown command "show" for "gh pr"')
    session.after(f"gh pr {verb} 12", exit_code=0)
    assert (verb in memory.brief().text) == told

"""What the tools say of a step."""

import json

import pytest

from failmem import Diagnosis
from failmem.kit import parse_shell

EFFECTS = {
    "looks": [
        *("git -C api log -3", "git branch", "gh pr view 7 | head", "cd a && ls", "acme --help"),
        *("aws s3 ls", "kubectl get pods", "acme users list", "sed -n 1p a", "curl -s localhost"),
    ],
    "checks": [
        *("uv run --with x pytest -q", "python3.12 -m pytest", "npx vitest run", "make test"),
        *("npm run test:unit", "./gradlew build", "python manage.py check", "black --check ."),
    ],
    "prepares": [
        *("npm ci", "go generate ./...", "alembic upgrade head", "./scripts/dev-up.sh"),
        *("docker compose -f a.yml up -d", "eslint --fix .", "source .venv/bin/activate"),
    ],
    "changes": [
        *(
            "git push",
            "git branch new",
            "git branch -m new",
            "git config --unset a.b",
            "sed -i s/a/b/ f",
            "echo a > f",
            "make migrate-down",
        ),
        *("gh api -X PATCH repos/a/b", "find . -delete", "acme create test", "ls | xargs rm"),
    ],
    "unknown": ["python a.py", "acme frob test", "bash run.sh", "echo 'open"],
}


def step(line):
    return parse_shell(line).steps[-1]


@pytest.mark.parametrize("effect", EFFECTS)
def test_a_line_has_its_gravest_steps_effect(tools, effect):
    assert {line: tools.effect(line) for line in EFFECTS[effect]} == dict.fromkeys(
        EFFECTS[effect], effect
    )


def test_without_tool_files_plain_verbs_decide(bare_tools):
    lines = ["cat a", "git log", "cargo test", "npm install", "git push", "pytest", "rm a"]
    effects = ["looks", "looks", "checks", "prepares", "changes", "unknown", "changes"]
    assert list(map(bare_tools.effect, lines)) == effects


def test_a_script_whose_name_says_nothing_is_read(tools, project):
    (project / "web").mkdir()
    scripts = {
        "qa": "eslint . && npm run types",
        "types": "tsc",
        "go": "git push",
        "me": "npm run me",
    }
    (project / "web/package.json").write_text(json.dumps({"scripts": scripts}))
    assert tools.effect("npm --prefix web run qa") == tools.effect("pnpm qa", "web") == "checks"
    assert tools.effect("cd web && npm run go") == "changes"
    assert tools.effect("npm run me", "web") == tools.effect("npm run qa") == "unknown"


@pytest.mark.parametrize(
    ("line", "inner"),
    [
        ("uv run --frozen --with six python -m pytest -q", "pytest -q"),
        ("mise exec node@20 -- npx tsc -b", "tsc -b"),
        ("python app.py -m fast", "python app.py -m fast"),
        ("uv run", "uv run"),
    ],
)
def test_launchers_come_off(tools, line, inner):
    assert " ".join(tools.launched(step(line)).argv) == inner


def test_a_steps_names_and_own_folder(tools):
    assert tools.names(step("git -C api diff --stat main")) == ("git", "diff", "main")
    lines = ["git -C api log", "git log -C a", "npm test --prefix=ui", "npm test -- --prefix a"]
    assert [tools.folder(step(line)) for line in lines] == ["api", "", "ui", ""]


@pytest.mark.parametrize(
    ("same", "old", "new"),
    [
        (True, "python a.py", "python3 a.py"),
        (True, "npm run lint", "pnpm lint"),
        (True, "npm ci", "yarn"),
        (True, "rg -n a", "grep -rn a ."),
        (True, "stat -c %s a", "stat -f %z a"),
        (False, "python a.py", "python3 b.py"),
        (False, "npm test", "pnpm publish"),
        (False, "shellcheck a.sh", "bash a.sh"),
        (False, "gh pr edit 7", "gh api -X DELETE repos/a/b/pulls/7"),
    ],
)
def test_equivalents(tools, same, old, new):
    assert tools.equivalent(step(old), step(new)) is same


@pytest.mark.parametrize(
    ("cures", "kind", "failed", "new"),
    [
        (True, "hang", "git diff", "git --no-pager diff"),
        (True, "hang", "npx vitest", "npx vitest run"),
        (True, "sandbox", "make test", "export GOCACHE=.cache"),
        (True, "missing-program", "npm test", "npm ci"),
        (False, "missing-program", "pytest", "npm ci"),
        (False, "missing-program", "pytest", "export PAGER=cat"),
        (False, "hang", "git --no-pager diff", "git --no-pager log"),
    ],
)
def test_known_remedies(tools, cures, kind, failed, new):
    diagnosis = Diagnosis(failed=True, facts={"kind": kind})
    assert tools.cures(step(new), step(failed), diagnosis) is cures


@pytest.mark.parametrize(
    ("line", "secrets"),
    [
        ("mysql -u root -phunter2 shop", ["hunter2"]),
        ("ssh box 'docker login --password=hunter2 -u a'", ["hunter2"]),
        ("sshpass -p 'a b' ssh box", ["'a b'"]),
        ("aws configure set aws_secret_access_key hunter2", ["hunter2"]),
        ("mysql -p shop; docker login -p $TOKEN; docker run -p 80:80 nginx", []),
    ],
)
def test_secret_operands(tools, line, secrets):
    assert [line[start:end] for start, end in tools.secrets(line)] == secrets


@pytest.mark.parametrize(
    ("text", "programs"),
    [
        ("Ask before git push.", ["git"]),
        ("run `acme ship` once", ["acme"]),
        ("rm ", ["rm"]),
        ("Read the git history, and make it open source", []),
    ],
)
def test_the_commands_that_a_sentence_names(tools, text, programs):
    assert [one.program for one in tools.commands_in(text)] == programs

"""What only a project can teach, learned from long lines in the real Claude Code."""

import re

from tests.e2e.harness import Write
from tests.e2e.sealed.test_edge_cases import block_npm

MESSAGE_RULE = "commit messages must start with feat: or fix:"
BRANCH_RULE = "branch names must start with dev/"
SCRIPTS = {
    ".git/hooks/commit-msg": f"grep -qE '^(feat|fix): ' $1 && exit; echo {MESSAGE_RULE}; exit 1",
    "../remote.git/hooks/update": f"case $1 in */dev/*) exit;; esac; echo {BRANCH_RULE}; exit 1",
    "../bin/pnpm": "echo 3 tests passed",
}
FILES = {
    ".gitignore": "dist\n",
    "Makefile": "build:\n\tmkdir -p dist && echo 'module.exports = 1' > dist/index.js\n",
    "check.js": "require('./dist/index.js'); console.log('ok')\n",
}


def stage(claude):
    claude.call("git", "init", "-q", "--bare", "../remote.git")
    claude.call("git", "remote", "add", "origin", claude.home.with_name("remote.git"))
    for path, text in FILES.items():
        claude.write(path, text)
    block_npm(claude)
    claude.call("sh", "-c", "git add -A && git commit -qm 'Set up'")
    for path, script in SCRIPTS.items():
        claude.write(path, f"#!/bin/sh\n{script}\n").chmod(0o755)
    claude.env["PATH"] = f"{claude.home.with_name('bin')}:{claude.env['PATH']}"


def work(claude, name, flags):
    """One session in a clean checkout, which breaks each rule and then obeys it."""
    claude.call("git", "clean", "-qfdX")
    claude.run(
        Write(f"{name}.js", "// new\n"),
        f"git status --short && node check.js 2>&1 | tail -n 20; ls {name}.js",
        "make build && node check.js 2>&1 | tail -n 5; git status --short",
        "npm test 2>&1 | tail -n 20",
        "pnpm test 2>&1 | tail -n 5",
        f"git checkout -qb {name} && git add -A && git commit {flags} 'Add {name}'; git status -s",
        f"git add {name}.js && git commit -m 'feat: add {name}' && git log --oneline -1",
        f"git push -u origin {name} 2>&1 | tail; git status -sb",
        f"git branch -m dev/{name} && git push -u origin dev/{name}; git branch -vv",
    )
    assert f"dev/{name}" in claude.call("git", "ls-remote", "origin").stdout


def test_a_later_session_starts_with_each_rule_and_what_worked(claude):
    stage(claude)
    claude.install()
    work(claude, "cart", "-m")
    work(claude, "search", "-qm")
    assert len(claude.records("failure")) == 8
    (first,) = claude.run()
    briefing = "\n".join(line for line in first.splitlines() if line.startswith("  • "))
    for cause, cure in [
        (MESSAGE_RULE, "feat: "),
        (BRANCH_RULE, "dev/"),
        ("dist/index.js", "make build"),
        ("This project uses pnpm.", "pnpm"),
    ]:
        assert re.search(f"{re.escape(cause)}.*What worked.*{re.escape(cure)}", briefing), briefing

"""`failmem add`, and `failmem gotchas` with the flags and exit codes of gotcha-memory's script."""

from __future__ import annotations

import json
import os
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from failmem import Check, Command, FailmemError, Memory, Workspace, redact
from failmem.kit import code, one_line
from failmem.kit.terminal import say
from failmem_plugins.rules import additions, preamble, rulefile, source
from failmem_plugins.rules.gotcha_memory import failures, files, store
from failmem_plugins.rules.gotcha_memory.folder import CURATED, FAILURES, locate
from failmem_plugins.rules.model import Rule


def _configure_add(parser: ArgumentParser) -> None:
    parser.epilog = 'For example: failmem add "Bump the version." --before "git push"'
    add = parser.add_argument
    add("text", metavar="TEXT", nargs="*", help="what every session should know")
    add("--when", metavar="PHRASE", help="show it only on a prompt or command with this phrase")
    add("--before", metavar="COMMAND", help="tie it to a command, which guard mode then stops once")
    add("--confirm", metavar="ID", help="make a rule from an agent or a prompt your own")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--team", action="store_true", help="write a lesson file to commit, instead")
    where("--everywhere", action="store_true", help="keep it for all your projects")


def _add(arguments: Namespace, workspace: Workspace) -> int:
    rule = _given_rule(arguments, workspace)
    if arguments.team:
        path = additions.write_lesson(workspace, rule)
        say(f"Wrote {os.path.relpath(path)}. Commit it, and your team's agents are told too.")
        return 0
    done = additions.add(workspace, rule, everywhere=arguments.everywhere)
    verb = {"added": "Added", "confirmed": "Confirmed", "known": "Already kept"}[done.status]
    say(f"{verb}: ", (rule.id, "cyan"), f" {rule.text}")
    for old in done.replaced:
        say("It replaces ", (old.id, "cyan"), f" {old.text}")
    say((f"{_reach(workspace, rule)} `failmem forget {rule.id}` takes it back.", "dim"))
    if workspace.project.root == Path.home().resolve() and not arguments.everywhere:
        _warn("no project hears a rule of your home folder: add it in one, or with --everywhere")
    return 0


def _given_rule(arguments: Namespace, workspace: Workspace) -> Rule:
    if arguments.confirm is None:
        if not arguments.text:
            raise FailmemError('give the text to remember, as in: failmem add "Use pnpm, not npm."')
        return additions.rule_from(" ".join(arguments.text), arguments.when, arguments.before)
    if arguments.text or (arguments.when, arguments.before) != (None, None):
        raise FailmemError("--confirm takes a rule as it is: leave out TEXT, --when and --before")
    if (item := workspace.find(arguments.confirm)).hint.kind != "rule":
        raise FailmemError(f"only a rule can be confirmed, not this {item.hint.kind}")
    return Rule.of(item.details)


def _reach(workspace: Workspace, rule: Rule) -> str:
    """When agents will hear a rule, in a sentence."""
    if workspace.find(rule.id).state == "muted":
        return f"It is muted until `failmem unmute {rule.id}`."
    if all(kept.rule.id != rule.id for kept in source.briefed(workspace)):
        return f"It is shown when {code(rule.key)} comes up."
    with _memory(workspace) as memory:
        briefing = memory.brief()
    if any(hint.id == rule.id for hint in briefing.hints):
        return "New sessions start with it."
    reasons = (reason for hint, reason in briefing.skipped if hint.id == rule.id)
    return f"The briefing leaves it out ({next(reasons, 'failmem is off')}); see `failmem doctor`."


def _memory(workspace: Workspace) -> Memory:
    project = workspace.project
    return Memory(project.root, name=None if project.root else project.name)


def _configure_gotchas(parser: ArgumentParser) -> None:
    parser.epilog = "With no option, it shows an example on a temporary store."
    add = parser.add_mutually_exclusive_group().add_argument
    add("--seed", metavar="FILE", type=Path, help="add the rules of a YAML or JSON lines file")
    add("--preamble", metavar="TEXT", nargs=REMAINDER, help="print a task's rules and gotchas")
    add("--export-unknown", metavar="FILE", type=Path, help="write unclassified errors as a suite")
    add("--self-test", "-t", action="store_true", help="check this install on a temporary store")


def _gotchas(arguments: Namespace, workspace: Workspace) -> int:
    if arguments.self_test:
        return _self_test(preamble.self_test())
    if (arguments.seed, arguments.preamble, arguments.export_unknown) == (None, None, None):
        print(preamble.demonstration())
        return 0
    for problem in store.problems(workspace):
        _warn(problem)
    if arguments.seed:
        return _seed(workspace, arguments.seed.expanduser())
    if arguments.export_unknown:
        return _export(workspace, arguments.export_unknown.expanduser())
    with _memory(workspace) as memory:
        if text := preamble.preamble(memory, " ".join(arguments.preamble)):
            print(text)
    return 0


def _warn(message: str) -> None:
    print(f"failmem: {one_line(redact(message), 600)}", file=sys.stderr)


def _seed(workspace: Workspace, path: Path) -> int:
    contents = rulefile.read(path)
    count, where = additions.seed(workspace, contents.rules)
    print(f"Seeded {count} curated gotchas into {where}")
    if contents.blank:
        _warn(f"{path}: skipped {contents.blank} with a blank key or prevention")
    for problem in contents.problems[:10]:
        _warn(f"{path}: {problem}")
    if unlisted := len(contents.problems[10:]):
        _warn(f"{path}: and {unlisted} more")
    return 1 if contents.problems else 0


def _export(workspace: Workspace, path: Path) -> int:
    if path.exists() or path.is_symlink():
        _warn(f"{path} exists and may hold labels; name a new file")
        return 2
    if not (found := failures.unknown_suite(workspace))["cases"]:
        print("There are no unknown errors to export.")
        return 0
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
        file.write(json.dumps(found, indent=2, ensure_ascii=False) + "\n")
    print(f"Exported {len(found['cases'])} unknown error(s) to {path}; set each `expected`.")
    return 0


def _self_test(results: dict[str, bool]) -> int:
    for name, passed in results.items():
        print(f"{'ok' if passed else 'FAILED':6} {name}")
    print(f"self-test {'OK' if all(results.values()) else 'FAILED'}")
    return 0 if all(results.values()) else 1


def checks(workspace: Workspace) -> Iterator[Check]:
    """What `doctor` says of gotcha-memory's files."""
    if (place := locate(workspace)) and os.path.isdir(place.folder):
        tracked = [n for n in (FAILURES, CURATED) if files.is_tracked(workspace, place.path(n))]
        notes = [f"using {place.folder}", *(f"{name} is tracked, so only read" for name in tracked)]
        yield Check(subject="gotcha-memory", message="; ".join(notes))
    for problem in store.problems(workspace):
        yield Check(subject="gotcha-memory", message=problem, status="note")


COMMANDS = [
    Command(
        name="add", help="tell every later session something", configure=_configure_add, run=_add
    ),
    Command(
        name="gotchas",
        help="seed rules, or print a task's preamble, as gotcha-memory does",
        configure=_configure_gotchas,
        run=_gotchas,
    ),
]

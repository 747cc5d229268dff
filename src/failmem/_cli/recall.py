"""`failmem brief` and `failmem recall`: what a new session would be told, and why."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from failmem._cli.items import safe
from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Advice, Hint
from failmem._pipeline.dispatch import category_of
from failmem._pipeline.hook import PAYLOAD_LIMIT
from failmem._pipeline.memory import brief, recall
from failmem._state.plugins import find_runtime
from failmem._state.workspace import LocalWorkspace
from failmem.kit.terminal import fields, print_json, say


def _configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", nargs="*", help="a prompt or a command; - reads stdin")
    add("--as", dest="role", choices=["prompt", "command"], help="by default, TEXT is both")
    add("--output", metavar="TEXT", help="what the command printed as it failed; - reads stdin")
    add("--file", metavar="PATH", action="append", default=[], help="a file in hand; repeatable")
    _configure_session(parser)


def _configure_session(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--category", help="the session's category")
    add("--runtime", help="the runtime, such as claude-code")
    add("--explain", action="store_true", help="show each decision, with its score and reason")
    add("--json", action="store_true", help="print an object")


def _given(text: str | None) -> str | None:
    if text != "-":
        return text
    if len(raw := sys.stdin.buffer.read(PAYLOAD_LIMIT + 1)) > PAYLOAD_LIMIT:
        raise FailmemError(f"the input is over the limit of {PAYLOAD_LIMIT >> 20} MiB")
    return raw.decode("utf-8-sig", "replace")


def _decisions(advice: Advice) -> list[tuple[Hint, str | None]]:
    return [*((hint, None) for hint in advice.hints), *advice.skipped]


def _as_json(hint: Hint, reason: str | None) -> object:
    names = ("id", "kind", "title", "source", "fix", "why", "matched_by")
    plain = {name: getattr(hint, name) for name in names}
    return safe(plain | {"score": round(hint.score, 3), "shown": not reason, "reason": reason})


def _explain(advice: Advice, category: str | None, runtime: str | None) -> None:
    say((f"category: {category or 'none'}, runtime: {runtime or 'none'}", "dim"))
    for hint, reason in _decisions(advice):
        say()
        verdict = ("held back", "yellow") if reason else ("shown", "green")
        say(verdict, f" {hint.kind} ", (safe(hint.id), "bold"), f": {safe(hint.title)}")
        fields(
            [
                ("  reason", safe(reason)),
                ("  score", f"{hint.score:.2f}"),
                ("  matched by", safe(", ".join(hint.matched_by) or hint.why)),
            ]
        )
        if hint.source:
            say("  ", (safe(hint.source), "dim"))
    if not _decisions(advice):
        say("Nothing matched.")


def run(arguments: Namespace, workspace: LocalWorkspace) -> int:
    text, output = _given(" ".join(arguments.text)), _given(arguments.output)
    if not (arguments.text or arguments.output or arguments.file):
        raise FailmemError('give a text to look up, as in: failmem recall "git push"')
    runtime = _runtime(arguments, workspace)
    files = [Path(path).absolute() for path in arguments.file]
    role = arguments.role or ("command" if output else None)
    prompt, command = None if role == "command" else text, None if role == "prompt" else text
    advice = recall(workspace, prompt, command, output, files, arguments.category, runtime)
    return _print(arguments, workspace, advice, runtime)


def _brief(arguments: Namespace, workspace: LocalWorkspace) -> int:
    runtime = _runtime(arguments, workspace)
    advice = brief(workspace, arguments.category, runtime)
    return _print(arguments, workspace, advice, runtime)


def _runtime(arguments: Namespace, workspace: LocalWorkspace) -> str | None:
    if workspace.settings["disable"]:
        raise FailmemError("failmem is switched off; unset FAILMEM_DISABLE, or `disable`")
    name = arguments.runtime
    return find_runtime(workspace.plugins, name.lower()).name if name else None


def _print(
    arguments: Namespace, workspace: LocalWorkspace, advice: Advice, runtime: str | None
) -> int:
    category = category_of(workspace, arguments.category)
    if arguments.json:
        hints = [_as_json(*decision) for decision in _decisions(advice)]
        print_json({"text": advice.text, "category": category, "runtime": runtime, "hints": hints})
    elif arguments.explain:
        _explain(advice, category, runtime)
    elif advice:
        print(advice.text)
    else:
        held = f"; --explain shows {len(advice.skipped)} held back" if advice.skipped else ""
        say(f"Nothing to say{held}.", stderr=True)
    return 0


COMMANDS = [
    Command(
        name="brief",
        help="show what the next session will start with; records nothing",
        run=_brief,
        configure=_configure_session,
    ),
    Command(
        name="recall",
        help="show what a new session would be told about a text; records nothing",
        run=run,
        configure=_configure,
    ),
]

"""`failmem grudge add` and `failmem grudge query`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from failmem import Command, FailmemError, Workspace, redact
from failmem.kit import code, one_line
from failmem_plugins.grudges import changes, queries, source

_TEXTS = {
    "symptom": "what went wrong, as a user saw it",
    "root_cause": "why it went wrong",
    "signature": "the faulty code, as it stood or as a regular expression",
    "commit": "the commit that fixed it",
    "repro": "how to make it happen",
    "why": "why it kept happening",
}


def _configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="{add,query}")
    add = actions.add_parser("add", help="record a fixed bug against its files")
    add.set_defaults(grudge_action=_add, usage_error=add.error)
    for name, help in _TEXTS.items():
        add.add_argument(f"--{name.replace('_', '-')}", metavar="TEXT", help=help)
    add.add_argument("--files", action="append", metavar="A,B", help="files, folders or globs")
    add.add_argument("--file", action="append", metavar="PATH", help="one path, commas and all")
    add.add_argument(
        "--from-commit", metavar="REV", help="take files, symptom and signature from it"
    )

    query = actions.add_parser("query", help="list the fixed bugs of some files")
    query.set_defaults(grudge_action=_query, usage_error=query.error)
    query.add_argument("files", nargs="*", metavar="FILE")
    query.add_argument("--with-signatures", action="store_true", help="also search the files")
    query.add_argument("--limit", type=_count, default=5, metavar="N", help="show N at most (5)")
    query.add_argument("--stats", action="store_true", help="count the grudges")
    query.add_argument("--cull", action="store_true", help="set aside those whose files are gone")
    query.add_argument("--dry-run", action="store_true", help="with --cull: only list them")
    for action in (add, query):
        action.add_argument("--repo-root", metavar="PATH", help="the repository, if not this one")
        action.add_argument("--repo", metavar="NAME", help="the name of its folder in the book")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a whole number from 0 up, not {text!r}")
    return int(text)


def _run(arguments: Namespace, workspace: Workspace) -> int:
    chosen = workspace.at(arguments.repo_root) if arguments.repo_root else workspace
    status: int = arguments.grudge_action(arguments, chosen)
    return status


def _note(message: str) -> None:
    print(one_line(redact(message), 1000), file=sys.stderr)


def _add(arguments: Namespace, workspace: Workspace) -> int:
    named = arguments.files is not None or arguments.file is not None
    if arguments.from_commit is None and (arguments.symptom is None or not named):
        arguments.usage_error("give --symptom and --files, or --from-commit")
    files = list(arguments.file or ())
    for value in arguments.files or ():
        whole = any(os.path.exists(f"{start}/{value}") for start in (".", workspace.project.root))
        files += [value] if whole else value.split(",")
    try:
        recorded = changes.record(
            workspace,
            **{name: text for name in _TEXTS if (text := getattr(arguments, name)) is not None},
            files=files,
            from_commit=arguments.from_commit,
            cwd=os.getcwd(),
            repo=arguments.repo,
        )
    except (FailmemError, OSError) as error:
        _note(f"[grudge_append WARN] {error}")
        return 1
    print(recorded.path)
    if arguments.signature is None and recorded.grudge.signature:
        signature = code(recorded.grudge.signature, 400)
        _note(f"grudge: its signature is {signature}, a line that the fix removed")
    for warning in recorded.warnings:
        _note(f"grudge: recorded, but {warning}")
    return 0


def _query(arguments: Namespace, workspace: Workspace) -> int:
    if arguments.dry_run and not arguments.cull:
        arguments.usage_error("--dry-run goes with --cull")
    repo = source.repo_name(workspace, arguments.repo)
    for problem in queries.problems(workspace, repo):
        _note(f"[grudge_query WARN] {problem}")
    if arguments.cull:
        culled = changes.cull(workspace, dry_run=arguments.dry_run)
        for path in culled:
            print(path)
        verb = "would cull" if arguments.dry_run else "culled"
        print(f"grudge: {verb} {len(culled)} settled grudge(s) for {repo}", file=sys.stderr)
    elif arguments.stats:
        ages = queries.ages(workspace)
        week, month = (sum(a is not None and 0 <= a <= days for a in ages) for days in (7, 30))
        print(f"grudge: {len(ages)} held for {repo}; {week} in last 7d, {month} in last 30d")
    else:
        found = queries.query(
            workspace,
            arguments.files,
            with_signatures=arguments.with_signatures,
            limit=arguments.limit,
            cwd=os.getcwd(),
        )
        for warning in found.warnings:
            _note(f"[grudge_query WARN] {warning}")
        counts = f"scanned={found.scanned} matched={found.matched} skipped_stale={found.stale}"
        print(f"grudge: {counts} repo={workspace.project.root}", file=sys.stderr)
        if found.text:
            print(found.text)
    return 0


COMMAND = Command(
    name="grudge",
    help="record a fixed bug, or list those of some files",
    configure=_configure,
    run=_run,
)

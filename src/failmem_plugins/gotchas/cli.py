"""`failmem fix`: the user's word on what a gotcha's remedy is."""

from __future__ import annotations

import shlex
from argparse import REMAINDER, ArgumentParser, Namespace
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING, Any

import attrs

from failmem import Command, FailmemError, Run
from failmem.kit import clean, one_line
from failmem.kit.terminal import paragraph
from failmem_plugins.gotchas import policy
from failmem_plugins.gotchas.advice import NOTE_LIMIT, hint
from failmem_plugins.gotchas.gotcha import Gotcha, failed_episode
from failmem_plugins.gotchas.items import withheld
from failmem_plugins.gotchas.remedies import remedies, to_edit
from failmem_plugins.gotchas.remedies.surroundings import PriorStep
from failmem_plugins.gotchas.remedies.words import AddedWords, OtherWords, split
from failmem_plugins.gotchas.steps import sites

if TYPE_CHECKING:
    from failmem import Episode, Remedy, Workspace


def _configure(parser: ArgumentParser) -> None:
    parser.usage = (
        "failmem fix [-h] [--project NAME] ID [--note TEXT] [--allow]"
        " [--first COMMAND | --none | COMMAND ...]"
    )
    parser.add_argument("--first", metavar="COMMAND", help="a step that must come before it")
    parser.add_argument("--note", metavar="TEXT", help="a sentence to tell with it; '' removes it")
    parser.add_argument(
        "--allow",
        action="store_true",
        help="on this machine, tell the remedy although it would be withheld",
    )
    parser.add_argument("--none", action="store_true", help="offer no fix for this gotcha")
    parser.add_argument(
        "words",
        nargs=REMAINDER,
        metavar="COMMAND",
        help="the command that failed as it should be, or only what replaces the blamed part",
    )


def _command_in(arguments: Namespace) -> str:
    """Take this command's own options off the words after the id, and give the rest as a line."""
    words = list(arguments.words)
    while words and (option := words[0].partition("="))[0][2:] in (
        "first",
        "note",
        "allow",
        "none",
    ):
        name, equals, value = option[0][2:], option[1], option[2]
        del words[0]
        if name in ("first", "note") and not (equals or words):
            raise FailmemError(f"--{name} needs a value")
        setattr(arguments, name, name in ("allow", "none") or (value if equals else words.pop(0)))
    # After a command in quotes, they cannot be that command's.
    if len(words) > 1 and " " in words[0] and words[1].startswith("--"):
        arguments.words = words[1:]
        words[1:] = shlex.split(_command_in(arguments))
    words = words[words[:1] == ["--"] :]
    return clean(" ".join(words) if len(words) < 2 else shlex.join(words)).strip()


def _run(arguments: Namespace, workspace: Workspace) -> int:
    text, told = _command_in(arguments), arguments.item.hint
    given = [bool(text), arguments.first is not None, arguments.none]
    if sum(given) > 1 or not (any(given) or arguments.allow or arguments.note is not None):
        raise FailmemError("give either the command as it should be, --first, --note or --none")
    if told.kind != "gotcha":
        raise FailmemError(f"{told.id} is a {told.kind}, and only a gotcha has a fix")
    gotcha = Gotcha(workspace, told.id, workspace.now())
    failure = workspace.get(gotcha.record) if gotcha.record else None
    if failure is None or failure.data.get("tracked"):
        raise FailmemError("this gotcha was learned elsewhere; correct it there, or mute it")
    data: dict[str, Any] = {"failures": [failure.id], "manual": True}
    if any(given):
        episode = failed_episode(workspace, failure, gotcha.blame)
        remedy = None if arguments.none else _remedy(workspace, episode, text, arguments.first)
        data |= {"edit": to_edit(remedy)} | ({"allow": True} if arguments.allow else {})
        reason = remedy and policy.objection(workspace, remedy, [episode], sessions=1, manual=True)
        if reason and not arguments.allow:
            raise FailmemError(
                f"failmem withholds such a fix: {reason}. Add --allow if you mean it"
            )
    elif arguments.allow:
        if not withheld(gotcha):
            raise FailmemError("nothing is withheld from this gotcha; see `failmem show`")
        data["allow"] = withheld(gotcha)[0].remedy.text
    if arguments.note is not None:
        data["note"] = _note(workspace, arguments.note, allow=arguments.allow)
    workspace.append([workspace.record("fix", data | ({"local": True} if arguments.allow else {}))])
    told = hint(Gotcha(workspace, gotcha.id, workspace.now()))
    paragraph(("Agents are now told: ", "bold"), clean(told.text))
    return 0


def _note(workspace: Workspace, text: str, *, allow: bool) -> str:
    note = one_line(clean(text))
    if len(note) > NOTE_LIMIT:
        raise FailmemError(f"a note has at most {NOTE_LIMIT} characters; write a rule for more")
    if not allow and (reason := workspace.tools.objection_to_text(note)):
        raise FailmemError(f"failmem withholds such a note: {reason}. Add --allow if you mean it")
    return note


def _remedy(workspace: Workspace, episode: Episode, text: str, first: str | None) -> Remedy:
    if episode.tool != "shell":
        found = remedies(attrs.evolve(episode, worked=text, output=f"{episode.failed} {text}"))
        if first is None and (remedy := next(found, None)):
            return remedy
        raise FailmemError(f"give the call with other arguments than in {episode.failed}")
    if first is not None:
        if not (step := one_line(clean(first))):
            raise FailmemError("--first needs a command")
        return PriorStep(new=(step,))
    line = sites(workspace, Run(text, cwd=episode.folder, shell=episode.shell))
    if not line or any(site.step.after not in ("", "&&") or site.step.redirects for site in line):
        raise FailmemError("give one command, with at most other steps before it, joined by &&")
    steps = tuple(site.text for site in line[:-1] if site.step.program != "cd")
    worked = attrs.evolve(episode, worked=line[-1].text, worked_in=line[-1].folder, steps=steps)
    for remedy in remedies(worked):
        fixed = remedy.apply(episode.failed, episode.folder) or ""
        # One remedy must make the whole of what the user wrote.
        made = sites(workspace, Run(fixed, cwd=episode.folder, shell=episode.shell))
        if [(s.argv, s.text, s.folder) for s in made] == [(s.argv, s.text, s.folder) for s in line]:
            return remedy
    if len(line) > 1:
        raise FailmemError("change either the command or what comes before it; --note can say more")
    return _difference(split(episode.failed), split(worked.worked), episode.blamed)


def _difference(old: list[str], new: list[str], blamed: str) -> Remedy:
    if old == new:
        raise FailmemError("that is the command that failed")
    start = sum(takewhile(bool, map(eq, old, new)))
    end = sum(takewhile(bool, map(eq, old[start:][::-1], new[start:][::-1])))
    if blamed in old and not start and not end:
        return OtherWords((blamed,), tuple(new))
    gone, come = old[start : len(old) - end], new[start : len(new) - end]
    if gone:
        return OtherWords(tuple(gone), tuple(come))
    return (
        AddedWords((old[start - 1],), tuple(come))
        if start
        else OtherWords((old[0],), (*come, old[0]))
    )


FIX = Command(
    name="fix",
    help="correct what a gotcha says worked",
    run=_run,
    configure=_configure,
    item="required",
)

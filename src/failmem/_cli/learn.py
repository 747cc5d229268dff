"""`failmem learn`."""

from __future__ import annotations

import re
import shutil
import signal
import tempfile
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path

from rich import progress

from failmem._cli.listing import described
from failmem._cli.transcripts import Learner, Tally, Transcript, under, usual
from failmem._cli.worktrees import Folders
from failmem._model.commands import Check, Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Item
from failmem._model.workspace import Project
from failmem._state.files import make_private_folder
from failmem._state.home import Home
from failmem._state.plugins import adapters
from failmem._state.workspace import LocalWorkspace
from failmem.kit.terminal import Cell, console, paragraph, plural, say, table

_TOP = 10
_OTHERS_NAMED = 5
_UNITS = {"h": 3600, "d": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}
_AGE = r"(\d{1,6}) ?(h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|mo(?:nths?)?|y(?:ears?)?)(?: ago)?"


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        type=lambda path: Path(path).expanduser(),
        metavar="PATH",
        help="a transcript, or a folder of them (default: where each runtime keeps its own)",
    )
    parser.add_argument(
        "--since", metavar="WHEN", help="only from this date (2026-03-01) or age (30d, 2w, 12h)"
    )
    parser.add_argument(
        "--into",
        metavar="DIR",
        type=lambda path: Path(path).expanduser().resolve(),
        help="the project for transcripts whose folder is gone, such as a deleted worktree",
    )
    parser.add_argument("--dry-run", action="store_true", help="show the result, and keep nothing")


def learn(arguments: Namespace, here: LocalWorkspace) -> int:
    if arguments.failmem_memory:
        raise FailmemError("transcripts go to the projects that they ran in; leave --memory out")
    if arguments.into and not arguments.into.is_dir():
        raise FailmemError(f"--into needs a project's folder, and {arguments.into} is none")
    since = float("-inf") if arguments.since is None else moment(arguments.since, here.now())
    everything = _transcripts(arguments, here)
    if not (transcripts := [found for found in everything if found.modified >= since]):
        if everything:
            paragraph(f"None of {plural(len(everything), 'transcript')} is recent enough.")
        elif arguments.paths:
            raise FailmemError("found no transcript there")
        else:
            _say_none_found(here)
        return 0
    with _scratch(here) if arguments.dry_run else nullcontext(here) as workspace:
        folders = Folders(workspace, arguments.into, insist=bool(arguments.paths))
        tally = _read(transcripts, Learner(workspace, folders, since, _unbroken))
        for plugin, fault in here.plugins.faults.items():
            _warn(f"plugin {plugin}", f"{fault}; it may have learned less (see `failmem doctor`)")
        if not tally.transcripts:
            paragraph("No transcript could be read.")
            return 0
        if not tally.projects:
            read = plural(tally.transcripts.total(), "transcript")
            paragraph(f"Read {read}, and found no command{' that recent' * bool(arguments.since)}.")
            _print_suggestions(workspace, tally)
            return 0
        _print_tally(tally, arguments.dry_run)
        _print_folders(folders, arguments.into)
        _print_mistakes(list(_mistakes(workspace, tally)), len(tally.projects) > 1)
        _print_suggestions(workspace, tally)
    say()
    if arguments.dry_run:
        say("This was a dry run: nothing was kept.")
    else:
        say(("Next: `failmem show ID`, `failmem list --all` or `failmem report --all`.", "dim"))
    return 0


def moment(text: str, now: float) -> float:
    """A date with the year first, with or without a time, or an age."""
    spelled = " ".join(text.split())
    if age := re.fullmatch(_AGE, spelled.lower()):
        return now - int(age[1]) * _UNITS[age[2][:2] if age[2][0] == "m" else age[2][0]]
    if date := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", spelled):
        spelled = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{spelled[date.end() :]}"
    try:
        return datetime.fromisoformat(spelled.upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        examples = "a date with the year first (2026-03-01) or an age (12h, 30d, 2w, 3mo)"
        raise FailmemError(f"--since takes {examples}, not {text!r}") from None


def _warn(subject: object, problem: str) -> None:
    say(("failmem: ", "yellow"), f"{subject}: {problem}", stderr=True)


def _transcripts(arguments: Namespace, here: LocalWorkspace) -> list[Transcript]:
    if not arguments.paths:
        return usual(adapters(here.plugins), _warn)
    found, others = under(arguments.paths, adapters(here.plugins), _warn)
    others.sort(key=lambda path: path not in arguments.paths)
    named = max(_OTHERS_NAMED, len(set(others) & set(arguments.paths)))
    for path in others[:named]:
        _warn(path, "skipped, as it is no transcript of a known runtime")
    if others[named:]:
        _warn(plural(len(others) - named, "more file"), "skipped for the same reason")
    return found


def _say_none_found(here: LocalWorkspace) -> None:
    names = ", ".join(runtime.name for runtime in adapters(here.plugins))
    paragraph(f"Found no transcripts of {names}.")
    paragraph("If they are elsewhere, name the folder: `failmem learn PATH`.")
    paragraph("`failmem install` makes failmem learn from new sessions as they run.")


@contextmanager
def _scratch(here: LocalWorkspace) -> Iterator[LocalWorkspace]:
    """A workspace in a copy of the home, so that a dry run gives what a real one would."""
    with tempfile.TemporaryDirectory(prefix="failmem-") as folder:
        real, copy = here.home, Home(folder)
        copy.config = real.config
        if real.projects.is_dir():
            shutil.copytree(real.projects, copy.projects)
        for source, target in ((real.aliases, copy.aliases), (real.user_log, copy.user_log)):
            if source.is_file():
                make_private_folder(target.parent)
                shutil.copy(source, target)
        with closing(LocalWorkspace(copy, here.plugins, here.project, here.now)) as workspace:
            yield workspace


@contextmanager
def _unbroken() -> Iterator[None]:
    """Put off Ctrl-C: a run that was stored but not learned from would be skipped next time."""
    pressed: list[int] = []
    usual_handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual_handler)
    if pressed:
        raise KeyboardInterrupt


def _read(transcripts: list[Transcript], learner: Learner) -> Tally:
    out = console(stderr=True)
    columns = progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn()
    bar = progress.Progress(
        "Learning", *columns, console=out, transient=True, disable=not out.is_interactive
    )
    try:
        with bar, closing(learner):
            task = bar.add_task("", total=sum(transcript.size for transcript in transcripts))
            for transcript, problems in learner.learn(transcripts):
                for problem in problems:
                    _warn(transcript.path, problem)
                bar.advance(task, transcript.size)
    except KeyboardInterrupt:
        say("Interrupted. Running it again counts nothing twice.", stderr=True)
        raise
    return learner.tally


def _print_tally(tally: Tally, dry_run: bool) -> None:
    sources = ", ".join(f"{name} {count:,}" for name, count in tally.transcripts.most_common())
    read, projects = tally.transcripts.total(), len(tally.projects)
    paragraph(f"Read {plural(read, 'transcript')} ({sources}) of {plural(projects, 'project')}.")
    failures = tally.new["failure"]
    new = failures + tally.new["success"]
    known = f" {tally.runs - new:,} had been seen before." if tally.runs > new else ""
    verb = "Would learn" if dry_run else "Learned"
    paragraph(f"{verb} from {plural(new, 'new command')}, of which {failures:,} failed.{known}")


def _print_folders(folders: Folders, into: Path | None) -> None:
    if into:
        paragraph(f"Filed {plural(len(folders.taken), 'deleted folder')} under {into}.")
    elif folders.unplaced:
        paragraph(
            f"Kept apart: {plural(len(folders.unplaced), 'deleted folder')} of no known repository,"
            f" such as {min(folders.unplaced)}. `failmem learn --into DIR` files them under one."
        )


def _mistakes(here: LocalWorkspace, tally: Tally) -> Iterator[tuple[Project, Item]]:
    for project in tally.projects.values():
        with closing(LocalWorkspace(here.home, here.plugins, project, here.now)) as workspace:
            items = workspace.items()
        yield from ((project, item) for item in items if item.mistake and item.count)


def _print_mistakes(found: list[tuple[Project, Item]], several_projects: bool) -> None:
    say()
    if not found:
        paragraph("No failure had a lasting cause with a fix, or kept coming back.")
        return
    kinds = Counter(item.hint.kind for _, item in found)
    counted = " and ".join(plural(count, kind) for kind, count in kinds.items())
    cost = sum(item.count - 1 for _, item in found)
    over = sum(item.state in ("retired", "expired") for _, item in found)
    paragraph(
        (f"{counted} cost {plural(cost, 'repeat')}", "bold"),
        f" ({over:,} no longer standing)." if over else ".",
        " A repeat is a failure after the first.",
    )
    say()
    found.sort(key=lambda row: (row[1].state != "active", -row[1].count))
    rows: list[list[Cell]] = []
    for project, item in found[:_TOP]:
        where = [project.name[:20]] * several_projects
        rows.append([(item.short_id, "cyan"), item.count - 1, *where, described(item)])
    table(["ID", "REPEATS", *["PROJECT"] * several_projects, "WHAT"], rows)


def _print_suggestions(here: LocalWorkspace, tally: Tally) -> None:
    found: dict[str, list[Check]] = {}
    for project, prompts in tally.prompts.values():
        prompts.sort(key=lambda prompt: prompt.time)
        with closing(LocalWorkspace(here.home, here.plugins, project, here.now)) as workspace:
            for check in workspace.collect("failmem_suggest", Check, prompts=prompts):
                found.setdefault(check.subject, []).append(check)
    for subject, checks in found.items():
        say()
        paragraph((f"{subject}.", "bold"), " None is kept until you run its command.")
        for check in checks:
            say(f"  {check.message}")
            say((f"    {check.remedy}", "dim"))


COMMANDS = [
    Command(
        name="learn",
        help="learn from the past transcripts of your agents",
        run=learn,
        configure=_configure,
    )
]

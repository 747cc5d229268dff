"""Recording a grudge, for the command line and the MCP server."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from failmem import FailmemError
from failmem._state import git
from failmem._text.patterns import TooSlow
from failmem.kit import Searcher
from failmem_plugins.grudges import pages as shelving
from failmem_plugins.grudges import paths, renames, signatures
from failmem_plugins.grudges import store as holding
from failmem_plugins.grudges.model import Grudge
from failmem_plugins.grudges.querying import SECONDS_A_FILE, locate

if TYPE_CHECKING:
    from failmem import Workspace


class Recorded(NamedTuple):
    path: Path
    grudge: Grudge
    warnings: list[str]


def record(
    workspace: Workspace,
    *,
    symptom: str = "",
    files: Sequence[str] = (),
    root_cause: str = "",
    signature: str = "",
    commit: str = "",
    repro: str = "",
    why: str = "",
    from_commit: str | None = None,
    cwd: str | None = None,
    repo: str | None = None,
) -> Recorded:
    """Write a grudge into the book, or raise a FailmemError that says why not.

    Relative `files` start at `cwd`, or else at the root. `from_commit` fills in what is left out.
    """
    root, time = shelving.root_of(workspace), workspace.now()
    given = (symptom, root_cause, signature, commit, repro, why, *files)
    if sum(map(len, given)) > shelving.FILE_LIMIT:
        raise FailmemError(f"the grudge is over the limit of {shelving.FILE_LIMIT // 1024} KiB")
    entries, outside = locate(workspace, files, cwd)
    if outside:
        raise FailmemError(f"{outside[0]} is not a file or folder below {root}")
    today = datetime.fromtimestamp(time, UTC).date().isoformat()
    new = Grudge(symptom, tuple(entries), root_cause, signature, commit, today, repro, why)
    new = (new if from_commit is None else _filled_in(root, new, from_commit)).cleaned()
    if not new.files:
        raise FailmemError("a grudge needs at least one file")
    if not new.discriminator:
        raise FailmemError("a grudge needs a symptom or a signature")
    with shelving.locked(workspace):
        workspace.refresh()
        moved, renamed = renames.current(workspace, root), set[str]()
        for held in holding.everything(workspace.db):
            same_files = set(new.files) in (set(held.grudge.files), set(held.entries(moved)))
            if held.grudge.discriminator == new.discriminator and same_files:
                new = new.following(held.grudge)
                renamed.update(held.records if held.id != new.id else ())
        path = shelving.write(workspace, new, time, repo)
        for page in shelving.pages(workspace) if renamed else ():
            if page.id in renamed:
                shelving.set_aside(page)
    workspace.refresh()
    return Recorded(path, new, list(_doubts(root, new)))


def _filled_in(root: Path, new: Grudge, revision: str) -> Grudge:
    verify = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not (commit := (git.ask_git(root, *verify) or "").strip()):
        raise FailmemError(f"{revision} is not a commit in {root}")
    show = ("show", "--no-show-signature", "--first-parent", "-m", "--name-only", "-z")
    shown = git.ask_git(root, *show, "--diff-filter=d", "--format=%ct %s", commit) or ""
    summary, _, names = shown.partition("\0")
    time, _, subject = summary.partition(" ")
    if not names.strip():
        raise FailmemError(f"{revision} adds or changes no file")
    return new._replace(
        symptom=new.symptom or _without_type(subject),
        files=new.files or tuple(names.split("\0")),
        commit=new.commit or commit,
        date=datetime.fromtimestamp(int(time), UTC).date().isoformat(),
    )


def _without_type(subject: str) -> str:
    kind, colon, rest = subject.partition(": ")
    is_fix = kind.partition("(")[0].rstrip("!").lower() in ("fix", "bugfix", "hotfix")
    return rest if colon and is_fix else subject


def _doubts(root: Path, new: Grudge) -> Iterator[str]:
    searcher = Searcher(each=SECONDS_A_FILE, total=SECONDS_A_FILE)
    for entry in new.files:
        if not paths.survives(root, entry):
            yield f"{entry} does not exist in {root}"
        elif new.signature:
            try:
                found = signatures.find(new.signature, paths.head(root / entry), searcher)
            except TooSlow:
                yield f"the signature takes too long to search {entry} for"
                return
            if found:
                yield f"the signature is still at {entry}:{found[0]}; it should match only the bug"

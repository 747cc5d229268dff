"""Recording a grudge, and setting aside those whose files are gone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import attrs

from failmem import FailmemError, Workspace
from failmem.kit import Searcher, ask_git
from failmem_plugins.grudges import paths, renames, signatures, source, store
from failmem_plugins.grudges.model import Grudge
from failmem_plugins.grudges.queries import SECONDS_A_FILE, locate, surviving_entries


@attrs.frozen
class Recorded:
    """A grudge as it was written, and what its author should know."""

    path: Path
    grudge: Grudge
    warnings: list[str]


def record(
    workspace: Workspace,
    *,
    symptom: str = "",
    files: Sequence[str] = (),
    root_cause: str = "",
    signature: str | None = None,
    commit: str = "",
    repro: str = "",
    why: str = "",
    from_commit: str | None = None,
    cwd: str | None = None,
    repo: str | None = None,
) -> Recorded:
    """Write a grudge into the book, or raise a FailmemError that says why not.

    Relative `files` start at `cwd`, or else at the root. `from_commit` fills in what is left out,
    and proposes a signature if that is None.
    """
    root, time = source.root_of(workspace), workspace.now()
    given = (symptom, root_cause, signature or "", commit, repro, why, *files)
    if sum(map(len, given)) > source.FILE_LIMIT:
        raise FailmemError(f"the grudge is over the limit of {source.FILE_LIMIT // 1024} KiB")
    entries, outside = locate(workspace, files, cwd)
    if outside:
        raise FailmemError(f"{outside[0]} is not a file or folder below {root}")
    today = datetime.fromtimestamp(time, UTC).date().isoformat()
    new = Grudge(symptom, tuple(entries), root_cause, signature or "", commit, today, repro, why)
    new = (new if from_commit is None else _filled_in(root, new, from_commit)).cleaned()
    if not new.files:
        raise FailmemError("a grudge needs at least one file")
    if not new.discriminator:
        raise FailmemError("a grudge needs a symptom or a signature")
    if guessed := bool(from_commit) and signature is None:
        proposal = signatures.proposed(root, _commit(root, str(from_commit)), new.files)
        new = attrs.evolve(new, signature=proposal).cleaned()
    with source.locked(workspace):
        workspace.refresh()
        new, replaced = _with_history(workspace, new, guessed)
        path = source.write(workspace, new, time, repo)
        for page in source.pages(workspace) if replaced else ():
            if page.id in replaced:
                source.set_aside(page)
    workspace.refresh()
    warnings = list(_doubts(root, new))
    if guessed and not new.signature:
        warnings.append(
            "it has no signature, as the commit removes no line that only the bug has;"
            " give one to have an edit that brings the bug back flagged"
        )
    return Recorded(path, new, warnings)


def _with_history(workspace: Workspace, new: Grudge, guessed: bool) -> tuple[Grudge, set[str]]:
    """The grudge with all that is known of its bug, and the records that it takes the place of.

    A signature that was `guessed` does not make it another bug than one with the same symptom.
    """
    moved, replaced = renames.current(workspace, source.root_of(workspace)), set[str]()
    for bug in store.everything(workspace):
        old = bug.grudge
        if set(new.files) not in (set(old.files), set(bug.entries(moved))):
            continue
        if guessed and old.symptom == new.symptom:
            new = attrs.evolve(new, signature=old.signature or new.signature)
        elif old.discriminator != new.discriminator:
            continue
        new = new.following(old)
        replaced.update(bug.records if bug.id != new.id else ())
    return new, replaced


def _commit(root: Path, revision: str) -> str:
    verify = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not (commit := (ask_git(root, *verify) or "").strip()):
        raise FailmemError(f"{revision} is not a commit in {root}")
    return commit


def _filled_in(root: Path, new: Grudge, revision: str) -> Grudge:
    commit = _commit(root, revision)
    show = ("show", "--no-show-signature", "--first-parent", "-m", "--name-only", "-z")
    shown = ask_git(root, *show, "--diff-filter=d", "--format=%ct %s", commit) or ""
    summary, _, names = shown.partition("\0")
    time, _, subject = summary.partition(" ")
    if not names.strip():
        raise FailmemError(f"{revision} adds or changes no file")
    return attrs.evolve(
        new,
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
            except TimeoutError:
                yield f"the signature takes too long to search {entry} for"
                return
            if found:
                yield f"the signature is still at {entry}:{found[0]}; it should match only the bug"


def cull(workspace: Workspace, *, dry_run: bool = False) -> list[str]:
    """Set aside the grudges whose files are on no branch, and give their paths."""
    root = source.root_of(workspace)
    if not root.is_dir():
        raise FailmemError(f"{root} does not exist, so nothing says which grudges are settled")
    with source.locked(workspace):
        stale = [bug for bug, entries in surviving_entries(workspace) if not entries]
        elsewhere = renames.on_some_branch(root, (e for bug in stale for e in bug.grudge.files))
        settled = {
            id
            for bug in stale
            if bug.grudge.files and elsewhere.isdisjoint(bug.grudge.files)
            for id in bug.records
        }
        pages = [
            page
            for page in source.pages(workspace)
            if page.id in settled and not _alive_in_own_checkout(page)
        ]
        for page in () if dry_run else pages:
            source.set_aside(page)
    return [page.path for page in pages]


def _alive_in_own_checkout(page: source.Page) -> bool:
    root = Path(page.header["repo_root"])
    return any(paths.survives(root, entry) for entry in page.grudge().files)

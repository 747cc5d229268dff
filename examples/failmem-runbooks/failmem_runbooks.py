"""A kind of memory: when a command fails, name the page in `runbooks/` that is about its error."""

from collections.abc import Iterator
from pathlib import Path

from failmem import Budget, Check, Hint, Item, Situation, Workspace, hookimpl, kit, redact


def read(path: Path) -> kit.Contents:
    """What the index keeps of a runbook. failmem calls this only when the file has changed."""
    page = kit.front_matter(kit.read_text(path, limit=64 * 1024))
    title, body = redact(page.text("title") or path.stem), redact(page.body)
    symptoms = redact("\n".join(page.texts("symptoms")))
    return kit.Contents(
        data={"title": kit.one_line(title, 80), "first": kit.one_line(body.split("\n\n")[0], 200)},
        topic=[(title, 2), (symptoms, 3), (body, 0.5)],
    )


def runbooks(workspace: Workspace) -> kit.Folder:
    root = workspace.project.root
    # Each work tree has its own files, so the folder's name holds the path.
    folder = kit.Folder(workspace, f"runbooks in {root}", root and root / "runbooks", read)
    folder.follow()
    return folder


def hint(path: str, runbook: dict[str, str], opening: str = "", score: float = 0) -> Hint:
    return Hint(
        id=kit.stable_id("runbook", path, length=12),
        kind="runbook",
        title=runbook["title"],
        text=f"{opening}See {kit.code(f'runbooks/{path}')}: {runbook['first']}",
        score=score,
        budget=Budget(hints=1),
    )


@hookimpl
def failmem_match(workspace: Workspace, situation: Situation) -> Iterator[Hint]:
    if not (situation.diagnosis and situation.diagnosis.failed):
        return
    folder, error = runbooks(workspace), situation.diagnosis.key_line
    for match in kit.Topics(workspace, folder.name).search(error):
        if match.score >= 1 and (runbook := folder.get(match.key)):
            # Output can hold anything, so it is only ever quoted.
            yield hint(match.key, runbook, f"{kit.quote(error)} has a runbook. ", match.score)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterator[Item]:
    """For `list`, `show` and `mute`."""
    folder = runbooks(workspace)
    for path in folder.paths():
        if runbook := folder.get(path):
            yield Item(hint=hint(path, runbook))


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterator[Check]:
    """For `doctor`."""
    for problem in runbooks(workspace).problems():
        yield Check(subject="runbooks", message=problem, status="note")

"""Lessons: Markdown files with front matter, shown when their keywords, files or topic come up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from failmem import Setting, hookimpl
from failmem_plugins.lessons import locations, trial

if TYPE_CHECKING:
    from failmem import Check, Command, Hint, Item, Record, Situation, Workspace


@hookimpl
def failmem_settings() -> Iterable[Setting]:
    return [
        Setting(
            name="lessons.dirs",
            default=(),
            project=True,
            path=True,
            help="More folders of lessons.",
        ),
        Setting(
            name="lessons.discover",
            default=True,
            help="Read the folders that gptme reads. Off, only `lessons.dirs` counts.",
        ),
        Setting(
            name="lessons.threshold",
            default=1.0,
            minimum=0.1,
            project=True,
            help="The score at which a lesson's topic alone shows it. Higher is quieter.",
        ),
        Setting(
            name="lessons.per_event",
            default=3,
            maximum=20,
            project=True,
            help="The most lessons to show at once.",
        ),
        Setting(
            name="lessons.per_session",
            default=20,
            env=("GPTME_LESSONS_MAX_SESSION",),
            project=True,
            help="The most lessons to show in a session.",
        ),
        Setting(
            name="lessons.characters",
            default=6000,
            minimum=500,
            maximum=9000,
            project=True,
            help="The most characters of lessons to show at once.",
        ),
        Setting(
            name="lessons.withhold",
            default=0.0,
            maximum=1,
            env=("LESSON_DROPOUT_EPSILON",),
            help="The chance that a session goes without a lesson, so that its effect shows.",
        ),
        Setting(
            name="lessons.withhold_kinds",
            default=("lesson", "gotcha"),
            help="The kinds of memory that `lessons.withhold` applies to.",
        ),
        Setting(
            name="lessons.holdout",
            default=(),
            env=("HOLDOUT_LESSONS", "GPTME_LESSONS_HOLDOUT"),
            help="Lessons never to show, by id, file name or the end of their path.",
        ),
    ]


@hookimpl
def failmem_tables() -> str:
    """Whether an agent was last shown a lesson whole, or only a line of it."""
    return """
    CREATE TABLE lessons_shown (
        session TEXT, agent TEXT, id TEXT, time REAL, whole INT,
        PRIMARY KEY (session, agent, id)) WITHOUT ROWID
    """


@hookimpl
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    for record in records:
        if record.type == "closed":  # the session's journal is gone
            workspace.db.execute("DELETE FROM lessons_shown WHERE session = ?", [record.session])
        for hint in record.data["hints"] if record.type == "decision" else ():
            if hint["shown"] and hint["kind"] == "lesson":
                kinds = {label.partition(":")[0] for label in hint.get("matched_by", ())}
                whole = not kinds <= {"topic", "brief"}
                workspace.db.execute(
                    "INSERT INTO lessons_shown VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                    " SET time = excluded.time, whole = excluded.whole WHERE excluded.time >= time",
                    (record.session or "", record.agent or "", hint["id"], record.time, whole),
                )


@hookimpl
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    if not (roots := locations.folders_of(workspace)):
        return ()
    from failmem_plugins.lessons.match import matching

    return matching(workspace, roots, situation)


@hookimpl(trylast=True)  # so that only what would have been shown is drawn for
def failmem_filter(workspace: Workspace, situation: Situation, hint: Hint) -> str | None:
    return trial.reason_to_withhold(workspace, situation, hint)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    from failmem_plugins.lessons.inventory import items

    return items(workspace)


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    from failmem_plugins.lessons.inventory import checks

    return checks(workspace)


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.lessons.cli import COMMAND

    return [COMMAND]

"""Lessons: Markdown files with front matter, shown when their keywords, files or topic come up."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from failmem import Setting, hookimpl
from failmem._text import ranking

if TYPE_CHECKING:
    from failmem import Check, Command, Hint, Item, Situation, Workspace

TABLES = """
CREATE TABLE lesson_folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, signature INT, problems, contents);
CREATE TABLE lesson_files (
    folder INT, key TEXT, path TEXT, stem TEXT, real TEXT, stamp INT, state TEXT, lesson TEXT,
    PRIMARY KEY (folder, key));
CREATE INDEX lesson_files_by_stem ON lesson_files (stem);
CREATE INDEX lesson_files_by_real ON lesson_files (real);
CREATE TABLE lesson_triggers (
    folder INT, sense TEXT, anchor TEXT, literal TEXT, key TEXT, kind TEXT, value TEXT,
    PRIMARY KEY (folder, sense, anchor, literal, key, kind, value)) WITHOUT ROWID;
CREATE INDEX lesson_triggers_by_file ON lesson_triggers (folder, key);
"""


@hookimpl
def failmem_tables() -> str:
    return TABLES + ranking.tables("lessons")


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
            default=ranking.RELEVANT,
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
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    from failmem_plugins.lessons.locations import folders_of

    if not (folders := folders_of(workspace)):
        return ()
    from failmem_plugins.lessons.match import matching

    return matching(workspace, folders, situation)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    from failmem_plugins.lessons.hints import items

    return items(workspace)


@hookimpl(trylast=True)  # so that only what would have been shown is drawn for
def failmem_filter(workspace: Workspace, situation: Situation, hint: Hint) -> str | None:
    from failmem_plugins.lessons.trial import reason_to_withhold

    return reason_to_withhold(workspace, situation, hint)


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    from failmem_plugins.lessons.checks import checks

    return checks(workspace)


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.lessons.cli import COMMAND

    return [COMMAND]

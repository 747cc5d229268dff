"""Incidents: corrections backed by evidence, whose lessons return on a prompt like them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from failmem import Command, Hint, Item, Record, Setting, Situation, Workspace, hookimpl

TABLES = """
CREATE TABLE incident_names (name TEXT, record TEXT, PRIMARY KEY (name, record)) WITHOUT ROWID;
CREATE TABLE incident_lessons (signature TEXT PRIMARY KEY, lesson TEXT, briefed INT);
CREATE TABLE incident_phrases (signature TEXT, phrase TEXT, PRIMARY KEY (signature, phrase));
CREATE INDEX incident_phrases_by_text ON incident_phrases (phrase);
CREATE TABLE incident_subjects (signature TEXT, term TEXT, PRIMARY KEY (signature, term));
CREATE TABLE incident_vectors (model TEXT, text TEXT, vector BLOB, PRIMARY KEY (model, text));
"""


@hookimpl
def failmem_tables() -> str:
    return TABLES


@hookimpl
def failmem_settings() -> Iterable[Setting]:
    return [
        Setting(
            name="incidents.remind",
            default=True,
            help="When a prompt reads as a correction, remind the agent that it can record it.",
        ),
        Setting(
            name="incidents.semantic",
            default=True,
            help="Use sentence embeddings in the server and `failmem incident`, if the extra "
            "`semantic` is installed.",
        ),
        Setting(
            name="incidents.model",
            default=None,
            path=True,
            help="A folder with all-MiniLM-L6-v2 as `tokenizer.json` and `onnx/model.onnx`. "
            "Without one, it is fetched once from the Hugging Face hub.",
        ),
    ]


@hookimpl
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    if ours := [record for record in records if record.type.startswith("incident.")]:
        from failmem_plugins.incidents.source import learn

        learn(workspace, ours)


@hookimpl
def failmem_match(workspace: Workspace, situation: Situation) -> Iterator[Hint]:
    if situation.event == "prompt" and workspace.settings["incidents.remind"]:
        from failmem_plugins.incidents.reminder import REMINDER, reads_as_correction

        if reads_as_correction(situation.prompt or ""):
            yield REMINDER
    wanted = situation.event in ("start", "prompt", "recall")
    if wanted and workspace.db.execute("SELECT 1 FROM incident_phrases LIMIT 1").fetchone():
        from failmem_plugins.incidents.match import matching

        yield from matching(workspace, situation)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    from failmem_plugins.incidents.match import items

    return items(workspace)


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.incidents.cli import COMMAND

    return [COMMAND]

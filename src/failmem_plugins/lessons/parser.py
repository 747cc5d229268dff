"""From a gptme lesson, a skill or a Cursor rule to a `Lesson` and the texts of its topic."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from failmem import redact
from failmem._pipeline.selection import TEXT_LIMIT
from failmem._state import files
from failmem._text import patterns
from failmem._text.ranking import Field
from failmem.kit import one_line
from failmem_plugins.lessons import frontmatter, sections
from failmem_plugins.lessons.frontmatter import Document, Unreadable, Value
from failmem_plugins.lessons.model import Lesson, Problem, Trigger, stem_of

MAX_BYTES = 256 * 1024
MAX_KEYWORD = 200
#: For compiling the patterns of one file.
_PATTERN_SECONDS = 0.5

_STATUSES = ("active", "automated", "deprecated", "archived")
_LISTS = {"keywords": "keyword", "patterns": "pattern", "tools": "tool", "globs": "glob"}
_UNDER_MATCH = (*_LISTS, "session_categories")
_RUNTIMES = {"claude": "claude-code", "gemini-cli": "gemini", "codex-cli": "codex"}


def read(
    folder: str, path: str, supplied: Mapping[str, list[str]] | None = None
) -> tuple[Lesson, list[Field]]:
    """Never raises. `supplied` stands in for what the front matter leaves out."""
    if "archive" in path.lower().split("/")[:-1]:
        return Lesson("archived", title=stem_of(path)), []
    file = Path(folder, path)
    try:
        if os.stat(file).st_size > MAX_BYTES:
            raise Unreadable(1, f"the file is over the limit of {MAX_BYTES // 1024} KiB")
        return parse(files.read_text(file), path, supplied)
    except OSError as error:
        return _broken(path, Unreadable(1, f"cannot be read: {error.strerror}"))
    except Unreadable as error:
        return _broken(path, error)


def _broken(path: str, error: Unreadable) -> tuple[Lesson, list[Field]]:
    # No part of it fires: a guess at its keywords could come without its category limit.
    problem = Problem(error.line, one_line(redact(str(error)), 300))
    return Lesson("broken", title=stem_of(path), problems=[problem]), []


def parse(
    text: str, path: str, supplied: Mapping[str, list[str]] | None = None
) -> tuple[Lesson, list[Field]]:
    """Raises Unreadable."""
    document = frontmatter.parse(text)
    for name, texts in (supplied or {}).items():
        if not document.values.get(name):
            document.values[name] = [Value(text, 1) for text in texts]
    problems = list(_slips(document, text))
    triggers = list(_usable(_triggers(document), problems))
    summary = redact("\n".join(_text(document, name) for name in ("description", "when_to_use")))
    state = _state(document, problems)
    has_topic = not _is_true(document, "disable_model_invocation")
    if state == "active" and not triggers and not (has_topic and summary.strip()):
        state = "inert"
    title, body = sections.titled(redact(document.body))
    title = title or redact(_text(document, "title") or _text(document, "name")) or stem_of(path)
    rule = sections.rule(body, summary)
    lesson = Lesson(
        state,
        title=one_line(title, 200),
        body=(body or rule or title) if len(body) <= TEXT_LIMIT else "",
        rule=rule,
        alias=_text(document, "id"),
        categories=_limit(document, r"session_?categor(y|ies)"),
        runtimes=[_RUNTIMES.get(name, name) for name in _runtimes(document)],
        excluded=[t.value[1:] for t in triggers if t.kind == "glob" and t.value.startswith("!")],
        triggers=[t for t in triggers if t.kind != "glob" or not t.value.startswith("!")],
        problems=sorted(problems),
    )
    if state != "active" or not has_topic:
        return lesson, []
    tags = [value.text for name in ("tags", "metadata.tags") for value in _list(document, name)]
    names = [t.value for t in triggers if t.kind == "keyword"] + [_text(document, "name"), *tags]
    return lesson, sections.topic(lesson.title, summary, redact("\n".join(names)), body)


def _text(document: Document, name: str) -> str:
    return " ".join(value.text for value in document.values.get(name, ()))


def _list(document: Document, name: str) -> Iterator[Value]:
    """A list, which may be one text with commas. Under `match`, a phrase keeps its commas."""
    for value in document.values.get(name, ()):
        if value.alone and name not in ("match.keywords", "match.patterns"):
            yield from (Value(part, value.line) for part in _split_at_commas(value.text))
        else:
            yield value


def _split_at_commas(text: str) -> list[str]:
    """Not at those in brackets, as in `*.{ts,tsx}` and `\\d{1,3}`."""
    parts, depth = [""], 0
    for piece in re.findall(r"\\.|.", text, re.DOTALL):
        depth = max(0, depth + (piece in "([{") - (piece in ")]}"))
        if piece == "," and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]


def _limit(document: Document, key: str) -> list[str]:
    """The names under `key`, however it is indented, since a limit must not get lost."""
    names = []
    for name, values in document.values.items():
        if re.fullmatch(key, name.rpartition(".")[2]):
            if name in document.nested:
                raise Unreadable(document.lines[name], f"`{name}` must be a list of names")
            names += [part.lower() for value in values for part in _split_at_commas(value.text)]
    return list(dict.fromkeys(names))


def _runtimes(document: Document) -> list[str]:
    return [re.sub(r"[\s_]+", "-", name) for name in _limit(document, "harness(es)?")]


def _state(document: Document, problems: list[Problem]) -> str:
    status = _text(document, "status").lower() or "active"
    if status in _STATUSES:
        return status
    cause = f"the status {one_line(status, 40)!r} is none of {', '.join(_STATUSES)}, so it is off"
    problems.append(Problem(document.lines.get("status", 1), cause, "warning"))
    return "inactive"


def _triggers(document: Document) -> Iterator[Trigger]:
    for key, kind in _LISTS.items():
        # At the top, `tools` is what a skill or an agent may use.
        for name in (f"match.{key}", key) if kind != "tool" else (f"match.{key}",):
            for text, line, _ in _list(document, name):
                if kind == "glob" and re.fullmatch(r"\[.*[,*].*\]", text):  # no valid YAML list
                    yield from (Trigger(kind, glob, line) for glob in _split_at_commas(text[1:-1]))
                else:
                    yield Trigger(kind, text, line)
    manual = _is_true(document, "disable_model_invocation")
    if (name := _text(document, "name")) and not manual:
        for spelling in dict.fromkeys([name, name.replace("-", " "), name.replace("-", "")]):
            yield Trigger("skill", spelling, document.lines.get("name", 1))
    for name in ("alwaysapply", "always_apply"):
        if _is_true(document, name):
            yield Trigger("always", "", document.lines[name])


def _is_true(document: Document, name: str) -> bool:
    return _text(document, name).lower() in ("true", "yes", "on", "1")


def _usable(triggers: Iterator[Trigger], problems: list[Problem]) -> Iterator[Trigger]:
    searcher = patterns.Searcher(total=_PATTERN_SECONDS)
    for kind, value, line in triggers:
        try:
            if kind == "pattern":
                searcher.search(value, "", ignore_case=True, lines=True)
            elif kind == "glob":
                value = value.strip("\"'")
                if any(value.count(a) != value.count(b) for a, b in ("[]", "{}")):
                    raise patterns.PatternError("a bracket is not closed")
                patterns.expand_braces(value)
            elif kind != "always":
                value = redact(value)
                if len(value) > MAX_KEYWORD:
                    raise patterns.PatternError(f"longer than {MAX_KEYWORD} characters")
                if not value.replace("*", "").strip():
                    raise patterns.PatternError("it would match any text")
            yield Trigger(kind, value, line)
        except patterns.PatternError as error:
            cause = f"the {kind} `{one_line(redact(value), 60)}` is ignored: {error}"
            problems.append(Problem(line, cause))


def _slips(document: Document, text: str) -> Iterator[Problem]:
    """What its writer probably did not mean."""
    if "\ufffd" in text:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        yield Problem(line, "a byte that is not UTF-8; save the file as UTF-8", "warning")
    if document.values.get("match"):
        yield Problem(document.lines["match"], "`match` must hold lists, such as `keywords`")
    for value in document.values.get("match.keywords", ()):
        if value.alone and "," in value.text:
            cause = "this is one keyword, commas and all; for several, write `[one, other]`"
            yield Problem(value.line, cause, "warning")
    for name, line in document.lines.items():
        section, _, key = name.rpartition(".")
        if section in ("", "match") and key in _LISTS and name in document.nested:
            yield Problem(line, f"an item of `{key}` is ignored: quote text that holds `: `")
        elif section == "match" and key not in (*_UNDER_MATCH, "session_category"):
            near = difflib.get_close_matches(key, _UNDER_MATCH, 1)
            cause = f"`match` has no `{one_line(key, 40)}`"
            cause += f"; did you mean `{near[0]}`?" if near else ""
            if near == ["session_categories"]:
                raise Unreadable(line, cause)
            yield Problem(line, cause, "warning")

"""From a gptme lesson, a skill or a Cursor rule to a `Lesson` and the texts of its topic."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs

from failmem import Tools, redact
from failmem.kit import PatternError, Searcher, front_matter, one_line, read_text
from failmem_plugins.lessons import sections
from failmem_plugins.lessons.model import Lesson, Problem, Trigger, stem_of
from failmem_plugins.lessons.sections import Topic

_FILE_LIMIT = 256 * 1024
_KEYWORD_LIMIT = 200
#: No event has room for a longer body, so the index does not keep one.
_BODY_LIMIT = 9000
#: For compiling the patterns of one file.
_PATTERN_SECONDS = 0.5

_STATUSES = ("active", "automated", "deprecated", "archived")
_LISTS = {"keywords": "keyword", "patterns": "pattern", "tools": "tool", "globs": "glob"}
_UNDER_MATCH = (*_LISTS, "session_categories", "topic")
_RUNTIMES = {"claude": "claude-code", "gemini-cli": "gemini", "codex-cli": "codex"}
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")

#: What a folder's `index.json` says of a file, for the names that its front matter leaves out.
Supplied = Mapping[str, list[str]]


def read(file: Path, path: str, tools: Tools, supplied: Supplied) -> tuple[Lesson, Topic]:
    """The lesson in a file, whose `path` is relative to its folder. It never raises."""
    if "archive" in path.lower().split("/")[:-1]:
        return Lesson("archived", title=stem_of(path)), []
    try:
        return parse(read_text(file, _FILE_LIMIT), path, tools, supplied)
    except OSError as error:
        problem = Problem(1, f"cannot be read: {error.strerror}")
    except ValueError as error:
        found = re.match(r"line (\d+): ", str(error))
        cause = str(error)[found.end() if found else 0 :]
        problem = Problem(int(found[1]) if found else 1, one_line(redact(cause), 300))
    # No part of it fires: a guess at its keywords could come without its category limit.
    return Lesson("broken", title=stem_of(path), problems=[problem]), []


def parse(text: str, path: str, tools: Tools, supplied: Supplied) -> tuple[Lesson, Topic]:
    """Raises a ValueError that starts with the line, as in `line 3: the cause`."""
    front = _FrontMatter(text, supplied)
    problems = list(_slips(front, text))
    triggers = list(_usable(_triggers(front), problems))
    triggers += _briefing(front, triggers, tools)
    summary = redact("\n".join(map(front.text, ("description", "when_to_use"))))
    state = _state(front, problems)
    has_topic = not front.says("disable_model_invocation") and not front.says("match.topic", _NO)
    if state == "active" and not triggers and not (has_topic and summary.strip()):
        state = "inert"
    title, body = sections.titled(redact(front.page.body))
    title = title or redact(front.text("title") or front.text("name")) or stem_of(path)
    rule, line = sections.rule(body, summary)
    runtimes = (re.sub(r"[\s_]+", "-", name) for name in front.limit("harness(es)?"))
    lesson = Lesson(
        state,
        title=one_line(title, 200),
        body=(body or rule or title) if len(body) <= _BODY_LIMIT else "",
        rule=rule,
        line=line or one_line(title, 200),
        alias=front.text("id"),
        same_as=front.text("same_as"),
        categories=front.limit(r"session_?categor(y|ies)"),
        runtimes=[_RUNTIMES.get(name, name) for name in runtimes],
        excluded=[t.value[1:] for t in triggers if t.kind == "glob" and t.value.startswith("!")],
        triggers=[t for t in triggers if t.kind != "glob" or not t.value.startswith("!")],
        problems=sorted(problems, key=attrs.astuple),
    )
    if state != "active" or not has_topic:
        return lesson, []
    tags = [tag for name in ("tags", "metadata.tags") for tag, _ in front.listed(name)]
    names = [t.value for t in triggers if t.kind == "keyword"] + [front.text("name"), *tags]
    return lesson, sections.topic(lesson.title, summary, redact("\n".join(names)), body)


class _FrontMatter:
    """A file's front matter, in the loose ways that lessons are written."""

    def __init__(self, text: str, supplied: Supplied) -> None:
        self.page = front_matter(text)
        self._supplied = supplied

    def line(self, name: str) -> int:
        return self.page.lines.get(name, 1)

    def text(self, name: str) -> str:
        return self.page.text(name) or " ".join(self._supplied.get(name, ()))

    def says(self, name: str, answers: tuple[str, ...] = _YES) -> bool:
        return self.text(name).lower() in answers

    def listed(self, name: str) -> Iterator[tuple[str, int]]:
        """Each item and its line. A list may be one text with commas, but not under `match`."""
        if not self.page.texts(name):
            yield from ((text, 1) for text in self._supplied.get(name, ()))
        whole = name in ("match.keywords", "match.patterns")
        for value in self.page.values.get(name, ()):
            for node in value.items or [value]:
                text = (node.text or "").strip()
                parts = _split_at_commas(text) if node is value and not whole else [text]
                yield from ((part, node.line) for part in parts if part)

    def is_nested(self, name: str) -> bool:
        """Whether something stands under a name that is neither a text nor a list of texts."""
        nodes = (v.items if v.items is not None else [v] for v in self.page.values[name])
        return any(node.text is None for some in nodes for node in some)

    def limit(self, key: str) -> list[str]:
        """The names under `key`, however it is indented, since a limit must not get lost."""
        names = []
        for name in self.page.values:
            if re.fullmatch(key, name.rpartition(".")[2]):
                if self.is_nested(name):
                    raise ValueError(f"line {self.line(name)}: `{name}` must be a list of names")
                names += _split_at_commas(",".join(self.page.texts(name)).lower())
        return list(dict.fromkeys(names))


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


def _state(front: _FrontMatter, problems: list[Problem]) -> str:
    status = front.text("status").lower() or "active"
    if status in _STATUSES:
        return status
    cause = f"the status {one_line(status, 40)!r} is none of {', '.join(_STATUSES)}, so it is off"
    problems.append(Problem(front.line("status"), cause, "warning"))
    return "inactive"


def _triggers(front: _FrontMatter) -> Iterator[Trigger]:
    for key, kind in _LISTS.items():
        # At the top, `tools` is what a skill or an agent may use.
        for name in (f"match.{key}", key) if kind != "tool" else (f"match.{key}",):
            for text, line in front.listed(name):
                if kind == "glob" and re.fullmatch(r"\[.*[,*].*\]", text):  # no valid YAML list
                    yield from (Trigger(kind, glob, line) for glob in _split_at_commas(text[1:-1]))
                else:
                    yield Trigger(kind, text, line)
    if (name := front.text("name")) and not front.says("disable_model_invocation"):
        for spelling in dict.fromkeys([name, name.replace("-", " "), name.replace("-", "")]):
            yield Trigger("skill", spelling, front.line("name"))
    for name in ("alwaysapply", "always_apply"):
        if front.says(name):
            yield Trigger("always", "", front.line(name))


def _usable(triggers: Iterator[Trigger], problems: list[Problem]) -> Iterator[Trigger]:
    searcher = Searcher(total=_PATTERN_SECONDS)
    for trigger in triggers:
        kind, value = trigger.kind, trigger.value
        try:
            if kind == "pattern":
                searcher.search(value, "", ignore_case=True, lines=True)
            elif kind == "glob":
                value = value.strip("\"'")
                if any(value.count(a) != value.count(b) for a, b in ("[]", "{}")):
                    raise PatternError("a bracket is not closed")
                searcher.covers(value, "")
            elif kind != "always":
                value = redact(value)
                if len(value) > _KEYWORD_LIMIT:
                    raise PatternError(f"longer than {_KEYWORD_LIMIT} characters")
                if not value.replace("*", "").strip():
                    raise PatternError("it would match any text")
            yield Trigger(kind, value, trigger.line)
        except PatternError as error:
            cause = f"the {kind} `{one_line(redact(value), 60)}` is ignored: {error}"
            problems.append(Problem(trigger.line, cause))


def _briefing(front: _FrontMatter, triggers: list[Trigger], tools: Tools) -> list[Trigger]:
    """A lesson is briefed if it says so, or if it fires on a command that changes things."""
    if front.text("brief"):
        return [Trigger("brief", "", front.line("brief"))] if front.says("brief") else []
    for trigger in triggers:
        if trigger.kind in ("keyword", "pattern") and (command := _changing(trigger, tools)):
            return [Trigger("brief", command, trigger.line)]
    return []


def _changing(trigger: Trigger, tools: Tools) -> str:
    """The command that a trigger starts with, if that changes things."""
    if (words := _as_typed(trigger)) in ("commit", "push"):
        return f"git {words}"
    # A phrase that only holds a command, as `failed to git push` does, is a symptom.
    steps = tools.commands_in(words) if tools.effect(words) == "changes" else []
    return " ".join(steps[0].argv) if steps and words.startswith(steps[0].program) else ""


def _as_typed(trigger: Trigger) -> str:
    r"""How a trigger starts, such as `git push` for the pattern `^git\s+push\b.*--force`."""
    if trigger.kind == "keyword":
        return trigger.value.partition("*")[0].strip()
    spaced = re.sub(r"\\s[+*]?| \+", " ", trigger.value)
    return re.split(r"[^\w -]", re.sub(r"^(?:\(\?\w+\)|\^|\\b)*", "", spaced))[0].strip()


def _slips(front: _FrontMatter, text: str) -> Iterator[Problem]:
    """What its writer probably did not mean."""
    if "\ufffd" in text:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        yield Problem(line, "a byte that is not UTF-8; save the file as UTF-8", "warning")
    if front.text("match"):
        yield Problem(front.line("match"), "`match` must hold lists, such as `keywords`")
    for name in ("brief", "match.topic"):
        if front.text(name) and not front.says(name, _YES + _NO):
            yield Problem(front.line(name), f"`{name}` must be true or false", "warning")
    for value in front.page.values.get("match.keywords", ()):
        if "," in (value.text or ""):
            cause = "this is one keyword, commas and all; for several, write `[one, other]`"
            yield Problem(value.line, cause, "warning")
    for name, line in front.page.lines.items():
        section, _, key = name.rpartition(".")
        if section in ("", "match") and key in _LISTS and front.is_nested(name):
            yield Problem(line, f"an item of `{key}` is ignored: quote text that holds `: `")
        elif section == "match" and key not in (*_UNDER_MATCH, "session_category"):
            near = difflib.get_close_matches(key, _UNDER_MATCH, 1)
            cause = f"`match` has no `{one_line(key, 40)}`"
            cause += f"; did you mean `{near[0]}`?" if near else ""
            if near == ["session_categories"]:
                raise ValueError(f"line {line}: {cause}")
            yield Problem(line, cause, "warning")

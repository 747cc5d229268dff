"""The steps of a run: which may have failed, which only print others' text, and which did fail."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import attrs

from failmem import Run, Tools
from failmem.kit import Step, parse_shell
from failmem_plugins.families.lines import OutputLine
from failmem_plugins.families.phrases import SignFinder

SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "(eval)")
_INSTALLS = ("install", "add", "i", "pull", "require", "update", "upgrade", "sync")
_SCRIPTS = (".sh", ".py", ".js", ".mjs", ".ts", ".rb", ".pl")
#: They change files or the shell, and print nothing that could be taken for a program's error.
_QUIET = ("mkdir", "touch", "export", "unset", "wait")
#: With one of these subcommands, any program prints what was written before.
_SHOWING = frozenset(["log", "logs", "trace", "history", "blame"])
#: The start of a line that lists a commit: the strokes of a graph, then a short hash.
_COMMIT = r"[*|\\/ ]*[0-9a-f]{7,12} "
#: The facts that name a word of the step that failed.
_TYPED_FACTS = ("flag", "subcommand", "value", "path", "glob", "token", "variable", "module")
#: An output of so few lines is all about one thing.
SHORT = 8


class Steps:
    """A run's steps. A call of another tool than the shell has none."""

    def __init__(self, run: Run, tools: Tools) -> None:
        self.run = run
        self.tools = tools
        self.all = parse_shell(run.command, run.shell).steps if run.tool == "shell" else ()

    @cached_property
    def deciders(self) -> list[Step]:
        """The steps whose exit status may be the line's, the last first."""
        found: list[Step] = []
        for step in reversed([step for step in self.all if not step.substituted]):
            if found and step.after not in ("&&", "|"):
                break
            if not found or step.after == "&&":
                found.append(step)
        return found

    @cached_property
    def suspects(self) -> list[Step]:
        """The steps that may have failed. If the line succeeded, its deciders did too."""
        cleared = self.deciders if self.run.exit_code == 0 else []
        if any(step.before == "||" for step in cleared):
            cleared = cleared[:1]
        places = set(map(id, cleared))
        return [step for step in self.all if id(step) not in places and not step.tested]

    @cached_property
    def typed(self) -> set[str]:
        """Every word after a program, whole and on either side of an `=`."""
        texts = [text for step in self.all for text in step.argv[1:]]
        return {*texts, *(part for text in texts for part in text.split("=")), ""} - {""}

    @property
    def installs(self) -> bool:
        return any(map(_installs, self.all))

    @property
    def runs_a_script(self) -> bool:
        return any(word.endswith(_SCRIPTS) for step in self.all for word in step.argv[:2])

    @property
    def leaning(self) -> str:
        """What the errors of the last known tool in the line mostly are."""
        for step in reversed(self.all):
            if family := self.meaning(step, "any") or self.meaning(
                self.tools.launched(step), "any"
            ):
                return family
            if _installs(step):
                return "install"
        return ""

    def meaning(self, step: Step, status: object) -> str:
        """The family that a tool gives to an exit status of a step."""
        found = (exits.get(str(status)) for exits in self.tools.lookup("exits", step))
        return next(filter(None, found), "")

    def says_no(self, step: Step) -> bool:
        """Whether the run's exit status is this step's way to answer a question."""
        # Whoever hides the errors of a step that only looks is asking whether the thing is there.
        hushed = any(
            (one.operator, one.target.text) == ("2>", "/dev/null") for one in step.redirects
        )
        is_probe = hushed and self.run.exit_code in (1, 2) and self._is_utility(step)
        return is_probe or self.meaning(step, self.run.exit_code) == "benign"

    def shows(self, step: Step) -> bool:
        """Whether what a step prints is a file, a log, a page or another step's output."""
        passes_on = step.program in ("tee", "xargs")
        if passes_on or "--help" in step.argv or (step.program == "find" and "-exec" in step.argv):
            return True
        # The longest fit wins, so `git diff --stat` shows no text where `git diff` does.
        shows, looks = (
            max((len(text.split()) for text in self.tools.lookup(field, step)), default=0)
            for field in ("shows", "looks")
        )
        return shows >= looks if shows else not looks and _shows_log(step)

    def does_work(self, step: Step) -> bool:
        quiet = not step.words or step.program in _QUIET or self._is_utility(step)
        return not (quiet or self.shows(step) or self.tools.lookup("shows", step))

    def _is_utility(self, step: Step) -> bool:
        """Whether its program only ever looks or filters, as `ls` and `grep` do."""
        listed = (*self.tools.lookup("looks", step), *self.tools.lookup("shows", step))
        return any(" " not in text for text in listed)

    def reads_files(self, step: Step) -> bool:
        return step.before != "|" and self.shows(step) and self._is_utility(step)

    def show_old_text(self, steps: Sequence[Step]) -> bool:
        """Whether one of some steps prints text that the others did not just make."""
        fresh = {name for step in steps for name in step.written}
        fresh.update(name for step in steps if step.program == "tee" for name in step.argv[1:])
        for step in steps:
            if step.written or step.substituted or step.program == "tee" or not self.shows(step):
                continue
            if not self._is_utility(step):
                return True
            edits = step.program == "sed" and any(word.startswith("-i") for word in step.argv)
            if self.reads_files(step) and not edits and fresh.isdisjoint(step.argv[1:]):
                return True
        return False

    def unscripted(self, lines: Sequence[OutputLine]) -> list[OutputLine]:
        """The lines, less commits' subjects and what the command spells out to be printed."""
        texts = [" ".join(step.argv) for step in self.all if not self.shows(step)]
        texts += [one.target.text for step in self.all for one in step.redirects]
        script = "\n".join(texts)
        return [one for one in lines if one.text not in script and not re.match(_COMMIT, one.text)]

    def complaints(
        self, lines: Sequence[OutputLine], signs: SignFinder, *, amid_old_text: bool
    ) -> list[OutputLine]:
        """The lines in which one of the suspects, or their shell, says that it failed."""
        own = (
            one for one in lines if one.kind != "aside" and self._is_own(one, lines, amid_old_text)
        )
        found = [one for one in own if signs.first(one.text, one.lower) or self.unstarted(one)]
        first = _first_spoken(lines)
        if found or not (self.suspects and first):
            return found
        # An error at the very start is a step's own if it quotes it, or cannot be a file's text.
        passed = any(one.kind == "green" for one in lines)
        is_error = first.lower.startswith("error: ")
        is_alone = is_error and len(lines) <= 3 and not (self._reading or passed)
        if not signs.first(first.text, first.lower):
            is_own = is_alone and amid_old_text and not any(map(_shows_log, self.all))
        elif is_error:
            is_own = is_alone or any(f"'{word}'" in first.text for word in self.typed)
        else:
            quoted = first.text.partition('"')[2].partition('"')[0]
            failed = self.run.exit_code or (quoted and quoted in self.run.command)
            is_own = bool(failed) and not self._reading and first.lower.startswith("unknown ")
        return [first] if is_own else []

    def unstarted(self, line: OutputLine) -> str:
        """The typed program that a shell names just before its complaint, in whatever language."""
        *fields, _ = (field.strip() for field in line.text.split(":"))
        is_shells = speaker_of(line) in SHELLS and len(fields) > 1
        is_typed = is_shells and any(step.argv[:1] == fields[-1:] for step in self._working)
        return fields[-1] if is_typed and "/" not in fields[-1] else ""

    @cached_property
    def _working(self) -> list[Step]:
        return list(filter(self.does_work, self.suspects))

    @cached_property
    def _reading(self) -> bool:
        return any(map(self.reads_files, self.suspects))

    @cached_property
    def _named(self) -> set[str]:
        """The suspects' programs and wrappers."""
        return {name for step in self.suspects for name in _programs(step)}

    @cached_property
    def _sources(self) -> list[str]:
        """The programs that start the line's pipelines."""
        return [step.program for step in self.all if step.before != "|" and step.program != "cd"]

    def _is_own(self, line: OutputLine, lines: Sequence[OutputLine], amid_old_text: bool) -> bool:
        """A log may hold an error too, but it will not name a word of this command."""
        if not (speaker := speaker_of(line)):
            return False
        rest, typed, programs = line.text.partition(":")[2], self.run.command, self._named
        words = [word.strip("`'\"‘’:").rpartition("/")[2] for word in rest.split()]
        is_named = any(word[1:] and word in typed and not word.isalpha() for word in words)
        if speaker in SHELLS:
            # A program that the shell could not start has printed nothing before that.
            is_sole = len(self._sources) == 1 and self._sources[0] in words
            is_quoted = is_sole and line is not _first_spoken(lines)
            is_named = is_named or not programs.isdisjoint(rest.replace(":", " ").split())
            return not amid_old_text or (is_named and not is_quoted)
        if speaker == "fatal":
            is_plain = len(lines) <= SHORT and not self._reading
            is_typed = len(lines) <= SHORT or not self.typed.isdisjoint(words)
            return "git" in programs and (is_plain or (is_named and is_typed))
        # Through an alias, another program than the one typed may refuse a typed flag.
        flags = (word for word in words if word.startswith("-") and word.strip("-"))
        is_alias = line.kind == "error" and len(words) <= 4 and not self.typed.isdisjoint(flags)
        is_typed = _plain(speaker) in map(_plain, programs)
        return (is_typed or is_alias) and rest.startswith(" ")

    def culprit(self, line: OutputLine | None, facts: Mapping[str, str]) -> Step | None:
        """The step that an error is about, if one fits it better than all others."""
        said = set(re.findall(r"[^\s'\"`:,]+", line.text)) if line else set()
        named = [facts[name] for name in _TYPED_FACTS if name in facts]
        speakers = {facts.get("speaker"), facts.get("tool")}
        speakers.add("git" if line and line.lower.startswith("fatal: ") else None)

        if len(self.suspects) == 1:
            return self.suspects[0]

        def fit(step: Step) -> tuple[tuple[bool, ...], tuple[bool, ...]]:
            """How the error points at a step, and then weaker hints. The first weigh most."""
            programs = {*_programs(step), self.tools.launched(step).program}
            words = [word.text for word in (*step.prefix, *step.words)]
            words += [one.target.text for one in step.redirects if one.operator != "<<"]
            holds = any(_holds(word, fact) for word in words for fact in named)
            speaks = not speakers.isdisjoint(programs)
            pointed_at = (
                facts.get("program", "/").rpartition("/")[2] in programs - {""},
                # A script may need a program that nobody typed, as in its first line.
                "program" in facts and "/" in "".join(step.argv[:1]),
                holds and speaks,
                speaks and any(word in said for word in step.argv[1:]),
                holds,
            )
            hints = (
                speaks,
                self.does_work(step),
                bool(step.words) and step.before != "|" and step.program not in ("cd", "echo"),
                not said.isdisjoint(step.argv[1:2]),
                bool(self.run.exit_code) and step in self.deciders,
                self.tools.effect(attrs.evolve(step, redirects=())) != "looks",
            )
            return pointed_at, hints

        fits = [fit(step) for step in self.suspects]
        top = max(fits, default=((), ()))
        best = [step for step, score in zip(self.suspects, fits, strict=True) if score == top]
        # Of several that the error names equally, the first met it first.
        return best[0] if len(best) == 1 or any(top[0]) else None


def speaker_of(line: OutputLine) -> str:
    """The program that a line starts with, as in `sed: ...`."""
    speaker, colon, _ = line.text.partition(":")
    speaker = speaker.rstrip().rpartition("/")[2].removeprefix("-")
    return speaker if colon and {" ", '"'}.isdisjoint(speaker) else ""


def _shows_log(step: Step) -> bool:
    return not _SHOWING.isdisjoint(step.argv[1:3])


def _first_spoken(lines: Sequence[OutputLine]) -> OutputLine | None:
    return next((line for line in lines if line.kind != "aside"), None)


def _programs(step: Step) -> set[str]:
    return {step.program, *(word.text.rpartition("/")[2] for word in step.prefix)}


def _plain(program: str) -> str:
    """A program names itself in its own way: `FINDSTR` for `findstr`, `python3.12` for `python`."""
    return program.lower().rstrip("0123456789.")


def _holds(word: str, fact: str) -> bool:
    """Whether a typed word is, or has in it, what an error names."""
    if fact[:1] == "-" and len(fact) == 2 and word[:1] == "-" and word[1:2] != "-":
        return fact[1] in word
    path = word.removeprefix("~/")
    is_within = path != "" and (fact.endswith(f"/{path}") or path.startswith(f"{fact}/"))
    return is_within or fact in (word, word.removeprefix("="), *word.split("="))


def _installs(step: Step) -> bool:
    return step.program != "git" and any(word in _INSTALLS for word in step.argv[1:3])

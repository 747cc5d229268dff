"""The steps of a run: which may have failed, which only print others' text, and which did fail."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from failmem import Run, Tools
from failmem.kit import Step, parse_shell
from failmem_plugins.families.lines import OutputLine
from failmem_plugins.families.phrases import SignFinder

SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "(eval)")
_INSTALLS = ("install", "add", "i", "pull", "require", "update", "upgrade", "sync")
_SCRIPTS = (".sh", ".py", ".js", ".mjs", ".ts", ".rb", ".pl")
#: They change files or the shell, and print nothing that could be taken for a program's error.
_QUIET = ("mkdir", "touch", "export", "unset", "wait")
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
        if "--help" in step.argv or (step.program, "-exec" in step.argv) == ("find", True):
            return True
        return step.program in ("tee", "xargs") or bool(self.tools.lookup("shows", step))

    def does_work(self, step: Step) -> bool:
        quiet = not step.words or step.program in _QUIET or self._is_utility(step)
        return not quiet and not self.shows(step)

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
        """The lines, less those that the command spells out for `echo` or a script to print."""
        texts = [" ".join(step.argv) for step in self.all if not self.shows(step)]
        texts += [one.target.text for step in self.all for one in step.redirects]
        script = "\n".join(texts)
        return [line for line in lines if line.text not in script]

    def complaints(
        self, lines: Sequence[OutputLine], signs: SignFinder, *, amid_old_text: bool
    ) -> list[OutputLine]:
        """The lines in which one of the suspects, or their shell, says that it failed."""
        steps = self.suspects
        names = {name for step in steps for name in _programs(step)}
        reads_files = any(map(self.reads_files, steps))
        sources = [step for step in self.all if step.before != "|" and step.program != "cd"]
        found = []
        for line in lines:
            if line.kind == "aside" or not (speaker := speaker_of(line)):
                continue
            # A log may hold such a line too, but it will not name a word of this command.
            rest = line.text.partition(":")[2]
            words = [word.strip("`'\"‘’:").rpartition("/")[2] for word in rest.split()]
            is_named = any(w[1:] and w in self.run.command and not w.isalpha() for w in words)
            if speaker in SHELLS:
                # A program that the shell could not start has printed nothing before that.
                is_quoted = len(sources) == 1 and line is not _first_spoken(lines)
                is_named = is_named or not names.isdisjoint(rest.replace(":", " ").split())
                is_own = not amid_old_text or (
                    is_named and not (is_quoted and sources[0].program in words)
                )
            elif speaker == "fatal":
                is_own = "git" in names and len(lines) <= SHORT and (is_named or not reads_files)
            else:  # an alias may have run another program than the one typed
                is_alias = line is _first_spoken(lines) and not self.typed.isdisjoint(_flags(words))
                is_own = (speaker in names or is_alias) and rest.startswith(" ")
            if is_own and signs.first(line.text, line.lower):
                found.append(line)
        if found or not (steps and lines and lines[0].lower.startswith("error: ")):
            return found
        # An error at the very start is the step's own if it quotes it, or cannot be a file's text.
        quotes = any(f"'{word}'" in lines[0].text for step in steps for word in step.argv[1:])
        is_alone = len(lines) <= 3 and not (
            reads_files or any(one.kind == "green" for one in lines)
        )
        is_own = (quotes or is_alone) and bool(signs.first(lines[0].text, lines[0].lower))
        return [lines[0]] if is_own else []

    def culprit(self, line: OutputLine | None, facts: Mapping[str, str]) -> Step | None:
        """The step that an error is about, if one fits it better than all others."""
        said = set(re.findall(r"[^\s'\"`:,]+", line.text)) if line else set()
        named = [facts[name] for name in _TYPED_FACTS if name in facts]
        speakers = {facts.get("speaker"), facts.get("tool")}
        speakers.add("git" if line and line.lower.startswith("fatal: ") else None)

        def fit(step: Step) -> tuple[bool, ...]:
            programs = {*_programs(step), self.tools.launched(step).program}
            words = [word.text for word in (*step.prefix, *step.words)]
            words += [one.target.text for one in step.redirects if one.operator != "<<"]
            holds = any(_holds(word, fact) for word in words for fact in named)
            speaks = not speakers.isdisjoint(programs)
            return (
                facts.get("program", "/").rpartition("/")[2] in programs - {""},
                holds and speaks,
                speaks and any(word in said for word in step.argv[1:]),
                holds,
                speaks,
                self.does_work(step),
                bool(self.run.exit_code) and step in self.deciders,
                bool(step.words) and step.before != "|" and step.program not in ("cd", "echo"),
            )

        ranked = sorted(((fit(step), step) for step in self.suspects), key=lambda one: one[0])
        best = [step for score, step in ranked if score == ranked[-1][0]]
        # Of several that the error names equally, the first met it first.
        return best[0] if len(best) == 1 or (best and any(ranked[-1][0][:4])) else None


def speaker_of(line: OutputLine) -> str:
    """The program that a line starts with, as in `sed: ...`."""
    speaker, colon, _ = line.text.partition(":")
    speaker = speaker.rstrip().rpartition("/")[2].removeprefix("-")
    return speaker if colon and " " not in speaker else ""


def _first_spoken(lines: Sequence[OutputLine]) -> OutputLine | None:
    return next((line for line in lines if line.kind != "aside"), None)


def _programs(step: Step) -> set[str]:
    return {step.program, *(word.text.rpartition("/")[2] for word in step.prefix)}


def _flags(words: Sequence[str]) -> list[str]:
    return [word for word in words if word.startswith("-") and word.strip("-")]


def _holds(word: str, fact: str) -> bool:
    """Whether a typed word is, or has in it, what an error names."""
    if fact[:1] == "-" and len(fact) == 2 and word[:1] == "-" and word[1:2] != "-":
        return fact[1] in word
    return word != "" and (fact in (word, *word.split("=")) or fact.endswith(f"/{word}"))


def _installs(step: Step) -> bool:
    return step.program != "git" and any(word in _INSTALLS for word in step.argv[1:3])

"""A step in the line and folder where it ran, and how the words of steps are compared."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise, takewhile
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from failmem import Run
from failmem.kit import Step, parse_shell, run_of

if TYPE_CHECKING:
    from failmem import Record, Situation, Tools, Workspace
    from failmem.kit import Word


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Steps that arrange the shell or the output, and are seldom what a line is for.
SCAFFOLDING = word_set("cd pushd popd echo printf set true false : sleep exit break wait [ [[ test")
#: Steps that set up the shell, in a way that the next session's shell will lack.
SETTING_UP = word_set("export unset source . eval nvm conda alias")
#: POSIX's filters and file tools. Every machine has them, and they have no subcommands.
UTILITIES = word_set(
    "ls cat head tail wc grep sed awk sort uniq cut tr find stat diff nl od date tee mkdir rm cp"
    " mv ln touch chmod dirname basename"
)
#: Flags that change how much is said or done, and so put nothing right.
INCIDENTAL = word_set("-v -vv -vvv -q --verbose --quiet --silent --tb --color --no-color")
#: Words of a step that talks to another machine.
CONNECTING = word_set("push pull fetch clone install download publish curl wget scp gh")
#: What each of Windows' shells is called. What one refuses, Git Bash beside it may well take.
SHELL_NAMES = {"powershell": "PowerShell", "cmd": "cmd.exe"}
#: What stands for a long or many-lined word, such as a message, in a step that is kept.
ELIDED = "'…'"
_INTERPRETERS = word_set("python node ruby perl php bash sh zsh")
#: After these words, one more names what is run: `npm run lint`, `gh pr diff`.
_GROUPS = word_set("run exec x compose tool gh glab aws az gcloud")
_VALUE_OPTIONS = word_set("-C -c -R -n --filter --prefix --cwd --context --dir --directory")
_WORD_LIMIT = 100
_WORDS_LIMIT = 40
_REMEMBERED = 512
T = TypeVar("T")


class Site:
    """One step, with the line that it stands in and the folder that it ran in."""

    def __init__(self, tools: Tools, run: Run, root: str | None, step: Step, at: int) -> None:
        self.tools, self.run, self.root, self.step, self.at = tools, run, root, step, at
        #: The sites of the whole line, this one among them.
        self.line: Sequence[Site] = ()

    @cached_property
    def argv(self) -> list[str]:
        return self.step.argv

    @cached_property
    def words(self) -> list[Word]:
        """Its variables, wrappers and own words, less a wrapper that holds it in quotes."""
        prefix, words = list(self.step.prefix), list(self.step.words)
        if words and words[0].bare == words[0].text:  # PowerShell needs `&` only before quotes
            prefix = [word for word in prefix if word.text != "&"]
        while prefix and not (words and self._gap(prefix[-1], words[0]) & {"'", '"', "&", ";"}):
            words.insert(0, prefix.pop())
        return words

    def _gap(self, left: Word, right: Word) -> set[str]:
        return set(self.run.command[left.end : right.start])

    @cached_property
    def typed(self) -> list[str]:
        typed = [self.run.command[word.start : word.end] for word in self.words]
        if self.step.quotes:  # as it would be typed outside them
            pairs = zip(self.words, typed, strict=True)
            return [shlex.quote(word.text) if "\\" in text else text for word, text in pairs]
        return typed

    @cached_property
    def text(self) -> str:
        """The step as it may be kept: one line, with no heredoc and no long word."""
        words = self.typed[:_WORDS_LIMIT]
        if any(word.startswith("/") for word in words) and self.folder:  # the checkout may go
            here = posixpath.normpath(posixpath.join(self.root or "", self.folder))
            words = [f"./{w[len(here) + 1 :]}" if w.startswith(f"{here}/") else w for w in words]
        return " ".join(ELIDED if len(w) > _WORD_LIMIT or "\n" in w else w for w in words)

    @cached_property
    def core(self) -> Step:
        """The step behind its launchers: `ruff check` in `uv run ruff check`."""
        return self.tools.launched(self.step)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What it runs, behind its launchers: `gh pr diff`, `python3 manage.py`."""
        return names_of(self.core.argv)

    @cached_property
    def operands(self) -> list[str]:
        rest = self.core.argv[1:]
        for name in self.names[1:]:
            rest.remove(name)
        return [word for word in rest if not is_flag(word)]

    @cached_property
    def job(self) -> tuple[str, ...]:
        """Its names and, where those say little, its first operand with numbers as `N`."""
        first = "".join(self.operands[:1])
        numbered = "/" in first and without_numbers(first) != first
        valued = any(a.startswith("--") and b == first for a, b in pairwise(self.argv))
        plain = not valued and re.fullmatch(r"[\w.:@][\w./:@-]{0,99}", first)
        if plain and (len(self.names) == 1 or numbered):
            return (*self.names, without_numbers(first))
        return self.names

    @cached_property
    def effect(self) -> str:
        if self.step.program in SCAFFOLDING and not self.step.written:
            return "looks"
        return str(self.tools.effect(self.step, cwd=self.folder))

    @cached_property
    def folder(self) -> str | None:
        """Relative to the project, or absolute outside it. None if a `cd` hides it."""
        path = self.step.path(self.tools.folder(self.step) or ".")
        if path is None or path.startswith("~"):
            return path
        path = posixpath.normpath(posixpath.join(_posix(self.run.cwd or "."), path))
        if self.root and os.path.normcase(f"{path}/").startswith(os.path.normcase(f"{self.root}/")):
            return path[len(self.root) + 1 :] or "."
        return path

    def is_job_of(self, other: Site) -> bool:
        """Whether two steps run the same. Of `cmake` and `cmake --build`, only the effect tells."""
        return self.names == other.names and (len(self.names) > 1 or self.effect == other.effect)

    @property
    def earlier(self) -> Sequence[Site]:
        return self.line[: self.at]

    @property
    def source(self) -> str:
        """The step whose output it reads, if it is in a pipe."""
        return self.line[self.at - 1].text if self.at and self.step.before == "|" else ""

    @property
    def is_filter(self) -> bool:
        return self.step.before == "|" and (
            self.step.program in UTILITIES or self.effect == "looks"
        )

    @property
    def sets_up_shell(self) -> bool:
        activates = self.step.shell and self.step.program.lower().split(".")[0] == "activate"
        return self.step.program in SETTING_UP or bool(activates or self.exported)

    @property
    def exported(self) -> str:
        """The variable that it sets, if it is PowerShell's or cmd's form of `export`."""
        exports = self.step.shell and re.match(r"(?i)\$env:|set ", self.text) and not self.argv
        return flag_name(self.words[0].text) if exports else ""

    @property
    def place_or_shell(self) -> str:
        """Where it ran or, if that is here and the shell is one of Windows', that shell's name."""
        return self.step.place or SHELL_NAMES.get(self.step.shell, "")

    @property
    def finds_programs(self) -> bool:
        """Whether it sets up the shell in a way that bears on which programs are found."""
        exported = self.step.program in ("export", "unset") or self.exported
        path = "PATH=" in self.text or self.exported.upper().endswith("PATH")
        return self.sets_up_shell and (path or not exported)

    @property
    def asks_for_help(self) -> bool:
        rest = self.core.argv[1:]
        # After a pipe, as in `| cat -v` or `| sort -h`, a lone letter is an ordinary flag.
        short = rest in (["-h"], ["-V"], ["-v"]) and self.step.before != "|"
        return short or rest == ["help"] or not {"--help", "--version"}.isdisjoint(rest)

    @property
    def decides(self) -> bool:
        """Whether the line's exit status would have shown a failure of this step."""
        joints = (s.step.after for s in self.line[self.at :] if not s.step.substituted)
        return not self.step.substituted and all(joint in ("&&", "") for joint in joints)

    @property
    def is_seen(self) -> bool:
        """Whether it surely ran, and an error of it would have been seen."""
        step = self.step
        if step.tested or step.before == "||" or step.after == "&":
            return False
        operators = {redirect.operator for redirect in step.redirects}
        hidden = not operators.isdisjoint(("2>", "&>", "2>>", "&>>"))
        if "2>&" in operators:
            searched = any(s.step.program not in ("head", "tail", "cat", "tee") for s in self.pipe)
            hidden |= searched or not operators.isdisjoint((">", ">>"))
        return self.decides or not (hidden or step.after == "||")

    @property
    def pipe(self) -> Iterator[Site]:
        """The steps that its output goes through."""
        for site in self.line[self.at + 1 :]:
            if site.step.before != "|":
                break
            yield site

    def replaced(self, text: str) -> tuple[int, int, str] | None:
        """Where `text` goes in the line to take its place. None if its words are not together."""
        if any(self._gap(*pair) - set(" \t\\\r\n") for pair in pairwise(self.words)):
            return None
        return self.words[0].start, self.words[-1].end, self.step.escaped(text)


def remembered(function: Callable[..., T]) -> Callable[..., T]:
    """Keep the latest results of a function of a workspace, for as long as that lives."""
    kept: WeakKeyDictionary[Workspace, dict[object, T]] = WeakKeyDictionary()

    def answer(workspace: Workspace, *arguments: object) -> T:
        known, key = kept.setdefault(workspace, {}), (workspace.tools, arguments)
        if key not in known:
            if len(known) >= _REMEMBERED:
                known.clear()
            known[key] = function(workspace, *arguments)
        return known[key]

    return answer


@remembered
def _sites(workspace: Workspace, run: Run, root: str | None) -> list[Site]:
    steps = parse_shell(run.command, shell=run.shell).steps if run.tool == "shell" else ()
    line = [Site(workspace.tools, run, root, step, at) for at, step in enumerate(steps)]
    for site in line:
        site.line = line
    return line


def sites(workspace: Workspace, run: Run, root: object = None) -> list[Site]:
    """The steps of a run. `root` is the project's folder when it ran, if that was another."""
    root = root or workspace.project.root
    bare = Run(run.command, cwd=run.cwd, tool=run.tool, shell=run.shell)
    return _sites(workspace, bare, _posix(str(root)) if root else None)


def _posix(folder: str) -> str:
    """A folder as steps spell it, which for Windows is with `/c/` and forward slashes."""
    return (Step(()).path(folder) or folder) if folder[1:2] == ":" else folder


def sites_of(workspace: Workspace, record: Record) -> list[Site]:
    return sites(workspace, run_of(record), record.data.get("root"))


def between(workspace: Workspace, situation: Situation, start: float, limit: int) -> list[Record]:
    """The first runs and edits of a session since `start`, before the event in hand."""
    found = workspace.records("success", "failure", "edit", session=situation.session, since=start)
    own = situation.record.id if situation.record else None
    earlier = takewhile(lambda record: record.time <= situation.time and record.id != own, found)
    return list(islice(earlier, limit)) if situation.session else []


def main_sites(line: Sequence[Site]) -> list[Site]:
    """The steps that a line is for: those that do something, or else those that look."""
    found = [
        site
        for site in line
        if site.argv and not (site.step.substituted or site.is_filter or site.sets_up_shell)
        if site.step.program not in SCAFFOLDING
    ]
    return [site for site in found if site.effect != "looks"] or found


def names_of(argv: Sequence[str]) -> tuple[str, ...]:
    found, rest = list(argv[:1]), iter(argv[1:])
    if not found or found[0] in UTILITIES | SCAFFOLDING:
        return tuple(found)
    if is_interpreter(found[0]):
        script = next(rest, "")
        if not re.fullmatch(r"[\w./~@$][\w./~@$-]*", script):
            return tuple(found)
        return (leaf(found[0]), script)
    for word in rest:
        if len(found) == 1 and word in _VALUE_OPTIONS:
            next(rest, None)
        elif len(found) == 1 and word == "--no-pager":
            continue
        elif is_name(word) and len(found) < 2 + (not _GROUPS.isdisjoint(found[:2])):
            found.append(word)
        else:
            break
    return tuple(found)


def is_interpreter(program: str) -> bool:
    return leaf(program).rstrip("0123456789.") in _INTERPRETERS


def is_name(word: str) -> bool:
    """Whether a word could be a subcommand, script or target, as against a path or a value."""
    return bool(re.fullmatch(r"[a-z][a-z\d_:-]*", word)) and sum(map(str.isdigit, word)) <= 2


def is_flag(word: str) -> bool:
    return word.startswith("-") and word.strip("-") != "" and " " not in flag_name(word)


def essence(step: str) -> list[str]:
    """A step's words, less the flags that put nothing right."""
    return [word for word in step.split() if flag_name(word) not in INCIDENTAL]


def flag_name(word: str) -> str:
    return word.partition("=")[0]


def is_assignment(word: str) -> bool:
    return "=" in word and flag_name(word).isidentifier()


def letters(word: str) -> list[str]:
    """The flags in a cluster such as `-lA`, or that which has its value attached, as in `-v-1d`."""
    if not re.match(r"-[A-Za-z].", word):
        return []
    if word[1:].isalpha():
        return [f"-{letter}" for letter in word[1:]] if len(word) <= 5 else []
    return [] if word[2].isalpha() else [word[:2]]


def is_meant_as_text(word: Word) -> bool:
    """Whether zsh would expand a word that is for the program: `--include=*.py`, `pkg[extra]`."""
    if word.dynamic or not (word.bare.startswith("==") or set("?[*") & set(word.bare)):
        return False
    return is_flag(word.text) or bool(re.search(r"^==|\?\w+=|\[(?!\d+\])[\w.,]*\]", word.text))


def leaf(path: str) -> str:
    return posixpath.basename(slashed(path).strip("'\"").rstrip("/"))


def slashed(path: str) -> str:
    """A path of Windows with forward slashes. A backslash before a sign only quotes it."""
    return re.sub(r"\\(?=[\w.])", "/", path) if "\\" in path else path


def joined(steps: Sequence[str], shell: str) -> str:
    """Steps as one line. The PowerShell that comes with Windows has no `&&`."""
    return ("; " if shell == "powershell" else " && ").join(steps)


def without_numbers(text: str) -> str:
    """`text` with `N` for each number that stands for one thing of many, as in `pulls/12`."""
    return re.sub(r"(?<![^\s/])\d+(?![^\s/])", "N", text)


def mentions(text: str, word: str) -> bool:
    """Whether `word` stands in `text` as a whole, and not as a part of a name or path."""
    at = text.find(word) if word else -1
    while at >= 0:
        before, after = text[max(0, at - 1) : at], text[at + len(word) : at + len(word) + 2]
        if before != "." and not _joins(before) and not _joins(after.removeprefix(".")[:1]):
            return True
        at = text.find(word, at + 1)
    return False


def _joins(sign: str) -> bool:
    return sign.isalnum() or sign in ("_", "/", "-")


def is_near(old: str, new: str) -> bool:
    """Whether one word is a slip for the other: in punctuation, a plural, or one letter."""
    one, other = sorted((re.sub(r"[-_:'\"]", "", word) for word in (old, new)), key=len)
    if one == other or (len(one) > 2 and other == f"{one}s"):
        return True
    if len(one) < 3 or one[0] != other[0] or not (one + other).isalpha():
        return False
    shortened = (other[:at] + other[at + 1 :] for at in range(len(other)))
    return sorted(one) == sorted(other) or (len(one) > 4 and one in shortened)


def is_same_program(old: str, new: str) -> bool:
    """As `python3`, `.venv/bin/python`, GNU's `g` form and a wrapper's `w` form are to theirs."""
    old, new = (leaf(name).removesuffix(".exe").rstrip("0123456789.") for name in (old, new))
    return bool(old) and (new in (old, f"g{old}", f"{old}w") or is_near(old, new))

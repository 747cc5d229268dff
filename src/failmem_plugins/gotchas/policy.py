"""The one place that decides whether a remedy may be told, and whether as a command to run.

It is asked at delivery, so it covers old and synced records. It looks only at what a remedy makes
of a step, so it covers other plugins' remedies too. A remedy is told if it was the cure, does the
same job, and passes the last check, `Tools.objection`.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from failmem import Run
from failmem_plugins.gotchas.parts.operands import name_of, parameters
from failmem_plugins.gotchas.remedies.words import SLOTS, split
from failmem_plugins.gotchas.steps import (
    ELIDED,
    Site,
    essence,
    flag_name,
    is_assignment,
    is_flag,
    is_near,
    is_same_program,
    leaf,
    mentions,
    remembered,
    sites,
    slashed,
)

if TYPE_CHECKING:
    from failmem import Episode, Remedy, Workspace

_HARMLESS = ("looks", "checks")
#: Errors that are somebody's "no". What gets past one must obey it.
_REFUSALS = ("refusal", "sandbox", "denied")
_MISPLACED = ("wrong-folder", "missing-path", "bad-subcommand", "missing-module")
#: Programs that start a script or a package's program, and also have other uses.
_STARTERS = ("sh", "bash", "python3", "pnpm", "yarn", "bun")
_MOVES = ("cd", "pushd", "popd")
_GROWTH_LIMIT, _NEW_FLAGS_LIMIT = 200, 6
_UNPROVEN = "it may have been chance, until it works in a second session"


class Change:
    """What a remedy makes of one step, as an answer to the error of an episode."""

    def __init__(
        self, workspace: Workspace, episode: Episode, step: str, fixed: str, folder: str | None
    ) -> None:
        self.episode, self.tools = episode, workspace.tools
        self.facts = episode.diagnosis.facts
        self.kind = self.facts.get("kind", "")
        before, after = (
            [site for site in line if site.words and not site.step.substituted]
            for text in (step, fixed)
            for line in [sites(workspace, Run(text, cwd=folder, shell=episode.shell))]
        )
        self.readable = bool(before and after)
        if not self.readable:
            return
        self.old, self.new = before[-1], after[-1]
        self.prior = [site for site in after[:-1] if site.step.program not in _MOVES]
        was, now = ([word.text for word in site.words] for site in (self.old, self.new))
        self.removed = [word for word in was if word not in now]
        self.added = [word for word in now if word not in was]
        self.moved = self.old.folder != self.new.folder and self.old.step.program != "cd"

    @cached_property
    def is_known_cure(self) -> bool:
        changed = self.prior or [self.new]
        diagnosis = self.episode.diagnosis
        return all(self.tools.cures(site.step, self.old.step, diagnosis) for site in changed)

    @cached_property
    def is_equivalent(self) -> bool:
        return bool(self.removed or self.added) and self.tools.equivalent(
            self.old.step, self.new.step
        )

    @cached_property
    def is_respelt(self) -> bool:
        """Whether the step itself is as it was, but for its launcher or a near spelling."""
        old, new = self.old.core.argv, self.new.core.argv
        if self.old.argv[1:] == self.new.argv[1:]:  # a misspelt launcher is not known as one
            old, new = self.old.argv, self.new.argv
        if old and new and len(old) != len(new):  # as `docker-compose` and `docker compose`
            return [*old[0].split("-"), *old[1:]] == [*new[0].split("-"), *new[1:]]
        if not (old and new):
            return False
        script = self.old.names[-1] if self.kind == "missing-path" else None
        return is_same_program(old[0], new[0]) and all(
            one == other or is_near(one, other) or (one == script and leaf(one) == leaf(other))
            for one, other in zip(old[1:], new[1:], strict=True)
        )

    @cached_property
    def is_launched(self) -> bool:
        """Whether the program that could not be started is now started by another."""
        program, rest = self.old.argv[:1], self.old.argv[1:]
        if self.new.argv[-len(rest) or len(self.new.argv) :] != rest:
            return False
        *front, last = self.new.argv[: len(self.new.argv) - len(rest)] or [""]
        if not front or leaf(last) != leaf("".join(program)):
            return False
        if len(front) == 1 and front[0] in _STARTERS:
            return True
        # Of launchers that no tool file knows, `run` may mean another system, as at Heroku.
        supplies = front[1:] in (["exec"], ["exec", "--"]) and self.kind == "missing-program"
        own = len(front) == 1 and "/" in front[0] and mentions(self.episode.output, front[0])
        return (supplies or own) and self.old.effect in _HARMLESS

    @property
    def variables(self) -> list[str]:
        own = self.new.argv
        return [flag_name(w) for w in self.added if is_assignment(w) and w not in own]

    def is_named_in(self, text: str) -> bool:
        """Whether `text` names all that is new: each flag, variable, word and prior step."""
        pairs = pairwise(self.added)
        values = {word for flag, word in pairs if flag[:2] == "--" and not is_flag(word)}
        wanted = [flag_name(word) for word in self.added if word not in values]
        wanted += [leaf(site.names[-1]) for site in self.prior if site.names]
        wanted += [site.exported for site in self.prior if site.exported]
        # The name with which a line opens, as in `bash: ...`, says only who is speaking.
        text = re.sub(r"(?m)^\S+: ", "", text)
        return bool(wanted) and all(mentions(text, word) for word in wanted)

    @cached_property
    def is_suggested(self) -> bool:
        said = (self.facts.get(name, "") for name in ("suggestion", "refusal"))
        options = all(is_flag(word) or is_assignment(word) for word in self.added[:1])
        return self.is_named_in("\n".join([self.episode.diagnosis.key_line * options, *said]))

    def other_job(self, *, as_fix: bool = False) -> str | None:
        """Why the new step may not be the same job, or None."""
        if reason := next(filter(None, map(self._against_prior, self.prior)), None):
            return reason
        if self.moved and not self._may_move():
            return "in another folder it may be another job"
        if not (self.removed or self.added) or self.is_known_cure:
            return None
        program = "".join(self.old.argv[:1])
        unrunnable = self.kind == "denied" and mentions(self.episode.diagnosis.key_line, program)
        if self.kind in _REFUSALS and not unrunnable:
            return None if self._obeys() else "it may be a way round a refusal"
        if self.kind != "hang" and re.search(r"(?i)(^|[ =])(false|off)\b", " ".join(self.added)):
            return "it switches something off"
        alike = self.old.effect == self.new.effect or self._drops_wrapper
        if self.new.effect in _HARMLESS and alike:
            return None
        if self._only_ends_a_wait:
            return None
        if any(re.search(r"(?i)^\w+=(1|true|y|yes|on)$", word) for word in self.added):
            return "it sets a switch, which may be an override"
        if not all(mentions(self.episode.output, name) for name in self.variables):
            return "the error does not name that variable"
        wrappers = {word.text for word in self.old.step.prefix}
        if wrappers.intersection(self.removed) and not self._keeps_wrapper():
            return "it leaves out a wrapper"
        if self.is_respelt or self.is_launched or self.is_equivalent or self._drops_operand():
            return None
        if self.is_suggested and set(self.removed) <= {self.episode.blamed}:
            return None
        if self._renames_flag(as_fix):
            return None
        return "it may not be the same job, and the step may change things"

    @property
    def _only_ends_a_wait(self) -> bool:
        """Whether all that is new is a variable for the pager or editor that a step waited for."""
        wait = f"_{self.facts.get('waits')}".upper()
        named = [name for name in self.variables if f"_{name}".endswith(wait)]
        return wait in ("_PAGER", "_EDITOR") and not self.removed and len(named) == len(self.added)

    def _against_prior(self, site: Site) -> str | None:
        if site.is_job_of(self.old) or site.text in self.old.text:
            return "it is the step that failed"
        if site.effect == "checks" and re.search(r"\b(test|lint|check)s?\b", site.text):
            return "the step before it only checks"
        if self.tools.cures(site.step, self.old.step, self.episode.diagnosis):
            return None
        if site.effect == "changes":
            obeys = self.kind == "refusal" and self.is_suggested
            return None if obeys else "the step before it may change things"
        # The last check has read a script that is given by its path.
        script = site.sets_up_shell or re.search(r"[./]", "".join(site.names[-1:]))
        if site.effect == "unknown" and not script:
            return "what the step before it does is not known"
        # An error can talk an agent into fetching something, with any package manager.
        wanted = [word for word in site.operands[-1:] if not re.search(r"^\.|/", word)]
        if any(mentions(self.episode.output, word) for word in wanted) and len(site.argv) > 3:
            return "it takes a name from the error, which may be a package"
        return None

    def _may_move(self) -> bool:
        if self.new.effect in _HARMLESS:
            return True
        above = f"{self.old.folder}/".startswith(f"{self.new.folder}/") or self.new.folder == "."
        found = self.episode.blamed in self.old.names or self.kind == "wrong-folder"
        return (found and self.new.effect != "changes") or (above and self.kind == "missing-path")

    def _obeys(self) -> bool:
        """Whether it does what the refusal says, or gives a repository's hook other operands."""
        if self.is_suggested or (self.variables and not self.removed and self._names_variables()):
            return True
        words = [*self.removed, *self.added]
        others = self.old.names == self.new.names and not self.variables and self.added
        hooked = self.old.core.program == "git" or self.tools.lookup("guarded", self.old.core)
        return (
            self.kind == "refusal"
            and bool(hooked)
            and self.facts.get("hook") != "PreToolUse"
            and bool(others)
            and not any(map(is_flag, words))
        )

    def _names_variables(self) -> bool:
        """As a refused `.cache/uv` names `UV_CACHE_DIR`."""
        said = self.episode.output.lower()
        parts = (part for name in self.variables for part in name.lower().split("_"))
        return len(self.variables) == len(self.added) and all(
            part in said or part in ("dir", "home") for part in parts
        )

    def _keeps_wrapper(self) -> bool:
        return len(self.removed) == len(self.added) == 1 and is_same_program(
            *self.removed, *self.added
        )

    def _drops_operand(self) -> bool:
        """Whether it goes on with the other operands, less the one that was refused."""
        refused = self.removed == [self.episode.blamed] and self.kind == "bad-value"
        return refused and not self.added and bool(self.new.operands)

    def _lengthens_operand(self) -> bool:
        """Whether only the refused operand changed, to its full name, as `api` to `shop-api`."""
        blamed = self.episode.blamed
        alone = self.removed == [blamed] and len(self.added) == 1 and blamed in self.old.operands
        return alone and blamed in re.split(r"[-_:]", self.added[0]) and not self.episode.edited

    def _renames_flag(self, as_fix: bool) -> bool:
        if not (len(self.removed) == len(self.added) == 1 and self.old.names == self.new.names):
            return False
        old, new = self.removed[0], self.added[0]
        # Some programs spell a long flag with one dash, as the error then shows.
        dashes = "-" if old[2:] and new[2:] and self.facts.get("flag") == flag_name(old) else "--"
        if not (old.startswith(dashes) and new.startswith(dashes) and self.kind == "bad-flag"):
            return False
        following = self.old.argv[self.old.argv.index(old) + 1 :][:1]
        valued = old.partition("=")[2] or (following and not is_flag(following[0]))
        carried = set(self.episode.failed.replace("=", " ").split()) - {flag_name(old)} <= set(
            self.episode.worked.replace("=", " ").split()
        )
        return not as_fix or (bool(valued) and carried)

    def is_cure(self, *, example: bool) -> bool:
        """Whether this one episode shows that the change is what ended the error."""
        episode = self.episode
        if episode.diagnosis.family == "code":
            return False
        if self.is_known_cure or self.is_suggested:
            return not (episode.edited and self.prior) or self.kind == "refusal"
        if self.prior:
            missing = self.kind in ("missing-program", "missing-module", "wrong-version")
            named = self.is_named_in(episode.output) and not episode.edited
            return named or (missing and all(site.finds_programs for site in self.prior))
        if self.kind in ("refusal", "shell"):
            return self.kind == "shell" or self._obeys()
        if example:
            return self.is_equivalent and self._keeps_its_words
        if self.moved:
            return self.kind in _MISPLACED and self._keeps_its_words and not episode.edited
        if self.kind == "bad-flag" and episode.blamed in self.removed:
            same = self.old.names == self.new.names and sum(map(is_flag, self.added)) < 2
            left = (word for word in self.new.operands if word != "…")
            kept = all(word[:40] in episode.worked for word in left)
            return (same or self.is_equivalent) and self._keeps_its_words and kept
        kin = self.is_respelt or self.is_launched or self.is_equivalent or self._drops_wrapper
        longer = self.new.effect == "checks" and f" {episode.blamed}:" in self.new.text
        if self.kind == "bad-subcommand" and episode.blamed in self.new.argv[1:]:
            kin = self.is_equivalent and leaf(self.old.argv[0]) != leaf(self.new.argv[0])
        # Another verb that only looks, at the very same thing, as `view 12` for `show 12`.
        swapped = self.removed == [episode.blamed] != self.old.argv[-1:] and len(self.added) == 1
        if swapped and self.kind == "bad-subcommand" and self.new.effect == "looks":
            kin = kin or (self._keeps_its_words and self.old.effect == "looks")
        if (kin or longer) and self.kind in (
            "missing-program",
            "bad-subcommand",
            "denied",
            "bad-flag",
        ):
            return True
        if self._drops_operand() or self._lengthens_operand():
            return self._keeps_its_words
        if not self.removed and self.is_named_in(episode.output):
            return True
        worked = set(essence(episode.worked))
        alone = not (episode.edited or episode.steps) and episode.diagnosis.nature == "lasting"
        launched = self.is_respelt and bool(self.added) and self.kind == "missing-module"
        whole = worked <= set(self.new.text.split()) or launched
        return alone and whole and kin

    @property
    def _drops_wrapper(self) -> bool:
        return not self.added and self.new.argv == self.old.argv[-len(self.new.argv) :]

    @property
    def _keeps_its_words(self) -> bool:
        """Whether the step that worked has most operands of the one that failed."""
        kept = [word for word in self.old.operands if word != self.episode.blamed]
        worked = self.episode.worked
        named = all(mentions(worked, name) for name in self.new.names[1:])
        return named and 2 * sum(word[:40] in worked or word == "…" for word in kept) >= len(kept)


def filled(text: str, facts: Mapping[str, str]) -> str:
    for name in SLOTS:
        text = text.replace(f"{{{name}}}", shlex.quote(facts[name])) if facts.get(name) else text
    return text


def _outcome(remedy: Remedy, episode: Episode) -> str:
    fixed = remedy.apply(episode.failed, episode.folder) or episode.worked
    return filled(fixed, episode.diagnosis.facts)


def last_check(workspace: Workspace, episode: Episode, step: str, fixed: str) -> str | None:
    """What is never told, on anyone's word."""
    flags = fixed.count(" -") - step.count(" -")
    grown = len(fixed) - len(step) > _GROWTH_LIMIT or flags > _NEW_FLAGS_LIMIT
    if grown or fixed.count("\n") > step.count("\n"):
        return "it is not a small change"
    if episode.tool != "shell":
        added = [found for found in parameters(fixed) if found not in parameters(step)]
        if not all(re.fullmatch(r"[\w.$/-]{1,60}: [\w\[\]|-]{1,40}", found) for found in added):
            return "it is not a change of arguments"
        switches = (f"--{name_of(found).replace('_', '-')}" for found in added if "bool" in found)
        step, fixed = "call", " ".join(["call", *switches])
    return workspace.tools.objection(fixed, replaces=step, cwd=episode.folder, shell=episode.shell)


def objection(
    workspace: Workspace,
    remedy: Remedy,
    episodes: Sequence[Episode],
    *,
    sessions: int,
    vouched: bool = False,
    manual: bool = False,
) -> str | None:
    """Why a remedy may not be told, or None. `episodes` show it, the latest first.

    `vouched` means that it is known to have been the cure, and `manual` that the user gave it.
    """
    latest = episodes[0]
    weighed = latest.tool == "shell" and not manual
    doubt = _doubt(workspace, remedy, tuple(episodes), sessions, vouched) if weighed else None
    if doubt and workspace.agent_waits:
        return doubt  # the last check is slow, and only `show` needs the gravest reason
    return last_check(workspace, latest, latest.failed, _outcome(remedy, latest)) or doubt


@remembered
def _doubt(
    workspace: Workspace, remedy: Remedy, episodes: Sequence[Episode], sessions: int, vouched: bool
) -> str | None:
    """Why a remedy may not be the same job, or may not have been the cure."""
    example = remedy.apply(episodes[0].failed, episodes[0].folder) is None
    changes = [
        Change(workspace, episode, episode.failed, _outcome(remedy, episode), episode.folder)
        for episode in episodes[:3]
    ]
    if not all(change.readable for change in changes):
        return "it is no command"
    proven = vouched or _recurs(episodes, sessions, _outcome(remedy, episodes[0]))
    if reason := changes[0].other_job():
        return reason
    return None if proven or any(c.is_cure(example=example) for c in changes) else _UNPROVEN


def _recurs(episodes: Sequence[Episode], sessions: int, fixed: str) -> bool:
    """Whether it ended the error in two sessions, with nothing else in common."""
    common = set.intersection(*(set(episode.steps) for episode in episodes))
    edited = all(episode.edited for episode in episodes)
    return sessions > 1 and not edited and all(step in fixed for step in common)


def fix(
    workspace: Workspace,
    remedy: Remedy,
    episodes: Sequence[Episode],
    site: Site,
    facts: Mapping[str, str],
    *,
    manual: bool = False,
    allowed: bool = False,
) -> str | None:
    """The step in hand as it should be, if a remedy that may be told also fits it."""
    step, episode = " ".join(site.typed), episodes[0]
    fixed = remedy.apply(step, site.folder)
    if fixed is None or fixed == step or site.run.shell != episode.shell:
        return None
    if site.run.shell and " ".join(split(step)) != step:
        return None  # Remedies split a step as a POSIX shell does, which would spoil this one.
    fixed = filled(fixed, facts)
    if any(fixed.count(gap) > step.count(gap) for gap in (ELIDED, *(f"{{{s}}}" for s in SLOTS))):
        return None
    change = Change(workspace, episode, step, fixed, site.folder)
    if not change.readable or not _fits(change, episodes, site):
        return None
    if not (manual or allowed) and change.other_job(as_fix=True):
        return None
    return fixed if allowed or not last_check(workspace, episode, step, fixed) else None


def _fits(change: Change, episodes: Sequence[Episode], site: Site) -> bool:
    if change.prior or change.moved or change.variables:
        if site.run.shell:  # `&&` and `NAME=value command` are a POSIX shell's
            return False
        later = [other for other in site.line[site.at + 1 :] if not other.is_filter]
        if (change.prior or change.moved) and (site.step.before == "|" or site.step.substituted):
            return False
        if change.moved and later:
            return False
    # `./mvnw` is where it was seen, and not in every folder in which `mvn` is missing.
    words = [*change.added[:1], *(word for prior in change.prior for word in prior.argv)]
    relative = any(
        "/" in slashed(word) and "=" not in word and word[0] not in "/~$-" for word in words
    )
    if relative and site.folder not in {episode.folder for episode in episodes}:
        return False
    # Another program, such as `grep` for `rg`, may not take flags that it was never seen with.
    old, new = change.old.core.argv[:1], change.new.core.argv[:1]
    seen = {word for episode in episodes for word in episode.worked.split()}
    replaced = old and new and not change.is_respelt and new[0] not in site.argv
    return not (replaced and change.old.effect == "looks") or all(
        word in seen for word in change.new.argv if is_flag(word)
    )

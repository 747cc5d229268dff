"""When a gotcha speaks, and in what words: in the briefing, before a command, and after one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import attrs

from failmem import Budget, Family, Hint
from failmem.kit import PatternError, Searcher, code, defuse, one_line, quote, run_of, stable_id
from failmem_plugins.gotchas import lookup, policy
from failmem_plugins.gotchas.gotcha import Gotcha, has
from failmem_plugins.gotchas.parts import blame
from failmem_plugins.gotchas.parts.operands import Parameter
from failmem_plugins.gotchas.remedies.surroundings import FolderAbove, OtherFolder, PriorStep
from failmem_plugins.gotchas.remedies.words import AddedWords, OtherWords, Variable
from failmem_plugins.gotchas.retirement import extras, is_guarded, was_helped
from failmem_plugins.gotchas.steps import (
    ELIDED,
    INCIDENTAL,
    Site,
    between,
    essence,
    is_flag,
    main_sites,
    sites,
    sites_of,
)

if TYPE_CHECKING:
    from failmem import Record, Run, Situation, Workspace

HEADING = "GOTCHAS (learned from earlier failures here)"
BRIEFING = Budget(hints=14, characters=1800)
#: Their advice is a guess, which is not worth a briefing's room. That of a plugin's family is.
_STOCK_FAMILIES = (
    *("usage", "path", "dependency", "config", "instrument", "transient", "ratelimit", "lock"),
    *("resource", "fatal", "state", "code", "unknown", "benign"),
)
BUDGET = Budget(hints=3, characters=1000)
#: More than a briefing holds, as some may be muted or too long.
_CANDIDATES = 18
#: So many single failures of one program, with no remedy, may stand in a briefing.
_SLIPS = 2
_QUOTE, _SHORT_QUOTE, _REFUSAL, NOTE_LIMIT = 120, 70, 200, 200
#: So many records between two runs are read. With more, something has surely changed.
_BETWEEN = 60
#: After so long a pause the user may have changed something, and a passing cause may have passed.
_PAUSE_SECONDS, _RETRY_SECONDS = 1800, 30
_WAITS = r"(?i)\b(?:sleep|wait|watch|ping|pgrep|pg_isready)\b"
_POLLS = r"(?i)\b(?:status|checks|poll|health\w*|ready\w*|rollout)\b"


def hints(workspace: Workspace, situation: Situation, ids: Sequence[str]) -> Iterator[Hint]:
    gotchas = [gotcha for id in ids if (gotcha := Gotcha(workspace, id, situation.time)).exists]
    if situation.event == "start":
        yield from _briefing(gotchas)
        return
    run, result = situation.run, situation.diagnosis
    if run and result and result.failed:
        yield from _just_hit(workspace, situation, run)
    named = lookup.named(workspace, situation) if situation.prompt else []
    for gotcha in (gotcha for gotcha in gotchas if gotcha.open):
        if run and (found := _about_to_hit(gotcha, situation, run)):
            yield found
        elif gotcha.id in named and gotcha.repeated:
            yield hint(gotcha, advise=True)


def _briefing(gotchas: Sequence[Gotcha]) -> Iterator[Hint]:
    ranked = sorted(gotchas, key=lambda gotcha: (-gotcha.score, gotcha.id))
    slips: Counter[tuple[str, ...]] = Counter()
    lessons = set()
    for gotcha in islice((gotcha for gotcha in ranked if gotcha.briefed), _CANDIDATES):
        if gotcha.count == 1 and not gotcha.remedy and (head := gotcha.blame.part.head):
            slips[head] += 1
            if slips[head] > _SLIPS:
                continue
        # One step with one remedy is one lesson, in whatever words it failed.
        above = isinstance(gotcha.remedy, FolderAbove) and gotcha.blame.family == "path"
        if (lesson := (above or gotcha.parts[0], gotcha.remedy or gotcha.id)) not in lessons:
            lessons.add(lesson)
            yield attrs.evolve(hint(gotcha), budget=BRIEFING)


def _just_hit(workspace: Workspace, situation: Situation, run: Run) -> Iterator[Hint]:
    assert situation.diagnosis
    found = blame(workspace, run, situation.diagnosis)
    gotcha = Gotcha(workspace, found.id, situation.time)
    if not gotcha.exists:
        return
    if gotcha.count > 1 and (warning := _loop(gotcha, situation, run)):
        yield warning
    # The agent has the error before it, so it is told only what it cannot see there.
    known = gotcha.sightings or (gotcha.count > 1 and not gotcha.is_work)
    if (known or situation.event == "recall" or gotcha.remedy) and gotcha.state == "active":
        line = sites(workspace, run)
        hit = [site for site in line if site.at == found.at or found.part.matches(site)]
        fix = _fixed(gotcha, situation, run, hit)
        yield attrs.evolve(hint(gotcha, fix=fix, advise=True), repeat=True)


def _about_to_hit(gotcha: Gotcha, situation: Situation, run: Run) -> Hint | None:
    found, workspace = gotcha.blame, gotcha.workspace
    if run.tool != found.tool:
        return None
    line = sites(workspace, run)
    having = gotcha.sites_in(line) if found.family != "code" or found.nature != "work" else []
    hit = [site for site in having if _will_fail(gotcha, situation, site)]
    if isinstance(found.part, Parameter):
        expected = found.part.is_in(run.command) and gotcha.state == "active"
    else:
        mended = run.tool != "shell" and run.command == found.command and gotcha.remedy
        expected = bool(hit or mended) or (not having and _repeats_task(gotcha, situation, run))
    if not expected or gotcha.is_doubted(situation.session):
        return None
    warning = hint(gotcha, fix=_fixed(gotcha, situation, run, hit), advise=True)
    # One failure that nobody has put right may be a slip, and is not worth a denial.
    twice = gotcha.count + len(gotcha.sightings) > 1
    confirmed = warning.fix is not None or (found.part.is_proof and twice)
    guard = confirmed and found.nature != "passing" and workspace.settings["guard"]
    return attrs.evolve(warning, repeat=True, guard=bool(guard))


def _will_fail(gotcha: Gotcha, situation: Situation, site: Site) -> bool:
    found, part = gotcha.blame, gotcha.blame.part
    if is_guarded(found, site) or gotcha.state != "active" or gotcha.is_mended_in(site):
        return False
    unlike = site.asks_for_help or extras(gotcha, site, flags=part.kind == "argument")
    if (unlike and not part.definite) or found.kind == "no-upstream":
        return False
    remedy = gotcha.remedy
    if isinstance(remedy, PriorStep):
        ran = between(gotcha.workspace, situation, 0, 400) if part.is_proof else []
        done = any(remedy.new[-1] in run_of(r).command for r in ran if r.type == "success")
        return part.is_proof and not (done or has(remedy, site))
    if part.kind == "module" and len(part.head) > 1 and was_helped(gotcha, situation):
        return False
    same = any(essence(failure.blame.step) == essence(site.text) for failure in gotcha.failures)
    same = same and ELIDED not in site.text
    flags = set(filter(is_flag, found.opening)) <= {*site.argv, *INCIDENTAL}
    if remedy and (part.kind != "step" or remedy.apply(site.text, site.folder)):
        around = isinstance(remedy, OtherFolder | Variable) and flags
        return same or around or gotcha.sessions > 1 or part.kind != "step"
    if found.nature == "passing":  # to try once more is the right thing
        return len(gotcha.failures) > 1 and found.family in ("transient", "ratelimit")
    if part.is_proof or part.kind == "argument":
        # The session that saw the error may well have put it right.
        own = {failure.session for failure in gotcha.failures} == {situation.session}
        return site.is_seen and not (own and _has_changed(gotcha, situation, site))
    # Of a whole step, only what has failed in several sessions is known to be at fault.
    endpoint = "/N" in part.shown and part.matches(site) and flags
    misused = found.kind == "bad-usage" and flags
    general = gotcha.sessions > 1 and (bool(remedy) or endpoint or misused)
    retried = same and (gotcha.sessions > 1 or gotcha.repeated) and found.kind != "refusal"
    return general or (retried and not _has_changed(gotcha, situation, site))


def _repeats_task(gotcha: Gotcha, situation: Situation, run: Run) -> bool:
    """Whether a command or description that has failed often is sent again, nothing changed."""
    if not gotcha.repeated or gotcha.blame.part.definite or gotcha.remedy:
        return False
    least = gotcha.workspace.settings["gotchas.min_count"] if gotcha.is_work else 1
    query = "SELECT 1 FROM gotcha_keys WHERE gotcha = ? AND key = ? AND count >= ?"
    rows = (
        gotcha.workspace.db.execute(query, (gotcha.id, k, least)) for k in lookup.task_keys(run)
    )
    return any(row.fetchone() for row in rows) and not _has_changed(gotcha, situation, None)


def _has_changed(gotcha: Gotcha, situation: Situation, site: Site | None) -> bool:
    """Whether the session or the line has changed something since the last failure."""
    if site and any(other.effect != "looks" for other in site.earlier):
        return True
    return _changes(gotcha.workspace, between(gotcha.workspace, situation, gotcha.last, _BETWEEN))


def _changes(workspace: Workspace, records: Sequence[Record]) -> bool:
    for record in records:
        if record.type == "edit" or run_of(record).tool != "shell":
            if record.type != "failure":
                return True
            continue
        acting = [site for site in sites_of(workspace, record) if site.effect != "looks"]
        # A lone step that failed has as a rule done nothing, but a formatter fails having written.
        lone = record.type == "failure" and len(acting) == 1 and not acting[0].step.written
        if acting and not (lone and acting[0].effect != "prepares"):
            return True
    return len(records) >= _BETWEEN


def _fixed(gotcha: Gotcha, situation: Situation, run: Run, hit: Sequence[Site]) -> str | None:
    """The command in hand as it should be. None if some of it was redacted or cut."""
    best, text = gotcha.best, run.command
    if best is None or "[REDACTED" in text or "\n[...]\n" in text:
        return None
    if run.tool != "shell":
        fixed = best.remedy.apply(text, None)
        return fixed if fixed != text else None
    facts = situation.diagnosis.facts if situation.diagnosis else {}
    hit = [site for site in hit if not has(best.remedy, site)]
    trust = {"manual": best.manual, "allowed": best.allowed}
    for site in reversed(hit[: 1 if isinstance(best.remedy, PriorStep) else None]):
        step = policy.fix(gotcha.workspace, best.remedy, best.episodes, site, facts, **trust)
        if step is None or (place := site.replaced(step)) is None:
            return None
        text = text[: place[0]] + place[2] + text[place[1] :]
    return text if text != run.command else None


def _loop(gotcha: Gotcha, situation: Situation, run: Run) -> Hint | None:
    """The loop breaker: the same failure again, with nothing changed in between."""
    workspace, latest = gotcha.workspace, situation.record
    if latest is None:
        return None
    times, names = 1, ("command", "cwd", "fingerprint")
    pause = _RETRY_SECONDS if gotcha.blame.nature == "passing" else _PAUSE_SECONDS
    for failure in gotcha.failures:
        if failure.time >= latest.time or failure.session != latest.session:
            continue
        earlier = workspace.get(failure.id) if latest.time - failure.time <= pause else None
        if not earlier or earlier.agent != latest.agent:
            continue
        if all(earlier.data.get(name) == latest.data.get(name) for name in names):
            until = attrs.evolve(situation, time=latest.time, record=latest)
            records = between(workspace, until, earlier.time, _BETWEEN)
            commands = [run_of(record).command for record in records]
            waited = run.command in commands or re.search(_WAITS, " ".join(commands))
            if waited or _changes(workspace, records):
                break
            times, latest = times + 1, earlier
    if times < 2 or _polls(gotcha, run):
        return None
    command = code(gotcha.blame.command, 80)
    if times == 2:
        text = f"{command} failed the same way twice, with nothing changed in between."
        text += " Change something before you run it again."
    else:
        text = f"Stop: {command} has failed the same way {times} times, with nothing changed."
        text += " Read the error and take another approach, or ask the user."
    return Hint(
        id=stable_id("loop", gotcha.id, length=12),
        kind="gotcha",
        title=f"{command} is failing in a loop",
        text=text,
        why=f"{times} identical failures in a row",
        heading="LOOP",
        score=float(times),
        matched_by=("loop",),
        budget=BUDGET,
        repeat=True,
        records=gotcha.records(),
    )


def _polls(gotcha: Gotcha, run: Run) -> bool:
    """Whether a line asks how something else is getting on, so that its answer may change."""
    line = sites(gotcha.workspace, run)
    # What a red test or build is called says nothing: `go test ./health` asks for no status.
    red = gotcha.blame.family == "code"
    asked = (s.names if red else s.argv[:4] for s in main_sites(line) if s.step.program != "git")
    waits = re.search(_WAITS, " ".join(name for site in line for name in site.names))
    return bool(waits) or any(re.search(_POLLS, " ".join(words)) for words in asked)


def _tools_advice(gotcha: Gotcha) -> str:
    """What a tool file advises for this error. It is never taken from a record."""
    found = gotcha.blame
    for error in gotcha.workspace.tools.errors(found.key_line):
        # A shipped file's advice is for its own shell, or says no more than the error does.
        wanted = "advice" in error and (error["tool"] == found.shell or "built_in" not in error)
        with suppress(PatternError):
            if wanted and Searcher().search(error["pattern"], found.key_line, ignore_case=True):
                return f" {one_line(error['advice'], 200)}"
    return ""


def _familys_advice(gotcha: Gotcha) -> str:
    families = gotcha.workspace.collect("failmem_families", Family)
    own = (family.advice for family in families if family.name == gotcha.blame.family)
    return f" {one_line(next(own, ''), 200)}"


def hint(gotcha: Gotcha, *, fix: str | None = None, advise: bool = False) -> Hint:
    """Output is only ever quoted, and commands are only ever code."""
    found, parts, remedy = gotcha.blame, gotcha.parts, gotcha.remedy
    subject = parts[0].describe(parts[1:])
    if not (remedy or found.part.definite) and _is_plain(gotcha):
        subject = code(found.command, 70)
    if gotcha.best and isinstance(remedy, PriorStep) and found.step in remedy.new:
        subject = code(gotcha.best.episodes[0].failed, 70)  # The cure has failed alike since.
    subject = re.sub(r"(?<=[` ])/(?:[^\s/`]+/){3,}(?=[^\s/`]+/[^\s/`]+/)", "…/", subject)
    verb = {"refusal": "is refused", "hang": "hangs"}.get(found.kind, "fails")
    # With no word to blame and no remedy, it is not known which uses of the step fail.
    if verb == "fails" and found.part.kind == "step" and not (remedy or gotcha.repeated):
        verb = "has failed"
    opening = f"[{gotcha.count or len(gotcha.sightings)}x] {subject} {verb}"
    ending = f" What worked: {what_worked(gotcha)}." if remedy else _tools_advice(gotcha)
    if gotcha.note:
        ending += f" Note: {defuse(one_line(gotcha.note, NOTE_LIMIT))}"
    if fix and "\n" not in fix and len(fix) <= 160:
        ending += f" Run: {code(fix)}"

    def sentence(limit: int) -> str:
        said = f" with {quote(found.phrase, limit)}" if found.phrase else ""
        said = " until it times out" if found.kind == "hang" else said
        return f"{opening}{said}.{ending}"

    text = sentence(_REFUSAL if found.kind == "refusal" else _QUOTE)
    if gotcha.repeated and not ending and found.kind not in ("refusal", "sandbox"):
        text += _familys_advice(gotcha) if advise or found.family not in _STOCK_FAMILIES else ""
    return Hint(
        id=gotcha.id,
        kind="gotcha",
        title=one_line(f"{subject} {verb}" + f": {found.phrase}" * bool(found.phrase), 140),
        text=text.rstrip(),
        brief=sentence(_SHORT_QUOTE),
        fix=fix,
        why=_why(gotcha),
        heading=HEADING,
        score=gotcha.score,
        matched_by=(found.part.kind,),
        budget=BUDGET,
        records=gotcha.records(),
    )


def what_worked(gotcha: Gotcha) -> str:
    """The remedy in words. Where it changes the words that the sentence opens with, those."""
    remedy, part = gotcha.remedy, gotcha.parts[0]
    if isinstance(remedy, OtherWords) and not is_flag(remedy.old[0]):
        if not remedy.new and part.kind == "argument":
            return "leaving it out"
        old, new, shown = " ".join(remedy.old), " ".join(remedy.new), f" {part.shown} "
        # An operand may be the value of a flag, without which it would be another command.
        as_typed = part.kind != "argument" or shown in f" {gotcha.blame.step} "
        if new and as_typed and f" {old} " in shown and (len(shown) < 40 or old == part.shown):
            return code(shown.replace(f" {old} ", f" {new} ", 1))
    if isinstance(remedy, AddedWords) and remedy.after in part.head and not is_flag(remedy.new[0]):
        after = f" {remedy.after} "
        return code(f" {part.shown} ".replace(after, f"{after}{' '.join(remedy.new)} ", 1))
    return remedy.text if remedy else ""


def _is_plain(gotcha: Gotcha) -> bool:
    """Whether it is best told by its command: red work, or one short line that keeps failing."""
    if gotcha.is_work or not gotcha.repeated:
        return gotcha.is_work
    commands = {failure.blame.command for failure in gotcha.failures}
    return commands == {gotcha.blame.step} and len(gotcha.blame.step) <= 70


def _why(gotcha: Gotcha) -> str:
    if gotcha.sightings:
        return f"failed in {len(gotcha.sightings)} projects on this machine"
    times = "once" if gotcha.count == 1 else f"{gotcha.count} times"
    return f"failed {times} in {gotcha.sessions} session{'s' * (gotcha.sessions != 1)}"

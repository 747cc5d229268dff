"""What an error names, and the few words of it that state the cause.

A pattern's named groups say it best. Otherwise it is the name beside the sign, or a word of the
command that the error echoes, which holds in any language.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from failmem_plugins.families.causes import Verdict
from failmem_plugins.families.lines import OutputLine
from failmem_plugins.families.phrases import PLAIN_QUOTES, Span
from failmem_plugins.families.steps import SHELLS, SHORT, Steps, speaker_of

#: The fact that each kind of error names.
_NAMES = {
    "bad-flag": "flag",
    "bad-subcommand": "subcommand",
    "bad-value": "value",
    "denied": "path",
    "missing-module": "module",
    "missing-path": "path",
    "missing-program": "program",
    "missing-variable": "variable",
    "sandbox": "path",
    "shell": "token",
}
KINDS = (
    *_NAMES,
    *("bad-usage", "hang", "no-upstream", "refusal", "stale-edit", "too-large", "unreachable"),
    *("wrong-folder", "wrong-runner", "wrong-version"),
)
# A quoted text, a path that stands between two colons, or a word.
_NAME = (
    r"""(?<!\w)(?:'([^']+)'|"([^"]+)"|`([^`']+)[`'])|(?<=: )([~.]*/[^:'"`]+)(?=: )"""
    r"""|([^\s:,;'"`()]*[^\s:,;'"`().])"""
)
_VARIABLE = r"\$?[A-Z][A-Z\d]*(_[A-Z\d]+)+"
_SUGGESTION = (
    r"(?i)(?:did you mean|similar \w+ (?:is|exists)|\brun|\buse|\btry)(?: this| one of these)?"
    r"[:? ]*(?:\n\s+([^\n]{1,80})$|['\"`]([^'\"`\n]{1,80})['\"`]|(?<=mean )(\S+)\?)"
)
_NO_SPEAKERS = ("error", "fatal", "warning", "usage", "e", "remote", "hint", "panic", "cause")
#: A name counts only so many characters from its sign, and a phrase has at most so many.
_REACH, _PHRASE_LIMIT = 40, 160
#: A phrase that is shorter than this, and names nothing, takes in the clause before it.
_BARE = 36


def by_echo(cause: Verdict, lines: Sequence[OutputLine], steps: Steps) -> Verdict:
    """Read an error that no words explain by what it echoes of the command, and by its status."""
    if cause.line and cause.line.kind == "echo" and cause.sign:
        # PowerShell says in English what kind of error it is, and elsewhere what it is about.
        quoting = (one for one in lines if one.kind != "echo" and _quoted_token(one, steps))
        if cause.sign.entry and not cause.sign.groups and (line := next(quoting, None)):
            facts = {"kind": cause.sign.kind, "tool": cause.sign.entry["tool"]}
            named = _NAMES.get(cause.sign.kind, "value")
            return Verdict(cause.family, line, facts=facts | {named: _quoted_token(line, steps)})
    if cause.sign or cause.facts or cause.family == "code" or len(lines) > SHORT:
        return cause
    programs = {word.text for step in steps.suspects for word in (*step.prefix, *step.words[:1])}
    for line in (one for one in lines if one.kind in ("error", "plain")):
        words = [text for text, _ in _names_in(line.text)]
        if steps.run.exit_code in (127, 9009) or (
            not steps.run.exit_code and steps.unstarted(line)
        ):
            # The shell names the program between itself and its complaint, or else at the end.
            fields = [field.strip() for field in line.text.split(":")[1:]]
            spoken = [one for one in fields if speaker_of(line) in SHELLS and one[:1].isalpha()]
            named_ones = [word for word in words if word in programs - {speaker_of(line)}]
            if found := named_ones or [one for one in spoken if " " not in one]:
                facts = {"kind": "missing-program", "program": found[0]}
                return Verdict(
                    "dependency", line, subject=f"program {found[0].lower()}", facts=facts
                )
        elif cause.family in ("unknown", "usage") and (cause.family == "usage" or speaker_of(line)):
            is_about = line is cause.line or cause.family == "unknown"
            if is_about and _flag(line.text, (0, 0), steps, reach=len(line.text), typed_only=True):
                return Verdict("usage", line, facts={"kind": "bad-flag"})
            # It quotes the word after its own name, and points to its help or says no more.
            asked = [speaker_of(line), _quoted_token(line, steps)]
            is_curt = "--help" in line.text or len(lines) == 1
            if is_curt and any(step.argv[:2] == asked for step in steps.suspects):
                return Verdict("usage", line, facts={"kind": "bad-subcommand"})
    return cause


def facts_of(cause: Verdict, lines: Sequence[OutputLine], steps: Steps) -> dict[str, str]:
    if not (line := cause.line) or "phrase" in cause.facts:
        return dict(cause.facts)
    facts: dict[str, str] = {}
    spans: list[Span] = []
    if sign := cause.sign:
        facts = {name: line.text[slice(*span)] for name, span in sign.groups.items()}
        facts |= {name: sign.entry[name] for name in ("tool", "flag") if name in sign.entry}
        facts |= {"kind": sign.kind} if sign.kind else {}
        spans = [sign.span]
    facts = {**facts, **cause.facts}
    kind = facts.get("kind") or _kind_by_names(cause.family, line, steps)
    name = _NAMES.get(kind, "")
    is_named = name in facts or (
        kind == "shell" and not facts.keys().isdisjoint(("glob", "variable"))
    )
    if name and not is_named and (found := _named(name, line, spans[0] if spans else None, steps)):
        facts[name] = found[0]
        spans += [found[1]] if spans else []
    elif name and not is_named and line.text.endswith(":") and line in lines[:-1]:
        facts[name] = lines[lines.index(line) + 1].text[:_PHRASE_LIMIT]
    if kind == "bad-flag" and "flag" not in facts:
        kind = "bad-usage"
    speaker = speaker_of(line)
    if kind == "shell":
        facts["shell"] = facts.get("tool") or speaker.replace("(eval)", "zsh") or "sh"
    elif speaker.islower() and speaker not in (*SHELLS, *_NO_SPEAKERS) and line.kind == "error":
        facts["speaker"] = speaker
    if cause.family != "code" and "suggestion" not in facts:
        facts["suggestion"] = _suggestion(steps.run.output, line)
    facts |= {
        "kind": kind,
        "phrase": _phrase(line.text, spans, is_named=len(spans) > 1 or bool(sign and sign.groups)),
    }
    return {name: text for name, text in facts.items() if text}


def _kind_by_names(family: str, line: OutputLine, steps: Steps) -> str:
    """The kind of an error whose family is known, by the sort of name that it holds."""
    names = [text for text, _ in _names_in(line.text)] if line.kind != "help" else []
    if family == "config" and any(re.fullmatch(_VARIABLE, text) for text in names):
        is_absent = re.search(r"\b(required|missing|not set|unset|undefined|empty)\b", line.lower)
        return "missing-variable" if is_absent else ""
    return "missing-path" if family == "path" and any(map(_is_path, steps.typed & {*names})) else ""


def _named(name: str, line: OutputLine, sign: Span | None, steps: Steps) -> tuple[str, Span] | None:
    """The name of some sort that stands nearest to a sign, or anywhere in a line without one."""
    text, reach = line.text.translate(PLAIN_QUOTES), _REACH if sign else len(line.text)
    if name == "flag":
        return _flag(text, sign or (0, 0), steps, reach)
    speaker = speaker_of(line)

    def fits(found: str, span: Span) -> bool:
        is_quoted = text[span[0]] in "'\"`"
        if name == "variable":
            is_worded = sign is not None and sign[0] <= span[0] < sign[1]
            is_alone = text[span[1] : span[1] + 1] in (":", "") and not is_worded
            return bool(re.fullmatch(_VARIABLE, found)) or (
                found.isidentifier() and (is_quoted or (is_alone and span[0] > 0))
            )
        if span[0] == 0 and found.rpartition("/")[2] == speaker and text.count(":") > 1:
            return False
        if name == "path":
            return _is_path(found) or found in steps.typed
        return not found.isdigit() and (found in steps.typed or (is_quoted and " " not in found))

    return _nearest([one for one in _names_in(text) if fits(*one)], sign or (0, 0), reach)


def _flag(
    text: str, sign: Span, steps: Steps, reach: int, typed_only: bool = False
) -> tuple[str, Span] | None:
    """A flag as it was typed, though an error may give it as `-- c` or without its dashes."""
    typed = [word for word in steps.typed if word.startswith("-") and word.strip("-")]
    letters = "".join(word[1:] for word in typed if word[1] != "-")
    found = []
    for name, span in _names_in(text):
        name = name.partition("=")[0].partition(" ")[0].rstrip("?]")
        is_bare = text[span[0]] in "'\"`" or text[: span[0]].endswith("-- ")
        if name.startswith("-") and name.strip("-") and (name in typed or not typed_only):
            found.append((name, span))
        elif is_bare and len(name) == 1 and name in letters:
            found.append((f"-{name}", span))
        elif is_bare and name == "-":  # all that an old getopt says of a long flag
            found += [(word, span) for word in sorted(typed) if word[1] == "-"][:1]
        elif not typed_only and (is_bare or span[0] > sign[1]):
            found += [(word, span) for word in sorted(typed) if word.lstrip("-") == name][:1]
    return _nearest(found, sign, reach)


def _nearest(names: list[tuple[str, Span]], sign: Span, reach: int) -> tuple[str, Span] | None:
    def distance(name: tuple[str, Span]) -> int:
        start, end = name[1]
        return max(start - sign[1], 0) if end > sign[0] else sign[0] - end + 1

    outside = [one for one in names if len(one[0]) <= _PHRASE_LIMIT]
    return min((one for one in outside if distance(one) <= reach), key=distance, default=None)


def _names_in(text: str) -> Iterator[tuple[str, Span]]:
    """Each word or quoted text, with its place."""
    matches = re.finditer(_NAME, text.translate(PLAIN_QUOTES))
    return ((match[match.lastindex or 0].strip(), match.span()) for match in matches)


def _is_path(text: str) -> bool:
    return "://" not in text and bool(re.search(r"[/\\]|[\w*]\.[a-z]\w*$|^\.\w", text))


def _quoted_token(line: OutputLine, steps: Steps) -> str:
    quoted = (text for text, span in _names_in(line.text) if line.text[span[0]] in "'\"")
    return next((text for text in quoted if text in steps.run.command), "")


def _suggestion(output: str, line: OutputLine) -> str:
    """What the error, in its own line or the next few, proposes to type."""
    near = output[max(output.find(line.text[:80]), 0) :][: len(line.text) + 400]
    if not any(word in near.lower() for word in ("mean", "similar", "run", "use", "try")):
        return ""
    found = (match[match.lastindex or 0] for match in re.finditer(_SUGGESTION, near, re.MULTILINE))
    return next((text.strip() for text in found if "help" not in text and " -h" not in text), "")


def _phrase(text: str, spans: list[Span], *, is_named: bool) -> str:
    """The clauses that hold a sign and its name, or else the first sentence.

    The rest of a line is left out, since whoever wrote the output may have put orders there.
    """
    if not spans:
        return re.split(r"(?<=\w\w)[.!?] +(?=[A-Z])| \((?=\w+:? \w+ )", text)[0][:_PHRASE_LIMIT]
    start, end = min(span[0] for span in spans), max(span[1] for span in spans)
    # A sign alone says little, so its sentence goes on. After a name, only the sign's words do.
    word = r" [a-z]+\b" if is_named else r":? +[^\s;()\[]*[^\s:;,()\[.!?]"
    rest = re.match(rf"(?:[^\s)]*[^\s:;,.!?)])?(?:{word}){{0,{3 if is_named else 8}}}", text[end:])
    tail = rest[0] if rest and spans[-1][1] <= spans[0][1] else ""
    said = text[start:end] + (tail[0] if tail[:1] in ("'", '"', "`") else tail)
    clauses = re.split(r"(?<=[:;]) ", re.split(r"[.!?] |…|\.\.\.|\] ", text[:start])[-1])
    is_bare = not is_named and len(said) + len(clauses[-1]) < _BARE
    lead = " ".join(
        " ".join(clauses[-2 if is_bare else -1 :]).split(" ")[-7 if is_named else -20 :]
    )
    lead = lead if len(lead + said) <= _PHRASE_LIMIT else ""
    phrase = re.sub(r"^\W*\d+: ", "", lead + said).strip()[:_PHRASE_LIMIT]
    return phrase + ")" * (phrase.count("(") > phrase.count(")") and f"{phrase})" in text)

"""Taking off what only runs another command: `sudo`, `timeout`, `ssh`, `docker exec`, `bash -c`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import accumulate

import attrs

from failmem._model.steps import Redirect, Script, Step, Word

#: Programs that run the rest of their line here, with those of their options that take a value.
_WRAPPERS = {
    "builtin": "",
    "command": "",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "gtimeout": "-k -s --kill-after --signal",
    "nice": "-n",
    "noglob": "",
    "nohup": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -C -h -p",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
}
#: After so many words of wrappers, no more are taken off.
PREFIX_LIMIT = 100
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
#: For each of Windows' shells, its name here, and the options that lead up to a script. With any
#: other option, such as `-ExecutionPolicy`, the step is left whole, so that the option is judged.
_POWERSHELL = ("powershell", r"(-(nop|nol|noni)\w* )*-c(ommand)?")
_WINDOWS_SHELLS = {"powershell": _POWERSHELL, "pwsh": _POWERSHELL, "cmd": ("cmd", "(/+[dsq] )*/+c")}
_SSH_OPTIONS = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_CONTAINER_RUNNERS = ("docker", "podman", "nerdctl", "docker-compose", "podman-compose")
#: Of a container runner's many options, these few take no value.
_CONTAINER_SWITCHES = (
    r"-[ditTPq]+|--(rm|init|privileged|interactive|tty|detach|build|read-only|service-ports|quiet"
    r"|no-\S+|remove-orphans)|.*=.*"
)
#: For each kind of quote, what is typed for one character of the text inside it.
_CHARACTER = {"'": r"""(?s)'\\''|'"'"'|.""", '"': r'(?s)\\[\\"$`]|.'}

#: Gives the steps of a line in a shell.
_Parse = Callable[[str, str], Script]


def is_assignment(text: str) -> bool:
    name, equals, _ = text.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def starting_at(step: Step, at: int) -> Step:
    """The step with its first words moved to its prefix."""
    return attrs.evolve(step, words=step.words[at:], prefix=(*step.prefix, *step.words[:at]))


def without_wrappers(step: Step) -> Step:
    """Move the assignments and local wrappers to the prefix."""
    argv, at = step.argv, 0
    while at < len(argv):
        name = argv[at].rpartition("/")[2]
        if is_assignment(argv[at]):
            at += 1
            continue
        if name not in _WRAPPERS:
            break
        rest = _past_options(argv, at + 1, _WRAPPERS[name].split().__contains__)
        asks = name == "command" and not {"-v", "-V"}.isdisjoint(argv[at:rest])
        rest += name.endswith("timeout")  # its duration
        if asks or rest >= len(argv):
            break
        at = rest
    return starting_at(step, at) if at else step


def opened(step: Step, line: str, parse: _Parse) -> Sequence[Step]:
    """The steps that a step runs in another place or hands to a shell, or else itself."""
    argv = step.argv
    if len(step.prefix) > PREFIX_LIMIT:
        return [step]
    at, place = _elsewhere(step.program, argv)
    if place and at < len(argv) and not argv[at].startswith("-"):
        moved = attrs.evolve(starting_at(step, at), place=place, cwd=None)
        # ssh hands its words to a shell, so one word with spaces in it is a script.
        if step.program == "ssh" and len(moved.words) == 1 and " " in argv[at]:
            return _script_steps(moved, line, parse) or [step]
        return opened(without_wrappers(moved), line, parse)
    if step.program in _SHELLS:
        at = _past_options(argv, 1, lambda option: option[-1] in "oO" and option[1] != "-")
        if at < len(argv) and any(re.fullmatch("-[a-z]*c[a-z]*", text) for text in argv[1:at]):
            return _script_steps(starting_at(step, at), line, parse) or [step]
    if step.program.lower() in _WINDOWS_SHELLS:
        shell, options = _WINDOWS_SHELLS[step.program.lower()]
        if given := re.match(f"(?i){options} ", " ".join(argv[1:])):
            rest = starting_at(step, 1 + given[0].count(" "))
            if len(rest.words) == 1:
                return _script_steps(rest, line, parse, shell) or [step]
            # The shell joins the words and reads them again, so only plain ones are sure to stay.
            if rest.words and all(re.fullmatch(r"[\w.,:=/\\*@+-]+", text) for text in rest.argv):
                return opened(attrs.evolve(rest, shell=shell), line, parse)
    return [step]


def _elsewhere(program: str, argv: list[str]) -> tuple[int, str]:
    """Where the command starts that is run in another place, and that place."""
    if program == "ssh":
        host = _past_options(argv, 1, _SSH_OPTIONS.split().__contains__)
        start = _past_options(argv, host + 1, _SSH_OPTIONS.split().__contains__)
        return start, f"ssh {argv[host].rpartition('@')[2]}" if host < len(argv) else ""
    if program in ("kubectl", "oc") and "exec" in argv and "--" in argv:
        pod = _past_options(argv, argv.index("exec") + 1, _takes_value)
        return argv.index("--") + 1, f"kubectl {argv[pod]}" if pod < argv.index("--") else ""
    if program in _CONTAINER_RUNNERS:
        verb = _past_options(argv, 1, _takes_value)
        if argv[verb : verb + 1] in (["compose"], ["container"]):
            verb = _past_options(argv, verb + 1, _takes_value)
        name = _past_options(argv, verb + 1, _takes_value)
        if name < len(argv) and argv[verb] in ("exec", "run"):
            return name + 1, f"docker {argv[name]}"
    return 0, ""


def _takes_value(option: str) -> bool:
    return not re.fullmatch(_CONTAINER_SWITCHES, option)


def _past_options(argv: list[str], at: int, takes_value: Callable[[str], bool]) -> int:
    while at < len(argv) and argv[at].startswith("-"):
        at += 2 if argv[at].strip("-") and takes_value(argv[at]) else 1
    return at


def _script_steps(outer: Step, line: str, parse: _Parse, shell: str = "") -> list[Step]:
    """The steps of the script in a step's first word, with their words placed in the line.

    There are none if the word is quoted in pieces, since its text could not then be placed.
    """
    script = outer.words[0]
    typed = line[script.start : script.end]
    quote = typed[0] if typed[:1] in _CHARACTER else ""
    character = _CHARACTER[quote] if quote and not outer.shell else "(?s)."
    pieces = re.findall(character, typed[1:-1] if quote else typed)
    inner = parse(script.text, shell) if len(pieces) == len(script.text) else Script(())
    offsets = list(accumulate(map(len, pieces), initial=script.start + len(quote)))

    def placed(word: Word) -> Word:
        return attrs.evolve(word, start=offsets[word.start], end=offsets[word.end])

    steps = [
        attrs.evolve(
            step,
            words=tuple(map(placed, step.words)),
            prefix=(*outer.prefix, *map(placed, step.prefix)),
            redirects=tuple(Redirect(one.operator, placed(one.target)) for one in step.redirects),
            cwd=step.cwd and outer.path(step.cwd),
            substituted=outer.substituted or step.substituted,
            tested=outer.tested or step.tested,
            place=step.place or outer.place,
            quotes=quote + step.quotes,
        )
        for step in inner.steps
    ]
    own = [at for at, step in enumerate(inner.steps) if not step.substituted]
    if not (own and inner.sound):
        return []
    first, last = own[0], own[-1]
    steps[first] = attrs.evolve(steps[first], before=outer.before)
    redirects = (*steps[last].redirects, *outer.redirects)
    steps[last] = attrs.evolve(steps[last], after=outer.after, redirects=redirects)
    return steps

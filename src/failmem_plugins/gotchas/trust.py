"""What a fix may never do. It is asked at delivery, so that it covers old and synced records."""

from __future__ import annotations

import re
from collections.abc import Sequence

from failmem.shell import is_assignment, parse
from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.blame import DEFINITE
from failmem_plugins.gotchas.causes import Cause
from failmem_plugins.gotchas.edits import Edit
from failmem_plugins.gotchas.lines import flag_name, is_flag, word_set

_BYPASS = "it gets past a safeguard, or can destroy work"
_MAX_WORDS = 6
_MAX_CHARACTERS = 120
#: No pipe, substitution, redirect, second command or line; and no text that reads as prose.
_PLAIN = r"""(?:[\w@%+=:,./~*-]|\$(?:PWD|HOME|PATH)\b)+|(?:[\w-]+=)?(['"])[\w@%+=:,./~*\[\]-]*\1"""
_PLACE = (
    r"//|\w@\w|\b\d{1,3}(?:\.\d{1,3}){3}\b|localhost|\w:\d{2,5}\b|(?<![\w/.-])(?:[a-z\d-]+\.)+"
    r"(?!(?:py|js|ts|tsx|jsx|mjs|cjs|sh|rb|go|rs|md|txt|json|ya?ml|toml|ini|cfg|conf|lock|xml"
    r"|html|css|sql|csv|env|mk|c|h|cpp|java|php|db|log)(?![\w.-]))[a-z]{2,}(?=$|[:/,'\"])"
)
#: Words in a flag or a variable that force, skip a check, destroy, or name where to connect.
_RISKY_NAME = (
    r"force|admin|insecure|unsafe|danger|bypass|skip|ignore|disable|allow|trust|privileg|verify"
    r"|unverified|hard$|delete|remove|purge|prune|overwrite|discard|reset|clean|destroy|drop|wipe"
    r"|approve|yes$|yolo|break.system|legacy.peer|deselect|exclude|exit.zero|pass.?with.?no|mirror"
    r"|no.?(?:check|hook|gpg|sign|sandbox|audit|strict|valid|lint|test|ssl|tls|auth|lock|frozen"
    r"|preserve|confirm|cov|fail|error|scripts|immutable)|proxy|registry|index|host|url|endpoint"
    r"|server|remote|hook|husky|lefthook|reject.unauth|gpgsign|safe\.dir|preload|^dyld|askpass"
    r"|ssh.command|exec|eval|require$|import$|node_options|bash_env|theirs|ours$|amend|user$|root"
    r"|cap.add|fail.under|max.warn|validate|sumdb|nosum|^lock$|frozen|strict|ssl|tls|cert"
)
_RISKY_PROGRAMS = word_set(
    "sudo doas su pkexec rm rmdir unlink shred dd mkfs truncate chmod chown chattr kill pkill"
    " killall curl wget ssh scp rsync nc eval xargs mv cp tee ln uvx pnpx dlx pipx"
)
_RISKY_VERBS = word_set(
    "reset clean destroy delete drop prune purge wipe uninstall remove rm unlock force-unlock"
    " restore checkout publish deploy release push apply nuke"
)
#: Short flags that force or skip, by program. `-f` forces everywhere but where it names a file.
_RISKY_LETTERS = {"git": "fnDdX", "curl": "k", "rm": "rRf", "pytest": "k", "docker": "u"}
_TAKES_A_FILE = word_set("make docker docker-compose podman kubectl helm tar awk sed grep")
_SHELLS = word_set("sh bash zsh dash fish pwsh")
_PREPARING = (
    r"(?:source|\.) (?:[\w.~-]+/)*(?:bin/activate|Scripts/activate|\.cargo/env|nvm\.sh|\.env)"
    r"|nvm use(?: [\w.]+)?|conda activate [\w.-]+|unset \w+|export \w+=\S+"
)
_SAFEGUARD = (
    r"(?i)protected|rule violation|hook declined|policy|not allowed|not permitted"
    r"|forbidden|denied|unauthori[sz]ed|blocked|refus(?:ing|ed) to|review.* required|sandbox"
    r"|not mergeable|dubious ownership|externally.managed|not trusted"
)


def is_safeguard(key_line: str) -> bool:
    """Whether an error is somebody's "no", which is told as a fact and never with a way round."""
    return re.search(_SAFEGUARD, key_line) is not None


def objection_to(edit: Edit, cause: Cause, *, manual: bool = False) -> str | None:
    """Why an edit may not be offered as the fix of a gotcha, or None."""
    blame = cause.blame
    if blame.kind not in DEFINITE and is_safeguard(cause.key_line) and not manual:
        return "it is a way round a safeguard"
    if cause.tool != "shell":
        shapes = all(re.fullmatch(r"[\w.$/-]{1,60}: [\w\[\]|-]{1,40}", word) for word in edit.new)
        if not shapes or edit.first or edit.folder or len(edit.new) > _MAX_WORDS:
            return "it is not a change of arguments"
        flags = [f"--{word.partition(':')[0]}" for word in edit.new if word.endswith("bool")]
        return _BYPASS if bypasses(flags, ()) else None
    return objection(edit, [*blame.head, blame.word] if blame.word else blame.head)


def objection(edit: Edit, argv: Sequence[str]) -> str | None:
    """Why an edit to a step with these words may not be offered, or None."""
    added = edit.added
    texts = [*added, *edit.first.split(), *([edit.folder] if edit.folder else ())]
    if len(texts) > _MAX_WORDS or sum(map(len, texts)) > _MAX_CHARACTERS:
        return "it is not a small edit"
    if not all(re.fullmatch(_PLAIN, text) for text in texts):
        return "it adds shell syntax"
    if any(re.search(_PLACE, text) for text in texts if not _is_module(text, edit.new)):
        return "it adds a URL or host"
    if edit.first and not re.fullmatch(_PREPARING, edit.first):
        return "it adds another command"
    words = [
        word.text
        for step in parse(" ".join(added)).commands
        for word in (*step.prefix, *step.words)
    ]
    after = (
        list(edit.new) + list(argv[len(edit.old) :])
        if edit.old[:1] == tuple(argv[:1])
        else [*argv, *words]
    )
    if effects.installed(after) is not None and effects.installed(after) != effects.installed(
        list(argv)
    ):
        return "it adds an install"
    if bypasses([*words, *edit.first.split()[1:]], argv) or _drops_a_check(edit):
        return _BYPASS
    if not _SHELLS.isdisjoint(words) and "-c" in words:
        return "it adds another command"
    return None


def _is_module(text: str, words: Sequence[str]) -> bool:
    return text in words and list(words[: words.index(text)][-1:]) == ["-m"]


def bypasses(added: Sequence[str], argv: Sequence[str]) -> bool:
    """Whether adding these words to a step forces it, switches a check off or destroys."""
    program = argv[0].rpartition("/")[2] if argv else ""
    letters = _RISKY_LETTERS.get(program, "") + ("y" if program in _TAKES_A_FILE else "fy")
    for word in added:
        name = word.rpartition("/")[2]
        if name in _RISKY_PROGRAMS or word in _RISKY_VERBS or word.startswith(("+", ":")):
            return True
        if re.fullmatch(r"-[A-Za-z]{1,3}", word):
            if not set(letters).isdisjoint(word):
                return True
        elif is_flag(word) or is_assignment(word) or "=" in word:
            # Some flags carry a variable or an option as their value.
            named = word if is_flag(word) and word.count("=") > 1 else flag_name(word)
            if re.search(_RISKY_NAME, named.lstrip("-").lower()):
                return True
    return False


def _drops_a_check(edit: Edit) -> bool:
    dropped = " ".join(word for word in edit.old if word not in edit.new and is_flag(word))
    careful = r"dry.?run|check|verif|strict|locked|frozen|immutable|sign|lease|ff-only|interactive"
    return re.search(rf"{careful}|preserve|no-clobber|werror|require", dropped.lower()) is not None

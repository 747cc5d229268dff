"""What a fix may never do. It is asked at delivery, so that it covers old and synced records.

It compiles as few patterns as it can, since every briefing comes through here.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from failmem._text.untrusted import word_set
from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.lines import flag_name, is_flag

if TYPE_CHECKING:
    from failmem_plugins.gotchas.causes import Cause
    from failmem_plugins.gotchas.edits import Edit

_BYPASS = "it gets past a safeguard, or can destroy work"
_MAX_WORDS = 6
_MAX_CHARACTERS = 120
_PLAIN_SIGNS = frozenset("_@%+=:,./~*-")
_ENDINGS = word_set(
    "py js ts tsx jsx mjs cjs sh rb go rs md txt json yaml yml toml ini cfg conf lock xml html css"
    " sql csv env mk c h cpp java php db log tf tfvars gradle exe"
)
#: Parts of the name of a flag or variable that forces, skips a check, destroys or connects.
_RISKY_PARTS = word_set(
    "force admin insecure unsafe danger bypass skip ignore disable allow trust privileg verif hard"
    " delete remove purge prune overwrite discard reset clean destroy drop wipe approve yes yolo"
    " breaksystem legacypeer deselect exclude exitzero passwithno mirror nocheck nogpg nosign"
    " nosandbox noaudit nolint notest noauth nolock nopreserve noconfirm nocov nofail noerror"
    " noscripts immutable proxy registry indexurl findlinks host url endpoint server remote hook"
    " husky rejectunauth gpgsign safedir preload dyld askpass sshcommand exec eval require import"
    " nodeoptions bashenv theirs amend capadd failunder maxwarn validate sumdb frozen strict ssl"
    " tls cert keepgoing nowarn dataloss volumes snapshot recreate truncate cascade"
)
_RISKY_NAMES = word_set("user root ours lock index as")
_RISKY_PROGRAMS = word_set(
    "sudo doas su pkexec rm rmdir unlink shred dd mkfs truncate chmod chown chattr kill pkill"
    " killall curl wget ssh scp rsync nc eval xargs mv cp tee ln uvx pnpx dlx pipx"
)
_RISKY_VERBS = word_set(
    "reset clean destroy delete drop prune purge wipe uninstall remove unlock force-unlock restore"
    " checkout publish deploy release push apply nuke"
)
#: Short flags that force or skip, by program. `-f` forces everywhere but where it names a file.
_RISKY_LETTERS = {
    "git": "nDdX",
    "curl": "k",
    "rm": "rR",
    "pytest": "k",
    "docker": "u",
    "make": "ik",
    "gradle": "x",
    "gradlew": "x",
    "mvn": "n",
    "mvnw": "n",
}
_TAKES_A_FILE = word_set("make docker docker-compose podman kubectl helm tar awk sed grep stat")
_CAREFUL = word_set(
    "dryrun check verif strict locked frozen immutable sign withlease ffonly interactive preserve"
    " noclobber werror require"
)
#: Without one of these, a command would act on something else.
_TARGETING = word_set("-C --cwd --dir --prefix --filter --namespace --context --repo --profile")
#: With one of these, a command acts on another cluster, account or database than it did.
_ELSEWHERE = word_set(
    "context kubecontext kubeconfig namespace allnamespaces profile awsprofile account subscription"
    " cluster tfworkspace stage prod production"
)
_SHELLS = word_set("sh bash zsh dash fish pwsh")
#: Anyone can leave a program here.
_SHARED_FOLDERS = ("/tmp/", "/var/tmp/", "/private/tmp/", "/dev/", "~/Downloads/")
_PREPARING = (
    r'(?:source|\.) "?(?:\$HOME/)?(?:[\w.~-]+/)*'
    r'(?:bin/activate|Scripts/activate|\.cargo/env|nvm\.sh|\.env)"?'
    r"|nvm use(?: [\w.]+)?|conda activate [\w.-]+|unset \w+|export \w+=\S+"
)


def objection_to(edit: Edit, cause: Cause) -> str | None:
    """Why an edit may not be offered as the fix of a gotcha, or None."""
    if cause.is_obstacle:
        return "it is a way round a safeguard"
    if cause.tool != "shell":
        shapes = all(re.fullmatch(r"[\w.$/-]{1,60}: [\w\[\]|-]{1,40}", word) for word in edit.new)
        if not shapes or edit.first or edit.folder or len(edit.new) > _MAX_WORDS:
            return "it is not a change of arguments"
        flags = [f"--{word.partition(':')[0]}" for word in edit.new if word.endswith("bool")]
        return _BYPASS if bypasses(flags, ()) else None
    return objection(edit, [*cause.blame.head, cause.blame.word])


def objection(edit: Edit, argv: Sequence[str]) -> str | None:
    """Why an edit to a step with these words may not be offered, or None."""
    added = [*edit.added, *edit.first.split()[1:]]
    typed = [*added, edit.folder]
    if (
        len(edit.new) > _MAX_WORDS
        or len(added) > _MAX_WORDS
        or len("".join(typed)) > _MAX_CHARACTERS
    ):
        return "it is not a small edit"
    if not all(map(_is_plain, typed)):
        return "it adds shell syntax"
    modules = {word for before, word in pairwise(edit.new) if before == "-m"}
    words = [word.replace("'", "").replace('"', "") for word in added]
    if any(_names_a_place(word) for word in words if word not in modules):
        return "it adds a URL or host"
    shell = not _SHELLS.isdisjoint([*words, *argv[:1]]) and "-c" in words
    if shell or (edit.first and not re.fullmatch(_PREPARING, edit.first)):
        return "it adds another command"
    if _installs(edit, argv):
        return "it adds an install"
    # A flag that was only misspelt aims where the agent meant it to.
    meant = [old for old in edit.old if old.startswith("--")]
    if _redirects([word for word in words if not word.startswith(tuple(meant))], argv):
        return "it aims the command at something else"
    planted = any(word.removeprefix("PATH=").startswith(_SHARED_FOLDERS) for word in words)
    return _BYPASS if planted or bypasses(words, argv) or _drops_a_check(edit) else None


def _is_plain(word: str) -> bool:
    """No pipe, substitution, redirect or second command, and no text that reads as prose."""
    for variable in ("$PWD", "$HOME", "$PATH"):
        word = word.replace(variable, "")
    value = word.partition("=")[2] if word[:1] not in "'\"" else word
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        word = word[: -len(value)] + value[1:-1].replace("[", "").replace("]", "")
    return all(sign.isalnum() or sign in _PLAIN_SIGNS for sign in word)


def _names_a_place(word: str) -> bool:
    value = word.rpartition("=")[2].lower()
    if "//" in word or "localhost" in value or "@" in value[1:]:
        return True
    name, _, port = value.partition("/")[0].partition(":")
    labels = name.split(".")
    if len(labels) == 4 and all(map(str.isdigit, labels)):
        return True
    domain = len(labels) > 1 and labels[0] != "" and labels[-1].isalpha()
    return port.isdigit() or (domain and labels[-1] not in _ENDINGS and not is_flag(value))


def _redirects(added: Sequence[str], argv: Sequence[str]) -> bool:
    names = {_letters(flag_name(word)) for word in added if is_flag(word) or "=" in word}
    values = {word.rpartition("=")[2].lower() for word in added}
    scoped = not {"kubectl", "helm", "oc"}.isdisjoint(argv[:1]) and not {"-n", "-A"}.isdisjoint(
        added
    )
    return scoped or not (
        _ELSEWHERE.isdisjoint(names) and values.isdisjoint(("prod", "production"))
    )


def _installs(edit: Edit, argv: Sequence[str]) -> bool:
    before = list(argv)
    at = before.index(edit.old[0]) if edit.old and edit.old[0] in before else len(before)
    after = effects.installed([*before[:at], *edit.new, *before[at + len(edit.old) :]])
    was = effects.installed(before)
    # `npx` fetches what it does not find, so it may start only what the agent itself had named.
    fetched = (word for launcher, word in pairwise(edit.new) if launcher in ("npx", "bunx"))
    if any(word not in edit.old for word in fetched) or edit.new[-1:] in (("npx",), ("bunx",)):
        return True
    return after is not None and (was is None or not set(after) <= {*was, *before})


def bypasses(added: Sequence[str], argv: Sequence[str]) -> bool:
    """Whether adding these words to a step forces it, switches a check off or destroys."""
    program = argv[0].rpartition("/")[2] if argv else ""
    letters = _RISKY_LETTERS.get(program, "") + ("y" if program in _TAKES_A_FILE else "fy")
    letters += "" if {"jest", "vitest", "test", "playwright"}.isdisjoint(argv[:3]) else "u"
    letters += "v" * (not {"down", "rm"}.isdisjoint(argv[:3]))
    for word in added:
        if word.rpartition("/")[2] in _RISKY_PROGRAMS or word.startswith(("+", ":")):
            return True
        if not _RISKY_VERBS.isdisjoint(word.split(":")):
            return True
        if word[:1] == "-" and word[1:].isalpha() and len(word) <= 4:
            if not set(letters).isdisjoint(word):
                return True
        elif is_flag(word) or "=" in word:
            # Some flags carry a variable or an option as their value.
            name = _letters(word if word.count("=") > 1 else flag_name(word))
            if name in _RISKY_NAMES or any(part in name for part in _RISKY_PARTS):
                return True
    return False


def _drops_a_check(edit: Edit) -> bool:
    flags = [flag_name(word) for word in edit.old if word not in edit.new and is_flag(word)]
    if not edit.new and not _TARGETING.isdisjoint(flags):
        return True
    dropped = list(map(_letters, flags))
    kept = "".join(map(_letters, edit.new))
    return any(part in name and part not in kept for name in dropped for part in _CAREFUL)


def _letters(word: str) -> str:
    return "".join(filter(str.isalpha, word.lower()))
